package sheets

import (
	"regexp"
	"strings"

	"github.com/noctua-metrics/noctua/internal/render"
)

// Google's limits. Text is measured in UTF-16 units.
const (
	maxTitle      = 100
	maxCellText   = 50_000
	maxColumns    = 18_278
	maxCells      = 10_000_000
	maxBatchBytes = 2_000_000
)

// Target is where an edition goes.
type Target struct {
	// Spreadsheet is an id or a URL.
	Spreadsheet string
	// Tab is the formatted tab's title, and DataTab the flat one's, if it is wanted.
	Tab, DataTab string
}

var (
	bareID  = regexp.MustCompile(`^[\w-]+$`)
	address = regexp.MustCompile(`^(?:https?://)?docs\.google\.com/(?:a/[^/]+/)?spreadsheets/(?:u/\d+/)?d/([\w-]+)(?:[/?#]|$)`)
)

// SpreadsheetID returns the id in a spreadsheet's address, or the id itself.
func SpreadsheetID(idOrURL string) (string, error) {
	text := strings.TrimSpace(idOrURL)
	match := address.FindStringSubmatch(text)
	switch {
	case bareID.MatchString(text):
		return text, nil
	case match == nil:
		return "", refuse("%q is not a spreadsheet's id or address; copy the address from the browser: https://docs.google.com/spreadsheets/d/ID/edit", idOrURL)
	case match[1] == "e":
		return "", refuse("%q is the address of a copy published to the web; open the spreadsheet itself and copy the address from the browser", idOrURL)
	}
	return match[1], nil
}

// resolve returns the spreadsheet's id and the tabs' titles, the formatted one first.
func (t Target) resolve() (id string, titles []string, err error) {
	if titles = []string{strings.TrimSpace(t.Tab)}; t.DataTab != "" {
		titles = append(titles, strings.TrimSpace(t.DataTab))
	}
	for _, title := range titles {
		if title == "" || render.UTF16Length(title) > maxTitle || title != render.Printable(title) {
			return "", nil, refuse("%q cannot be a tab's title; write one line of 1 to %d characters", title, maxTitle)
		}
	}
	if len(titles) == 2 && strings.EqualFold(titles[0], titles[1]) {
		return "", nil, refuse("tab and data_tab are both %q; give each its own title", t.Tab)
	}
	id, err = SpreadsheetID(t.Spreadsheet)
	return id, titles, err
}
