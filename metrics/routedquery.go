package metrics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/engine/ledger"
	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// share is a query for some of another's totals and cuts, which these give by their places in that.
type share struct {
	*sourceQuery
	totalsAt, cutsAt []int
	route            *route // nil where it reads the source alone
	reasons          []string
}

// whole returns a share with all the cuts, to be narrowed to some totals.
func (q *sourceQuery) whole() share {
	s := share{sourceQuery: q}
	for at := range q.cuts {
		s.cutsAt = append(s.cutsAt, at)
	}
	return s
}

func (s share) narrowed(totalsAt []int) share {
	part := *s.sourceQuery
	part.totals = nil
	for _, i := range totalsAt {
		part.totals = append(part.totals, s.totals[i])
	}
	s.sourceQuery, s.totalsAt = &part, totalsAt
	return s
}

// forCut returns the query for one of its cuts.
func (q *sourceQuery) forCut(at int) *sourceQuery {
	one := *q
	one.dimensions, one.dimensionNames, one.cuts = nil, nil, []*cut{{}}
	for i, d := range q.cuts[at].dimensions {
		one.dimensions, one.dimensionNames = append(one.dimensions, q.dimensions[d]), append(one.dimensionNames, q.dimensionNames[d])
		one.cuts[0].dimensions = append(one.cuts[0].dimensions, i)
	}
	return &one
}

// routeCuts returns a route for each cut, where no one rollup has them all. Should any need the source,
// one read of that serves them all as quickly.
func (q *sourceQuery) routeCuts() (shares []share) {
	for at := range q.cuts {
		s := share{sourceQuery: q.forCut(at), cutsAt: []int{at}}
		if s.route, s.reasons = s.chooseRoute(); s.route == nil || at > 0 && !slices.Equal(s.route.totals(), shares[0].route.totals()) {
			return nil
		}
		shares = append(shares, s)
	}
	return shares
}

// divide returns the queries that read rollups, and then one for any totals that those lack. With no rollup
// to read, it says why instead.
func (q *sourceQuery) divide() (shares []share, reasons []string) {
	whole := q.whole()
	best, reasons := q.chooseRoute()
	if best != nil {
		shares = []share{{q, nil, whole.cutsAt, best, reasons}}
	} else if len(q.cuts) > 1 && len(reasons) > 1 {
		shares = q.routeCuts()
	}
	if shares == nil {
		return nil, reasons
	}
	served := shares[0].route.totals()
	for i, s := range shares {
		shares[i] = s.narrowed(served)
		if err := shares[i].readFrom(s.route); err != nil {
			return nil, append(reasons, notUsed(s.route.rollup, Cause(err)))
		}
	}
	var others []int
	for i, t := range q.totals {
		if slices.Contains(served, i) {
			continue
		}
		why := "does not add up over days"
		if t.merges() {
			why = "is not current in rollup " + shares[0].route.rollup.Name
		}
		others, whole.reasons = append(others, i), append(whole.reasons, fmt.Sprintf("%s %s, so it comes from the source.", t.name, why))
	}
	if others != nil {
		shares = append(shares, whole.narrowed(others))
	}
	return shares, nil
}

// readFrom makes the query one over the rollup's rows and, beside them, the source's for the other days.
func (q *sourceQuery) readFrom(r *route) error {
	rows := q.rollupRows(r)
	if len(r.rest) > 0 {
		rest, err := q.restRows(r)
		if err != nil {
			return err
		}
		rows += "\n  UNION ALL " + rest
	}
	shared, _ := q.filters()
	var taken []string
	for i := range q.totals {
		t := &q.totals[i]
		if t.Operand = (Operand{Value: fmt.Sprint("t", i)}); t.agg == configs.Count {
			t.agg = configs.Sum
		}
		taken = append(taken, t.Value+" IS NOT NULL")
	}
	if q.where = ""; shared != "" { // as in the source, rows that no total takes make no group
		q.where = engine.AnyOf(taken)
	}
	q.dimensions = slices.Clone(q.dimensions)
	for i := range q.dimensions {
		q.dimensions[i] = fmt.Sprint("s", i)
	}
	q.from, q.isSliced = "(\n  "+rows+"\n  ) AS totals", true
	return nil
}

func selectList(slice string, dimensions, values []string) string {
	items := []string{slice + " AS slice"}
	for i, sql := range dimensions {
		items = append(items, fmt.Sprintf("%s AS s%d", sql, i))
	}
	for i, sql := range values {
		items = append(items, fmt.Sprintf("%s AS t%d", sql, i))
	}
	return strings.Join(items, ", ")
}

func (q *sourceQuery) rollupRows(r *route) string {
	d, zone, slice := q.rows.dialect(), q.rows.model.Project.Timezone, "0"
	if !q.allTime {
		slice = q.timeline.sliceSQL(d, q.rows.model.Engine.DayNumberClock(ledger.DayColumn), zone)
	}
	values := make([]string, len(r.served))
	for i, s := range r.served {
		if values[i] = s.column; q.totals[i].agg == configs.Count {
			values[i] = "nullif(" + s.column + ", 0)"
		}
		values[i] = expr.OnlyIf(s.filter, values[i])
	}
	columns := strings.Join(append([]string{ledger.DayColumn}, slices.Compact(slices.Sorted(slices.Values(r.columns)))...), ", ")
	return fmt.Sprintf("SELECT %s\n  FROM (%s) AS rolled\n  WHERE %s", selectList(slice, r.dimensions, values), r.state.Select(columns, r.days), cmp.Or(r.where, "true"))
}

func (q *sourceQuery) restRows(r *route) (string, error) {
	rows, clock := r.holding(q.rows, r.rest), q.clock
	if q.allTime {
		clock = r.clock
		if len(r.timed.joins) > 0 {
			return "", unfit("its time comes from another source")
		}
		clock.Partition = nil // all time has the rows that are in the wrong partition too
	}
	from, err := rows.From()
	slice, where, own := q.rowSQL()
	values := make([]string, len(q.totals))
	for i, t := range q.totals {
		values[i] = expr.OnlyIf(own[i], cmp.Or(t.Value, "1"))
	}
	return fmt.Sprintf("SELECT %s\n  FROM %s\n  WHERE %s", selectList(slice, q.dimensions, values), from, expr.And(onDays(clock, r.rest, q.rows.model.Project.Timezone), where)), err
}

// fetchAll reads through a rollup if it can. Should anything fail in that, the source itself has the last word.
func (q *sourceQuery) fetchAll(ctx context.Context, maxGroups int) (*gathering, error) {
	if shares, _ := q.divide(); shares != nil {
		found, err := q.fetchShares(ctx, shares, maxGroups)
		if err == nil || q.rows.model.Engine.IsOwn(ctx, err) && !errors.Is(err, engine.ErrMemory) {
			return found, err
		}
	}
	return q.fetchRaw(ctx, maxGroups)
}

func (q *sourceQuery) fetchShares(ctx context.Context, shares []share, maxGroups int) (*gathering, error) {
	found := q.newGathering(maxGroups)
	found.rollup = shares[0].route.rollup.Name
	for _, s := range shares {
		part, err := s.fetchRaw(ctx, maxGroups)
		if err == nil {
			err = found.take(s, part)
		}
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// take adds what a share of the query found.
func (g *gathering) take(s share, part *gathering) error {
	values := make([]float64, len(g.totals))
	return part.each(func(cut int, key string, bucket int, own []float64) error {
		for i := range values {
			values[i] = math.NaN()
		}
		for i, index := range s.totalsAt {
			values[index] = own[i]
		}
		return g.add(s.cutsAt[cut], key, bucket, values)
	})
}

// explain returns the statements that the query is read with.
func (q *sourceQuery) explain() (statements []Statement) {
	if m := q.rows.model; m.hasRollups(q.source) { // unlike an answer, this changes with a build
		m.Engine.OpeningCached(ledger.Records)
	}
	shares, reasons := q.divide()
	if shares == nil {
		return []Statement{q.statement(reasons)}
	}
	for _, s := range shares {
		statement := s.statement(s.reasons)
		if r := s.route; r != nil {
			statement.Rollup, statement.SourceDays, statement.Routing = r.rollup.Name, listRuns(r.rest), append([]string{r.describe()}, s.reasons...)
			if len(r.rest) == 0 {
				statement.Joins = []string{}
			}
		}
		statements = append(statements, statement)
	}
	return statements
}

func (r *route) describe() string {
	text := fmt.Sprintf("Rollup %s is used for %s", r.rollup.Name, grid.Plural(len(r.days), "day"))
	if len(r.rest) == 0 {
		return text + ", which is all that have rows."
	}
	const named = 5
	runs := listRuns(r.rest)
	if len(runs) > named {
		runs = append(runs[:named], fmt.Sprintf("%d more", len(runs)-named))
	}
	return text + ". It is not current for " + strings.Join(runs, ", ") + ", which the source gives."
}

func listRuns(runs []calendar.Range) (names []string) {
	for _, run := range runs {
		if run.From == engine.Undated {
			names, run.From = append(names, "rows with no time"), firstDate
		}
		switch {
		case run.Days() <= 0:
		case run == allDays:
			names = append(names, "rows with a time")
		case run.From == firstDate:
			names = append(names, "days before "+(run.To+1).String())
		case run.To == lastDate:
			names = append(names, "days from "+run.From.String())
		default:
			names = append(names, run.String())
		}
	}
	return names
}
