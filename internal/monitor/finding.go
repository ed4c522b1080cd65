package monitor

import (
	"fmt"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// Outcome is how a check came out.
type Outcome string

// The outcomes.
const (
	Pass Outcome = "pass"
	Fail Outcome = "fail"
	// Skipped is for a check with nothing to go by yet. It holds nothing back.
	Skipped Outcome = "skipped"
)

// Finding is the result of one check.
type Finding struct {
	Source string `json:"source"`
	Check  string `json:"check" doc:"rows, not_null, unique or fresh"`
	// Of names the columns.
	Of string `json:"of,omitempty"`
	// Days is nil where the whole source was checked.
	Days    *calendar.Range `json:"days"`
	Status  Outcome         `json:"status"`
	Message string          `json:"message"`
}

// Name says which of its source's checks it is.
func (f Finding) Name() string { return strings.TrimSpace(f.Check + " " + f.Of) }

func (f Finding) String() string {
	return fmt.Sprintf("source %q fails its check `%s`: %s", f.Source, f.Name(), f.Message)
}

// Failures puts the failed checks in words.
func Failures(findings []Finding) (texts []string) {
	for _, f := range findings {
		if f.Status == Fail {
			texts = append(texts, f.String())
		}
	}
	return texts
}

// FindingsGrid lays checks' results out.
func FindingsGrid(findings []Finding) *grid.Grid {
	g := &grid.Grid{Title: "Data checks"}
	for _, header := range []string{"Source", "Check", "Days", "Status", "Found"} {
		g.Columns = append(g.Columns, grid.Column{Header: header, Left: true})
	}
	for _, f := range findings {
		row := grid.TextRow(f.Source, f.Name(), "", string(f.Status), f.Message)
		if row.Cells[3].Tone = map[Outcome]grid.Tone{Pass: grid.Good, Fail: grid.Bad, Skipped: grid.Muted}[f.Status]; f.Days != nil {
			row.Cells[2].Text = f.Days.String()
		}
		g.Rows = append(g.Rows, row)
	}
	return g
}
