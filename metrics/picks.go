package metrics

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// Pick keeps only the rows of some of a cut's segments, or all but those. It goes by their labels, so
// it takes exactly what the cut shows, whatever the dimensions' types.
type Pick struct {
	Cut      []configs.Text
	Segments []Segment
	Exclude  bool
}

func (q *sourceQuery) pick(metric *Metric, pick Pick) error {
	labels, err := q.segmentSQL(metric, pick.Cut)
	if err != nil {
		return err
	}
	for i, label := range labels {
		labels[i] = "coalesce(" + label + ", '')"
	}
	var segments []string
	for _, segment := range pick.Segments {
		quoted := make([]string, len(segment))
		for i, label := range segment {
			quoted[i] = expr.Quote(label)
		}
		segments = append(segments, "("+strings.Join(quoted, ", ")+")")
	}
	operator := " IN "
	if pick.Exclude {
		operator = " NOT IN "
	}
	if len(segments) > 0 {
		q.where = expr.And(q.where, "("+strings.Join(labels, ", ")+")"+operator+"("+strings.Join(segments, ", ")+")")
	} else if !pick.Exclude {
		q.where = "false"
	}
	return nil
}

// Values are some of a dimension's values, those with the most rows first.
type Values struct {
	Values []Value `json:"values"`
	// Matches is how many values there are, listed or not.
	Matches int64 `json:"matches"`
}

// Value is a dimension's value, with the empty text for blank, and how many rows have it.
type Value struct {
	Value string `json:"value"`
	Rows  int64  `json:"rows"`
}

// Values ranks the values of a query's one dimension over the rows of its metrics' sources, within its
// range and picks. Only those that hold the search text count, and one that is that text comes first.
func (m *Model) Values(ctx context.Context, query Query, search string) (*Values, error) {
	found, err := m.values(ctx, query, search)
	if err != nil && len(m.Project.Rollups.All()) > 0 && !m.Engine.IsOwn(ctx, err) { // a build may have taken a part away
		return m.WithoutRollups().values(ctx, query, search)
	}
	return found, err
}

func (m *Model) values(ctx context.Context, query Query, search string) (*Values, error) {
	if len(query.By) != 1 {
		return nil, errors.New("values are of one dimension")
	}
	p := &queryPlan{Query: Query{From: query.From, To: query.To}, model: m, batch: m.NewBatch(ctx), result: &Result{}}
	for _, name := range query.Metrics {
		metric, err := m.Metric(name)
		if err != nil {
			return nil, err
		}
		p.metrics = append(p.metrics, metric)
	}
	if err := p.planPeriods(ctx); err != nil {
		return nil, err
	}
	p.ranges = p.rangesFor(nil)
	for _, counter := range rowCounters(p.metrics) {
		periods, err := p.periodsOf(ctx, counter)
		if err == nil {
			_, err = p.batch.Add(Ask{Metric: counter, Picks: query.Picks, Cut: query.By, Periods: periods})
		}
		if err != nil {
			return nil, err
		}
	}
	found := &Values{Values: []Value{}}
	statements, err := p.batch.Explain()
	if err != nil || len(statements) == 0 {
		return found, err
	}
	var counts []string
	for _, s := range statements {
		counts = append(counts, "("+s.SQL+")")
	}
	lower := m.Engine.Dialect.Lower
	sql := fmt.Sprintf(`SELECT label, CAST(sum(size) AS BIGINT), count(*) OVER ()
FROM (SELECT coalesce(d0, '') AS label, %s AS shown, size FROM (%s) AS counts) AS labels
WHERE strpos(shown, %s) > 0 GROUP BY label, shown ORDER BY shown = %[3]s DESC, 2 DESC, 1 LIMIT %[4]d`,
		lower.Of("coalesce(nullif(d0, ''), "+expr.Quote(grid.Blank)+")"), strings.Join(counts, " UNION ALL "), lower.Of(expr.Quote(search)), query.Limit)
	return found, m.Engine.Rows(ctx, sql, func(row engine.Row) error {
		found.Values, found.Matches = append(found.Values, Value{row.Text(0), row.Int(1)}), row.Int(2)
		return nil
	})
}

// rowCounters returns a count of the rows of each of the metrics' sources. It keeps a filter that all
// their uses of the source share.
func rowCounters(metrics []*Metric) []*Metric {
	var counters []*Metric
	for _, metric := range metrics {
		for _, a := range metric.Aggregates {
			if at := slices.IndexFunc(counters, func(c *Metric) bool { return c.Aggregates[0].Source == a.Source }); at >= 0 {
				if have := &counters[at].Aggregates[0]; filterKey(have.Where) != filterKey(a.Where) {
					have.Where = nil
				}
				continue
			}
			count := Aggregate{Name: "size", Source: a.Source, Agg: configs.Count, Where: a.Where}
			if a.IsDaily() {
				count.OverTime = Average // which reads every day of the range
			}
			counter := &Metric{Metric: metric.Metric, Aggregates: []Aggregate{count}, Formula: &expr.Formula{}}
			counter.Formula.Input(0)
			counters = append(counters, counter)
		}
	}
	return counters
}

// Reach returns the days that any of the metrics have data for, and the last for which all are complete.
func (m *Model) Reach(ctx context.Context, metrics []*Metric) (known calendar.Range, complete calendar.Date, err error) {
	p := &queryPlan{model: m}
	if known, err = p.days(ctx, metrics); err != nil {
		return known, 0, err
	}
	p.ToDate = "ytd" // a figure to date ends on a complete day
	days, err := p.days(ctx, metrics)
	return known, min(days.To, max(m.Today(), days.From)), err
}
