// Package sheets publishes documents to tabs of a Google spreadsheet. A tab changes in one atomic
// batch, so a reader sees the whole old edition or the whole new one.
package sheets

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"cloud.google.com/go/auth/httptransport"
	"google.golang.org/api/option"
	api "google.golang.org/api/sheets/v4"

	"github.com/noctua-metrics/noctua/internal/loopback"
)

// defaultTimeout is how long Google works on one request before it gives up itself.
const defaultTimeout = 180 * time.Second

// Options says how to reach Google.
type Options struct {
	// CredentialsFile is a service account's JSON key. Without one, Google's default credentials are used.
	CredentialsFile string
	// Endpoint replaces Google's address. It needs a CredentialsFile.
	Endpoint string
	// Timeout is the deadline of each call; three minutes if it is zero.
	Timeout time.Duration
	// Sleep waits between attempts; on the real clock if it is nil.
	Sleep func(ctx context.Context, wait time.Duration) error
}

// Client publishes as one Google account. It is safe for concurrent use.
type Client struct {
	spreadsheets *api.SpreadsheetsService
	// account is the address to share a spreadsheet with.
	account string
	timeout time.Duration
	sleep   func(context.Context, time.Duration) error
	// locks holds a channel of one place for each spreadsheet.
	locks sync.Map
}

// New reads the credentials. It does not call the Sheets API.
func New(ctx context.Context, options Options) (*Client, error) {
	// A redirect would carry the token to wherever it pointed.
	transport := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	settings := []option.ClientOption{option.WithHTTPClient(transport)}
	if options.Endpoint != "" {
		if err := checkEndpoint(options); err != nil {
			return nil, err
		}
		settings = append(settings, option.WithEndpoint(strings.TrimSuffix(options.Endpoint, "/")+"/"))
	}
	credentials, err := loadCredentials(options.CredentialsFile)
	if err != nil {
		return nil, err
	}
	if err := httptransport.AddAuthorizationMiddleware(transport, credentials); err != nil {
		return nil, err
	}
	service, err := api.NewService(ctx, settings...)
	if err != nil {
		return nil, err
	}
	client := &Client{spreadsheets: service.Spreadsheets, account: accountOf(credentials), timeout: cmp.Or(options.Timeout, defaultTimeout), sleep: options.Sleep}
	if client.sleep == nil {
		client.sleep = sleep
	}
	return client, nil
}

func checkEndpoint(options Options) error {
	if options.CredentialsFile == "" {
		return refuse("NOCTUA_SHEETS_ENDPOINT is set without a key, and default credentials go only to Google; set GOOGLE_APPLICATION_CREDENTIALS too, or unset the endpoint")
	}
	address, err := url.Parse(options.Endpoint)
	if err == nil && address.Host != "" && address.User == nil {
		if address.Scheme == "https" || address.Scheme == "http" && loopback.Is(address.Hostname()) {
			return nil
		}
	}
	return refuse("NOCTUA_SHEETS_ENDPOINT must be an https:// address with no user name, or an http:// one on this machine")
}

// lock lets one write at a time at a spreadsheet, as Google asks.
func (c *Client) lock(ctx context.Context, id string) (unlock func(), err error) {
	stored, _ := c.locks.LoadOrStore(id, make(chan struct{}, 1))
	place := stored.(chan struct{})
	select {
	case place <- struct{}{}:
		return func() { <-place }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// tabFields is all that is read of a spreadsheet. Rules are only counted, so one field of each will do.
const tabFields = "developerMetadata(metadataId),sheets(properties(sheetId,title,sheetType,gridProperties(rowCount,columnCount))," +
	"developerMetadata(metadataId,metadataKey,metadataValue),conditionalFormats(ranges),bandedRanges(bandedRangeId)," +
	"charts(chartId),basicFilter(range),protectedRanges(warningOnly,requestingUserCanEdit))"

func (c *Client) read(ctx context.Context, id string) (*api.Spreadsheet, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	spreadsheet, err := c.spreadsheets.Get(id).Fields(tabFields).Context(ctx).Do()
	return spreadsheet, c.explain(err, false)
}

func (c *Client) hasContent(ctx context.Context, id string, tab int64) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	request := &api.GetSpreadsheetByDataFilterRequest{DataFilters: []*api.DataFilter{{GridRange: whole(tab)}}}
	spreadsheet, err := c.spreadsheets.GetByDataFilter(id, request).
		Fields("sheets(data(rowData(values(userEnteredValue,formattedValue,note))))").Context(ctx).Do()
	if err != nil {
		return false, c.explain(err, false)
	}
	for _, sheet := range spreadsheet.Sheets {
		for _, data := range sheet.Data {
			for _, row := range data.RowData {
				for _, cell := range row.Values {
					if cell.UserEnteredValue != nil || cell.FormattedValue != "" || cell.Note != "" {
						return true, nil
					}
				}
			}
		}
	}
	return false, nil
}

func (c *Client) write(ctx context.Context, id string, requests []*api.Request) error {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	_, err := c.spreadsheets.BatchUpdate(id, &api.BatchUpdateSpreadsheetRequest{Requests: requests}).Fields("spreadsheetId").Context(ctx).Do()
	return c.explain(err, true)
}
