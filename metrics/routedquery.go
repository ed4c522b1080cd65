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

// share is a query for some of another's totals.
type share struct {
	*sourceQuery
	indexes []int
}

func (q *sourceQuery) share(indexes []int) share {
	part := *q
	part.totals = nil
	for _, i := range indexes {
		part.totals = append(part.totals, q.totals[i])
	}
	return share{&part, indexes}
}

// divide returns the query for the totals that a route serves, and then one for the others, if there are any.
func (q *sourceQuery) divide(r *route) ([]share, error) {
	var served, others []int
	for i := range q.totals {
		if slices.ContainsFunc(r.served, func(s servedTotal) bool { return s.index == i }) {
			served = append(served, i)
		} else {
			others = append(others, i)
		}
	}
	shares := []share{q.share(served)}
	if others != nil {
		shares = append(shares, q.share(others))
	}
	return shares, shares[0].readFrom(r)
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
		day := d.AddDays.Of("DATE '1970-01-01'", "CAST("+ledger.DayColumn+" AS INTEGER)")
		slice = q.timeline.sliceSQL(d, q.rows.model.Engine.ExpressionClock(day, expr.Date, zone), zone)
	}
	values := make([]string, len(r.served))
	for i, s := range r.served {
		if values[i] = s.column; q.totals[i].agg == configs.Count {
			values[i] = "nullif(" + s.column + ", 0)"
		}
		values[i] = onlyIf(s.filter, values[i])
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
		values[i] = onlyIf(own[i], cmp.Or(t.Value, "1"))
	}
	return fmt.Sprintf("SELECT %s\n  FROM %s\n  WHERE %s", selectList(slice, q.dimensions, values), from, And(onDays(clock, r.rest, q.rows.model.Project.Timezone), where)), err
}

// fetchAll reads through a rollup if it can. Should anything fail in that, the source itself has the last word.
func (q *sourceQuery) fetchAll(ctx context.Context, maxGroups int) (*gathering, error) {
	if r, _ := q.route(); r != nil {
		found, err := q.fetchThrough(ctx, r, maxGroups)
		if err == nil || q.rows.model.Engine.IsOwn(ctx, err) && !errors.Is(err, engine.ErrMemory) {
			return found, err
		}
	}
	return q.fetchRaw(ctx, maxGroups)
}

func (q *sourceQuery) fetchThrough(ctx context.Context, r *route, maxGroups int) (*gathering, error) {
	shares, err := q.divide(r)
	if err != nil {
		return nil, err
	}
	found, values := q.newGathering(maxGroups), make([]float64, len(q.totals))
	found.rollup = r.rollup.Name
	for _, s := range shares {
		part, err := s.fetchRaw(ctx, maxGroups)
		if err != nil {
			return nil, err
		}
		err = part.each(func(cut int, key string, bucket int, own []float64) error {
			for i := range values {
				values[i] = math.NaN()
			}
			for i, index := range s.indexes {
				values[index] = own[i]
			}
			return found.add(cut, key, bucket, values)
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// explain returns the query's statements: one, or two where a rollup has only some of its totals.
func (q *sourceQuery) explain() []Statement {
	r, passedOver := q.route()
	if r == nil {
		return []Statement{q.statement(passedOver)}
	}
	shares, err := q.divide(r)
	if err != nil {
		return []Statement{q.statement(append(passedOver, fmt.Sprintf("Rollup %s is not used: %s.", r.rollup.Name, Cause(err))))}
	}
	first := shares[0].statement(append([]string{r.describe()}, passedOver...))
	if first.Rollup, first.SourceDays = r.rollup.Name, listRuns(r.rest); len(r.rest) == 0 {
		first.Joins = []string{}
	}
	if len(shares) == 1 {
		return []Statement{first}
	}
	var reasons []string
	for _, t := range shares[1].totals {
		why := "does not add up over days"
		if t.merges() {
			why = "is not current in rollup " + r.rollup.Name
		}
		reasons = append(reasons, fmt.Sprintf("%s %s, so it comes from the source.", t.name, why))
	}
	return []Statement{first, shares[1].statement(reasons)}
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
