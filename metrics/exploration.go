package metrics

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// Exploration is a query seen from all sides: in total, over time, and by its first groups. Each part is
// a query of its own, so no total is ever added up from its parts. Those that do not apply are nil.
type Exploration struct {
	Total *Result `json:"total"`
	Trend *Result `json:"trend"`
	// Groups has the first of GroupCount groups, and Other all the rest as one.
	Groups     *Result `json:"groups"`
	GroupCount int     `json:"group_count"`
	Other      *Result `json:"other"`
	// GroupTrend is of the groups in the chart or, for a table by period, of all those in Groups.
	GroupTrend *Result  `json:"group_trend"`
	OtherTrend *Result  `json:"other_trend"`
	Notes      []string `json:"notes"`
	Failures   Failures `json:"failures,omitempty"`
	// Steps are the queries that were asked.
	Steps []Step `json:"-"`

	query    Query
	calendar calendar.Calendar
	metrics  []*Metric
	table    *Result
}

// Step is one of an exploration's queries.
type Step struct {
	Purpose string
	Query   Query
}

// Role says what a row of an exploration's table stands for.
type Role string

// The roles. A row with none is a group, or a period of the total.
const (
	OtherRow Role = "other"
	TotalRow Role = "total"
)

// ChartedGroups is how many lines a chart can keep apart.
const ChartedGroups = 6

// Explore answers a query whose Limit is a number of groups. Its Order is that of the table, which has
// a row for each period where there are no groups, and with byPeriod for each period and group.
func (m *Model) Explore(ctx context.Context, query Query, byPeriod bool) (*Exploration, error) {
	return Retry(m, func(m *Model) (*Exploration, error) { return m.explore(ctx, query, byPeriod) })
}

func (m *Model) explore(ctx context.Context, query Query, byPeriod bool) (*Exploration, error) {
	x := &explorer{Exploration: &Exploration{query: query, calendar: m.Project.Calendar, Notes: []string{}}, ctx: ctx, model: m}
	overTime := query
	overTime.By, overTime.Order, overTime.Limit = nil, nil, 0
	whole := overTime
	if whole.Grain = ""; whole.From == nil {
		whole.Compare = nil // there is nothing before all time
	}
	total, err := x.ask("The total", whole)
	if err != nil {
		return nil, err
	}
	x.Total, x.table, x.metrics = total.result, total.result, total.metrics
	x.leading = total.series[slices.IndexFunc(total.series, func(s *Series) bool { return s.Faults == nil })].Metric
	if ranges := total.ranges; len(ranges) > 1 && ranges[1].To >= ranges[0].From {
		x.Notes = append(x.Notes, fmt.Sprintf("Totals set %s against %s, which overlaps it. For a change from one period to the next, shorten the range.", ranges[0], ranges[1]))
	}
	if query.Grain != "" {
		if len(query.By) == 0 {
			overTime.Order = query.Order
		}
		trend, err := x.ask("The total by "+string(query.Grain), overTime)
		if err != nil {
			return nil, err
		}
		x.Trend, x.table = trend.result, trend.result
	}
	if len(query.By) > 0 {
		byPeriod = byPeriod && query.Grain != ""
		if err = x.askGroups(whole, byPeriod); err == nil && query.Grain != "" {
			err = x.askGroupTrends(overTime, byPeriod)
		}
	}
	return x.Exploration, err
}

type explorer struct {
	*Exploration
	ctx   context.Context
	model *Model
	// leading ranks the groups. It is the first metric that has values.
	leading *Metric
}

func (x *explorer) ask(purpose string, query Query) (*queryPlan, error) {
	p, err := x.model.answer(x.ctx, query)
	if err == nil {
		x.Steps, x.Notes = append(x.Steps, Step{purpose, query}), grid.AppendNew(x.Notes, p.result.Notes...)
		x.Failures.Merge(p.result.Failures)
	}
	return p, err
}

// picking returns the query for only the first groups, or for all but those.
func (x *explorer) picking(query Query, count int, exclude bool) Query {
	pick := Pick{Cut: x.query.By, Exclude: exclude}
	for _, row := range x.Groups.Rows[:min(count, len(x.Groups.Rows))] {
		pick.Segments = append(pick.Segments, row.Segment)
	}
	query.Picks = append(slices.Clip(query.Picks), pick)
	return query
}

func (x *explorer) askGroups(whole Query, byPeriod bool) error {
	grouped := whole
	grouped.By, grouped.Limit, grouped.Order = x.query.By, x.query.Limit, []configs.Text{{Value: "-" + x.leading.Name + " desc"}}
	if !byPeriod {
		grouped.Order = slices.Concat(x.query.Order, grouped.Order)
	}
	groups, err := x.ask("The groups", grouped)
	if err != nil {
		return err
	}
	x.Groups, x.GroupCount = groups.result, groups.result.unlimited
	x.table = &Result{Columns: x.Groups.Columns, Rows: slices.Clone(x.Groups.Rows), Sample: x.Groups.Sample}
	if x.GroupCount > len(x.Groups.Rows) {
		other, err := x.ask("The other groups", x.picking(whole, x.query.Limit, true))
		if err != nil {
			return err
		}
		x.Other = other.result
		x.table.Rows = append(x.table.Rows, x.standingFor(OtherRow, x.Other)...)
	}
	x.table.Rows = append(x.table.Rows, x.standingFor(TotalRow, x.Total)...)
	return nil
}

// maxTableRows is how many rows a page can show at once.
const maxTableRows = 20_000

func (x *explorer) askGroupTrends(overTime Query, byPeriod bool) error {
	grouped := x.picking(overTime, ChartedGroups, false)
	if byPeriod {
		if periods := len(x.Trend.Rows); periods*len(x.Groups.Rows) > maxTableRows {
			return tooManyRows(maxTableRows, fmt.Sprintf("%s in %s", grid.Plural(len(x.Groups.Rows), "group"), grid.Plural(periods, "period")))
		}
		grouped = x.picking(overTime, x.query.Limit, false)
		grouped.Order = x.query.Order
	}
	grouped.By = x.query.By
	trends, err := x.ask("The groups by "+string(grouped.Grain), grouped)
	if err != nil {
		return err
	}
	if x.GroupTrend = trends.result; !byPeriod {
		return nil
	}
	// Even with every group listed there can be others: a balance's groups are those at the range's close.
	other, err := x.ask("The other groups by "+string(grouped.Grain), x.picking(overTime, x.query.Limit, true))
	if err != nil {
		return err
	}
	x.table = &Result{Columns: x.GroupTrend.Columns, Rows: slices.Clone(x.GroupTrend.Rows), Sample: x.GroupTrend.Sample, hasGrain: true}
	for period := range other.periods {
		if other.hasRows(nil, period) {
			x.OtherTrend = other.result
			x.table.Rows = append(x.table.Rows, x.standingFor(OtherRow, other.result)...)
			break
		}
	}
	slices.SortStableFunc(x.table.Rows, func(a, b Row) int { return cmp.Compare(a.Dates[0], b.Dates[0]) })
	trends.result = x.table
	trends.sort()
	return nil
}

// standingFor returns the rows of a result with no groups, labelled to stand among the groups.
func (x *explorer) standingFor(role Role, result *Result) []Row {
	rows := slices.Clone(result.Rows)
	for i := range rows {
		rows[i].role, rows[i].Segment = role, slices.Repeat(Segment{"(" + string(role) + ")"}, len(x.query.By))
	}
	return rows
}
