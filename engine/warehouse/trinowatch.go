package warehouse

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

const (
	pageAttempts = 3
	pagePause    = 100 * time.Millisecond
)

// trinoWatch carries the requests of one statement and reads the answers on their way to the client
// library. The library drops statistics, takes any page without a successor for the end of the rows,
// and does not always pass a cancellation on.
type trinoWatch struct {
	transport http.RoundTripper
	server    url.URL

	mu          sync.Mutex
	header      http.Header // of the first request
	next        string      // where the next page is, while the statement runs
	finished    bool
	columns     []Field
	rows, bytes int64
}

func (w *trinoWatch) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodDelete { // left to settle
		return &http.Response{StatusCode: http.StatusNoContent, Body: http.NoBody}, nil
	}
	request = request.Clone(request.Context())
	// Rows come in the answers themselves, and not by way of an object store.
	request.Header.Del("X-Trino-Query-Data-Encoding")
	for attempt := 1; ; attempt++ {
		response, err := w.fetch(request)
		fault, isRefusal := errors.AsType[*Error](err)
		// The same page may be asked for twice, which saves a long query from one lost connection.
		if err == nil || request.Method != http.MethodGet || isRefusal && !fault.passing ||
			attempt == pageAttempts || !sleep(request.Context(), time.Duration(attempt)*pagePause) {
			return response, err
		}
	}
}

func (w *trinoWatch) fetch(request *http.Request) (*http.Response, error) {
	response, err := w.send(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close() //nolint:errcheck // it has been read
	page, err := io.ReadAll(io.LimitReader(response.Body, resultLimit))
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK || !gjson.GetBytes(page, "id").Exists() {
		return nil, w.refusal(request, response.StatusCode, page)
	}
	w.read(request, page)
	return &http.Response{StatusCode: http.StatusOK, Header: response.Header, Body: io.NopCloser(bytes.NewReader(page))}, nil
}

// send keeps to the URL's server. A coordinator behind a proxy may name itself by another address or
// by http, and the password must not follow it there.
func (w *trinoWatch) send(request *http.Request) (*http.Response, error) {
	request.URL.Scheme, request.URL.Host, request.Host = w.server.Scheme, w.server.Host, ""
	return w.transport.RoundTrip(request)
}

func (w *trinoWatch) read(request *http.Request, page []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.header == nil {
		w.header = request.Header
	}
	stats := gjson.GetBytes(page, "stats")
	w.next = gjson.GetBytes(page, "nextUri").String()
	w.finished = w.next == "" && stats.Get("state").String() == "FINISHED"
	w.rows, w.bytes = max(w.rows, stats.Get("processedRows").Int()), max(w.bytes, stats.Get("physicalInputBytes").Int())
	if w.columns == nil {
		for _, column := range gjson.GetBytes(page, "columns").Array() {
			w.columns = append(w.columns, Field{column.Get("name").String(), trinoType(column.Get("type").String()), column.Get("type").String()})
		}
	}
}

// refusal explains an answer that is no page of a query. It leaves the body out, since a proxy's may
// repeat the request's headers.
func (w *trinoWatch) refusal(request *http.Request, status int, body []byte) *Error {
	fault := &Error{kind: ErrUnreachable, message: fmt.Sprintf("Trino at %s answered %d %s", w.server.Host, status, http.StatusText(status))}
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		fault.kind = ErrSignIn
		if reason := string(body); strings.Contains(reason, "JWT expired") {
			fault.fix = "the token has expired, so renew it"
		} else if w.server.Scheme == "http" {
			fault.fix = "sign in with a password or token in `engine`, at the port that has TLS"
		}
	case status == http.StatusRequestEntityTooLarge:
		fault.kind = ErrTooComplex
	case status == http.StatusTooManyRequests:
		fault.kind, fault.passing = ErrBusy, true
	case status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout:
		fault.passing = true
	case request.Method == http.MethodGet && (status == http.StatusNotFound || status == http.StatusGone):
		fault.message, fault.passing = fmt.Sprintf("Trino at %s no longer knows the query, as after a restart", w.server.Host), true
	default:
		fault.fix = "check that the host and port in `engine` are those of Trino's coordinator"
	}
	return fault
}

func (w *trinoWatch) fields() []Field {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.columns
}

func (w *trinoWatch) checkFinished() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.finished {
		return &Error{kind: ErrBusy, message: "Trino ended the rows before the query had finished", passing: true}
	}
	return nil
}

// settle counts the statement's work and, if it may still be running, stops it.
func (w *trinoWatch) settle(ctx context.Context, m *meter) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.header != nil {
		m.queries.Add(1)
	}
	m.rows.Add(w.rows)
	m.bytes.Add(w.bytes)
	if w.next == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodDelete, w.next, nil)
	if err != nil {
		return
	}
	request.Header = w.header
	if response, err := w.send(request); err == nil { // if not, Trino drops the query once nobody asks for it
		_ = response.Body.Close()
	}
}
