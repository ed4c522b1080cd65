package metrics

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/metrics/tally"
)

func (q *sourceQuery) run(ctx context.Context, maxGroups int) error {
	began := time.Now()
	found, err := q.fetchAll(ctx, maxGroups)
	if err == nil && found.nearZero {
		err = q.settleSums(ctx, found)
	}
	if err != nil {
		return err
	}
	for i, c := range q.cuts {
		c.segments = found.segments[i]
	}
	if heard := q.rows.model.Heard; heard != nil {
		use := q.use()
		use.Rollup, use.Seconds = found.rollup, time.Since(began).Seconds()
		heard(ctx, use)
	}
	return nil
}

// settleSums makes 0 of sums such as 0.1 + 0.2 - 0.3, from which growth would be astronomical. Telling
// them from sums of tiny values takes the sums of the values' sizes, and so a second read.
func (q *sourceQuery) settleSums(ctx context.Context, found *gathering) error {
	absolute := *q
	absolute.totals = slices.Clone(q.totals)
	for i, t := range q.totals {
		if t.agg == configs.Sum {
			absolute.totals[i].Value = sizeOf(t.Value)
		}
	}
	sizes, err := absolute.fetchAll(ctx, found.limit)
	if err != nil {
		return err
	}
	return found.each(func(cut int, key string, bucket int, values []float64) error {
		for i, t := range q.totals {
			if t.agg == configs.Sum {
				values[i] = expr.Settled(values[i], sizes.segments[cut][key].over(q.totals, i, bucket, bucket+1))
			}
		}
		return nil
	})
}

func (q *sourceQuery) fetchRaw(ctx context.Context, maxGroups int) (*gathering, error) {
	found := q.newGathering(maxGroups)
	if q.byRange && !q.merges() {
		if q.rows.model.Engine.IsEmbedded() {
			// What Go has no memory for, the engine may do by way of the disk.
			if err := found.tally(ctx); !errors.Is(err, engine.ErrMemory) {
				return found, err
			}
		}
		if !q.hasFewRows() {
			return q.fetchApart(ctx, maxGroups)
		}
	}
	err := found.fetch(ctx, "")
	if errors.Is(err, engine.ErrMemory) && !q.isSliced && q.merges() && (q.daily || q.source.Time.IsSet()) {
		found = q.newGathering(maxGroups)
		err = found.fetchInSlices(ctx, err)
	}
	return found, err
}

// fetchInSlices halves the time that each query covers until the engine has the memory for it.
func (g *gathering) fetchInSlices(ctx context.Context, lack error) error {
	coverage, err := g.rows.model.sourceCoverage(ctx, g.source, g.daily)
	if err != nil {
		return err
	}
	clock, err := g.rows.Clock()
	if err != nil {
		return err
	}
	var halve func(days calendar.Range, condition string) error
	halve = func(days calendar.Range, condition string) error {
		if days.Days() < 2 {
			return lack
		}
		middle := days.From + calendar.Date(days.Days()/2)
		start := clock.DayStart(middle, g.rows.model.Project.Timezone)
		halves := []calendar.Range{{From: days.From, To: middle - 1}, {From: middle, To: days.To}}
		for i, half := range []string{clock.SQL + " < " + start, "(" + clock.SQL + " >= " + start + " OR " + clock.SQL + " IS NULL)"} {
			// An attempt that fails may have given some of its rows.
			attempt := g.newGathering(g.limit)
			err := attempt.fetch(ctx, expr.And(condition, half))
			if errors.Is(err, engine.ErrMemory) {
				err = halve(halves[i], expr.And(condition, half))
			} else if err == nil {
				err = attempt.each(g.add)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return halve(coverage.Known.Intersection(g.timeline.span()), "")
}

// fetch has the engine aggregate the rows that also meet a further condition.
func (g *gathering) fetch(ctx context.Context, further string) error {
	values := make([]float64, len(g.totals))
	firstTotal := 1 + len(g.dimensions)
	if len(g.cuts) > 1 {
		firstTotal += len(g.dimensions)
	}
	sql := g.print(further)
	if len(g.dimensions) > 0 && g.rows.model.Engine.IsEmbedded() {
		// Filing rows that come in order, and later reading them, misses no cache.
		sql += "\nORDER BY " + strings.Join(g.dimensionAliases(), ", ") + ", 1"
	}
	var labels Segment
	return g.rows.model.Engine.Rows(ctx, sql, func(row engine.Row) error {
		for i := range values {
			if values[i] = row.Float(firstTotal + i); math.IsNaN(values[i]) && !row.IsNull(firstTotal+i) {
				values[i] = math.Inf(1) // here NaN means no rows
			}
		}
		for i, c := range g.cuts {
			if len(g.cuts) > 1 && !g.isOf(c, row) {
				continue
			}
			labels = labels[:0]
			for _, d := range c.dimensions {
				labels = append(labels, row.Text(1+d))
			}
			if err := g.add(i, labels.key(), int(row.Int(0)), values); err != nil {
				return err
			}
		}
		return nil
	})
}

// tally has the rows aggregated in Go.
func (g *gathering) tally(ctx context.Context) error {
	slice, where, own := g.rowSQL()
	rest := []string{slice, where}
	plan := tally.Plan{Slice: slice, Dimensions: g.dimensions, MaxGroups: g.limit}
	for i, t := range g.totals {
		plan.Totals = append(plan.Totals, tally.Total{Agg: t.agg, Filter: own[i], Value: t.Value, Percentile: t.percentile})
		rest = append(rest, t.Filter, t.Value)
	}
	for _, c := range g.rows.conversions {
		rest = append(append(rest, c.id.SQL), c.filters...)
	}
	from, lookups, err := g.rows.lookups(g.dimensions, rest)
	if err != nil {
		return err
	}
	plan.From, plan.Lookups = from+" WHERE "+cmp.Or(where, "true"), lookups
	for _, c := range g.cuts {
		plan.Cuts = append(plan.Cuts, c.dimensions)
	}
	for _, days := range g.ranges {
		first, end := g.timeline.slicesOf(days)
		plan.Ranges = append(plan.Ranges, tally.Range{First: first, End: end})
	}
	groups, err := tally.Run(ctx, g.rows.model.Engine, plan)
	if !errors.Is(err, tally.ErrTooManyGroups) && g.rows.model.Engine.MayBeOfARow(ctx, err) {
		// Totals share a value, which is worked out for every row. Their filters may leave out the one at fault.
		for i, t := range plan.Totals {
			plan.Totals[i].Filter, plan.Totals[i].Value = expr.InOrder(t.Filter), expr.OnlyIf(t.Filter, t.Value)
		}
		groups, err = tally.Run(ctx, g.rows.model.Engine, plan)
	}
	if errors.Is(err, tally.ErrTooManyGroups) {
		return g.tooMany()
	}
	for i := 0; i < len(groups) && err == nil; i++ {
		err = g.add(groups[i].Cut, Segment(groups[i].Labels).key(), groups[i].Range, groups[i].Values)
	}
	return err
}

// isOf reports whether a row of the result is grouped by exactly a cut's dimensions.
func (q *sourceQuery) isOf(c *cut, row engine.Row) bool {
	for d := range q.dimensions {
		if leftOut := row.Int(1+len(q.dimensions)+d) != 0; leftOut == slices.Contains(c.dimensions, d) {
			return false
		}
	}
	return true
}
