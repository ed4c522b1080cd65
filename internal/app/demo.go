package app

import (
	"context"
	"slices"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/demo"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/reports"
	"github.com/noctua-metrics/noctua/scorecard"
)

// Tour is a sample project, and a first look at its results.
type Tour struct {
	*demo.Summary
	Winner *scorecard.Scorecard
	Others []*scorecard.Scorecard
	Report *reports.Report
}

// Demo writes the sample project in dir, and works out its results as any project's are.
func Demo(ctx context.Context, dir string, options Options) (*Tour, error) {
	summary, err := demo.Write(ctx, dir, calendar.DateOf(options.Now, time.UTC), options.Progress)
	if err != nil {
		return nil, err
	}
	a, err := Open(ctx, dir, options)
	if err != nil {
		return nil, err
	}
	defer a.Close()
	a.isOwnReader = false
	scorecards, err := a.Scorecards(ctx, []string{demo.Winner, demo.Flat, demo.Broken}, scorecard.Options{})
	if err != nil {
		return nil, err
	}
	report, err := a.Report(ctx, demo.Report, nil)
	return &Tour{Summary: summary, Winner: scorecards[0], Others: scorecards[1:], Report: report}, err
}

// Documents lays the tour out: one scorecard, a line on each of the others, and the report.
func (t *Tour) Documents() []*grid.Document {
	// Cutting only the goal keeps the tour short.
	winner := *t.Winner
	winner.Results = slices.DeleteFunc(slices.Clone(winner.Results), func(r scorecard.Result) bool {
		return r.Dimension != nil && r.Role != configs.Goal
	})
	others := &grid.Document{Title: "Other experiments"}
	for _, s := range t.Others {
		others.Lead = append(others.Lead, headline(s))
	}
	return []*grid.Document{winner.Document(scorecard.Layout{}), others, t.Report.Document()}
}

func headline(s *scorecard.Scorecard) grid.Line {
	line := s.Headline()
	line.Text = s.Experiment + ": " + line.Text
	return line
}
