package app

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/metrics"
)

// Explored is the explorer's result.
type Explored struct {
	// Days are those of the range. They are nil for metrics with no time.
	Days *calendar.Range `json:"days"`
	// Summary says in words what the figures are of.
	Summary string `json:"summary"`
	*metrics.Exploration
}

// Table lays the result out.
func (e *Explored) Table() metrics.Table {
	table := e.Exploration.Table()
	table.Subtitle = e.Summary
	return table
}

func (v *View) checkedChoices(request ExploreRequest) (*Choices, error) {
	c, err := v.ExploreChoices(request)
	if err == nil && len(c.Metrics) == 0 {
		err = Errorf(Invalid, "metrics: pick at least one")
	}
	return c, err
}

// Explore answers the explorer's request.
func (v *View) Explore(ctx context.Context, request ExploreRequest) (Computed[*Explored], error) {
	c, err := v.checkedChoices(request)
	if err != nil {
		return Computed[*Explored]{}, err
	}
	return visited[*Explored](ctx, v, queried(c.query.Metrics, c.query.By)...)(compute(ctx, v, queryWork, "explore", []any{c.Request, c.Notes}, func(ctx context.Context, a *App) (*Explored, error) {
		model := a.model.Sparing()
		query, days, err := c.dated(ctx, model)
		if err != nil {
			return nil, err
		}
		if query.Grain != "" && days.Days() > maxPeriods*grainDays[query.Grain] {
			return nil, Errorf(Invalid, "%s holds more than %s; choose a coarser grain or a shorter range", days, grid.Plural(maxPeriods, string(query.Grain)))
		}
		exploration, err := model.Explore(ctx, query, c.Request.ByPeriod)
		if err != nil {
			return nil, err
		}
		exploration.Notes = append(slices.Clip(c.Notes), exploration.Notes...)
		return &Explored{days, c.summary(days), exploration}, nil
	}))
}

var grainDays = map[calendar.Grain]int{calendar.Day: 1, calendar.Week: 7, calendar.Month: 31, calendar.Quarter: 92, calendar.Year: 366}

// dated gives the query its days. A preset range ends where the data are complete, as a report's periods do.
func (c *Choices) dated(ctx context.Context, model *metrics.Model) (metrics.Query, *calendar.Range, error) {
	query := c.query
	if !c.HasDays {
		return query, nil, nil
	}
	days, complete, err := model.Reach(ctx, c.lowered)
	switch {
	case c.Range == AllTime:
		return query, &days, err
	case c.Range != CustomRange:
		days = model.Project.Calendar.Range(calendar.Period(c.Range), complete)
	case query.From == nil:
		return query, &calendar.Range{From: min(days.From, *query.To), To: *query.To}, err
	case query.To == nil:
		days = calendar.Range{From: *query.From, To: max(complete, *query.From)}
	default:
		days = calendar.Range{From: *query.From, To: *query.To}
	}
	query.From, query.To = &days.From, &days.To
	return query, &days, err
}

func (c *Choices) summary(days *calendar.Range) string {
	parts := []string{"All time"}
	if c.Range != AllTime {
		parts[0] = days.String()
	} else if days != nil {
		parts[0] += fmt.Sprintf(" (%s)", days)
	}
	if len(c.Request.By) > 0 {
		parts = append(parts, "by "+strings.Join(c.Request.By, " × "))
	}
	for _, filter := range c.Request.Filters {
		parts = append(parts, filter.Dimension+" "+filter.Condition())
	}
	if c.query.Sample != 0 {
		parts = append(parts, "estimated from a "+c.query.Sample.String()+" sample")
	}
	return strings.Join(parts, " · ")
}

// Condition says in words which values the filter keeps.
func (f Filter) Condition() string {
	const named = 8
	var labels []string
	for _, value := range f.Values[:min(len(f.Values), named)] {
		labels = append(labels, metrics.Segment{value}.String())
	}
	text := strings.Join(labels, ", ")
	if more := len(f.Values) - named; more > 0 {
		text += fmt.Sprintf(" or %d more", more)
	}
	if f.Exclude {
		return "is not " + text
	}
	return "is " + text
}

// ExploreStep is the SQL behind one part of the explorer's result.
type ExploreStep struct {
	Purpose    string              `json:"purpose"`
	Statements []metrics.Statement `json:"statements"`
}

// ExploreSQL returns what Explore asks of each source.
func (v *View) ExploreSQL(ctx context.Context, request ExploreRequest) (Computed[[]ExploreStep], error) {
	explored, err := v.Explore(ctx, request)
	if err != nil {
		return Computed[[]ExploreStep]{}, err
	}
	return compute(ctx, v, queryWork, "explore sql", explored.Value.Steps, func(ctx context.Context, a *App) (steps []ExploreStep, err error) {
		for _, step := range explored.Value.Steps {
			statements, err := a.ExplainQuery(ctx, step.Query)
			if err != nil {
				return nil, err
			}
			steps = append(steps, ExploreStep{step.Purpose, statements})
		}
		return steps, nil
	})
}

// listedValues is how many values a search gives.
const listedValues = 50

// DimensionValues returns the values that hold a text, ranked by their rows in the request's metrics'
// sources, in its range and under its filters on other dimensions.
func (v *View) DimensionValues(ctx context.Context, request ExploreRequest, dimension, search string) (Computed[*metrics.Values], error) {
	if !utf8.ValidString(search) {
		return Computed[*metrics.Values]{}, Errorf(Invalid, "the search is not text; type it again")
	}
	others := slices.DeleteFunc(slices.Clone(request.Filters), func(f Filter) bool { return strings.EqualFold(f.Dimension, dimension) })
	c, err := v.checkedChoices(ExploreRequest{Metrics: request.Metrics, Range: request.Range, From: request.From, To: request.To, By: []string{dimension}, Filters: others})
	if err != nil {
		return Computed[*metrics.Values]{}, err
	}
	return compute(ctx, v, queryWork, "values", []any{c.Request, search}, func(ctx context.Context, a *App) (*metrics.Values, error) {
		query, _, err := c.dated(ctx, a.model)
		if err != nil {
			return nil, err
		}
		query.Limit = listedValues
		return a.model.Values(ctx, query, strings.TrimSpace(search))
	})
}
