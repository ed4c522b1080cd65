package metrics

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/engine/ledger"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// A query is planned over the source itself, which settles its errors, notes and days. Only then does
// routing look for a rollup that can stand in for some of the reading.

// route is how one rollup would serve a query.
type route struct {
	*builtRollup
	// These are the query's filter and dimensions, over the rollup's columns.
	where      string
	dimensions []string
	served     []servedTotal
	columns    []string
	// days come from the rollup, and rest from the source. stale counts those of the rest known to have rows.
	days  []calendar.Date
	rest  []calendar.Range
	stale int
	// rows is about how many it reads in all.
	rows int64
}

type servedTotal struct {
	index          int // among the query's
	column, filter string
}

// totals returns the places of the totals that it serves.
func (r *route) totals() (places []int) {
	for _, s := range r.served {
		places = append(places, s.index)
	}
	return places
}

func notUsed(rollup *configs.Rollup, why string) string {
	return fmt.Sprintf("Rollup %s is not used: %s.", rollup.Name, why)
}

type builtRollup struct {
	*layout
	state *ledger.State
}

type rollupKey struct {
	rollup *configs.Rollup
	daily  bool
}

// unfit is a reason why a rollup cannot serve a query.
type unfit string

func (u unfit) Error() string { return string(u) }

func (m *Model) builtRollup(ctx context.Context, rollup *configs.Rollup, daily bool) (*builtRollup, error) {
	return m.rollups.get(rollupKey{rollup, daily}, func() (*builtRollup, error) {
		l, err := m.Ledger()
		if err != nil {
			return nil, err
		}
		built := &builtRollup{}
		if built.state, err = l.Read(ctx, RollupNode(rollup, daily)); err != nil {
			return nil, err
		}
		if len(built.state.Parts) == 0 {
			return nil, unfit("it has not been built; run `noctua build`")
		}
		built.layout, err = m.newLayout(ctx, rollup, daily)
		return built, err
	})
}

// chooseRoute returns the best way through a rollup, or nil, and says why each of the others is not taken.
func (q *sourceQuery) chooseRoute() (best *route, passedOver []string) {
	m := q.rows.model
	var routes []*route
	for _, rollup := range m.rollupsOf(q.source) {
		r, err := q.routeThrough(rollup)
		if err == nil {
			routes = append(routes, r)
		} else {
			passedOver = append(passedOver, notUsed(rollup, Cause(err)))
		}
	}
	if len(routes) == 0 {
		return nil, passedOver
	}
	best = slices.MinFunc(routes, func(a, b *route) int {
		return cmp.Or(len(b.served)-len(a.served), cmp.Compare(a.rows, b.rows), a.stale-b.stale, len(a.keys)-len(b.keys))
	})
	for _, r := range routes {
		why := fmt.Sprintf("it would read %s, and %s reads %s", grid.Plural(r.rows, "row"), best.rollup.Name, grid.Plural(best.rows, "row"))
		if r.rows == best.rows {
			why = best.rollup.Name + " is no larger"
		}
		if len(r.served) < len(best.served) {
			why = "it has fewer of the aggregates than " + best.rollup.Name
		}
		if r != best {
			passedOver = append(passedOver, notUsed(r.rollup, why))
		}
	}
	return best, passedOver
}

func (q *sourceQuery) routeThrough(rollup *configs.Rollup) (_ *route, err error) {
	switch {
	case q.rows.model.noRollups:
		return nil, unfit("the source itself was asked for")
	case q.rows.sample != nil:
		return nil, unfit("a sample is drawn from the source itself")
	case !slices.ContainsFunc(q.totals, total.merges):
		return nil, unfit("distinct counts and percentiles do not add up over days")
	}
	r := &route{}
	if r.builtRollup, err = q.rows.model.builtRollup(q.rows.ctx, rollup, q.daily); err != nil {
		return nil, err
	}
	for i, sql := range q.dimensions {
		rewritten, err := r.rewrite(q.rows, sql, "it lacks the dimension "+q.dimensionNames[i])
		if err != nil {
			return nil, err
		}
		r.dimensions = append(r.dimensions, rewritten)
	}
	if r.where, err = r.rewrite(q.rows, q.where, "the filter needs more than its dimensions"); err != nil {
		return nil, err
	}
	wanted := q.wantedDays()
	asked := wanted
	if q.allTime {
		asked = nil
	}
	inputs, err := r.inputs(asked)
	if err != nil {
		return nil, err
	}
	current := r.currentDays(inputs, wanted)
	if err := r.serve(q, current); err != nil {
		return nil, err
	}
	r.divideDays(current, inputs, wanted)
	if len(r.days) == 0 {
		return nil, errStale
	}
	return r, nil
}

const errStale = unfit("it is not current for any of the days, since the data or the definitions changed; run `noctua build`")

func (r *route) rewrite(rows *Rows, sql, otherwise string) (string, error) {
	p, err := rows.phrase(sql)
	if err != nil {
		return "", err
	}
	sql, uses, ok := p.rewrite(r.keys)
	if r.columns = append(r.columns, uses...); !ok {
		return "", unfit(otherwise)
	}
	return sql, nil
}

// wantedDays returns the days whose rows the query reads.
func (q *sourceQuery) wantedDays() []calendar.Range {
	switch {
	case q.allTime:
		return []calendar.Range{AllTime}
	case len(q.timeline.runs) > maxRuns && !q.daily:
		return []calendar.Range{q.timeline.span().Intersection(allDays)}
	}
	return without(q.timeline.runs, []calendar.Date{engine.Undated})
}

// currentDays returns each part's wanted days that were built from the rows that the source has now.
func (r *route) currentDays(inputs dayInputs, wanted []calendar.Range) map[*ledger.Part][]calendar.Date {
	current := map[*ledger.Part][]calendar.Date{}
	for _, part := range r.state.Parts {
		for day, entry := range part.Days {
			if entry.Input != "" && holds(wanted, day) && entry.Input == r.inputOn(inputs, day) {
				current[part] = append(current[part], day)
			}
		}
	}
	return current
}

// serve finds the totals that the rollup has. One that it has for few days would send the others to the source too.
func (r *route) serve(q *sourceQuery, current map[*ledger.Part][]calendar.Date) error {
	daysWith := func(columns ...string) (count int) {
		for part, days := range current {
			if part.Has(r.columns...) && part.Has(columns...) {
				count += len(days)
			}
		}
		return count
	}
	most, needs := 0, map[int][]string{}
	for i, t := range q.totals {
		if !t.merges() {
			continue
		}
		var best servedTotal
		for _, keys := range [][]keyColumn{r.keys, nil} { // a shared column, or else its own
			m, filter, uses, err := q.rows.split(keys, t.agg, t.Operand)
			if err != nil {
				return err
			}
			if uses = append(uses, m.name); needs[i] == nil || daysWith(uses...) > daysWith(needs[i]...) {
				best, needs[i] = servedTotal{i, m.name, filter}, uses
			}
			if filter == "" || daysWith(uses...) == daysWith() {
				break
			}
		}
		r.served, most = append(r.served, best), max(most, daysWith(needs[i]...))
	}
	switch {
	case daysWith() == 0:
		return errStale
	case most == 0:
		return unfit("it was built without these aggregates, or with other rows of a source that they join; run `noctua build`")
	}
	r.served = slices.DeleteFunc(r.served, func(s servedTotal) bool { return 2*daysWith(needs[s.index]...) < most })
	for _, s := range r.served {
		r.columns = append(r.columns, needs[s.index]...)
	}
	return nil
}

// maxRestRuns is how many runs of days are worth reading from the source one by one.
const maxRestRuns = 100

func (r *route) divideDays(current map[*ledger.Part][]calendar.Date, inputs dayInputs, wanted []calendar.Range) {
	for part, days := range current {
		if part.Has(r.columns...) {
			r.days = append(r.days, days...)
		}
	}
	slices.Sort(r.days)
	withRows := slices.Sorted(maps.Keys(inputs.listed))
	findRest := func() {
		r.rest = slices.DeleteFunc(without(wanted, r.days), func(run calendar.Range) bool { return inputs.listed != nil && len(within(withRows, run)) == 0 })
	}
	if findRest(); len(r.rest) > maxRestRuns {
		r.days = slices.DeleteFunc(r.days, r.rest[0].Covering(r.rest[len(r.rest)-1]).Contains)
		findRest()
	}
	for _, day := range r.days {
		_, entry := r.state.Find(day)
		r.rows += entry.Rows
	}
	for _, day := range withRows {
		if holds(r.rest, day) {
			r.stale, r.rows = r.stale+1, r.rows+inputs.listed[day].InputRows
		}
	}
}
