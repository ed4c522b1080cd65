package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

// asOfColumn follows the as-of day through joins and subqueries, beyond which a filter cannot choose it.
type asOfColumn struct {
	own *field
	// isAsked is set once a filter has chosen its days, and isTested by any condition on it.
	isAsked, isTested bool
}

// asOfBehind returns the as-of column whose days some values are. Of several, it is one whose days were not chosen.
func asOfBehind(values ...*expr) (behind *asOfColumn) {
	for _, e := range values {
		if f := withoutTimeCasts(e).field; f != nil && f.asOf != nil && (behind == nil || behind.isAsked) {
			behind = f.asOf
		}
	}
	return behind
}

// namedDays returns the as-of column for which a filter lists days, with =, IN or OR, and what gives them.
func namedDays(filter *expr) (of *field, days []*expr) {
	switch filter.op {
	case "=", "in":
		for i, arg := range filter.args {
			if f := withoutTimeCasts(arg).field; f != nil && f.asOf != nil && !filter.args[1-i].varies {
				return f, []*expr{filter.args[1-i]}
			}
		}
	case "or":
		for _, arg := range filter.args {
			f, more := namedDays(arg)
			if f == nil || of != nil && f != of {
				return nil, nil
			}
			of, days = f, append(days, more...)
		}
	}
	return of, days
}

// checkAsOf takes note of the filters that choose a table's days, and refuses any that comes too late to.
func checkAsOf(filters []*expr) {
	for _, filter := range filters {
		if of, _ := namedDays(filter); of != nil && of == of.asOf.own {
			of.asOf.isAsked = true
		}
	}
	checkAsOfIsAsked(filters)
}

// checkAsOfIsAsked refuses a condition that names a day where only the latest is worked out, and so would find nothing.
func checkAsOfIsAsked(exprs []*expr) {
	for _, e := range exprs {
		e.visit(func(part *expr) bool {
			if part.t == pgsql.Bool {
				for _, f := range fieldsOf(func(f *field) bool { return f.asOf != nil }, part) {
					f.asOf.isTested = true
				}
			}
			return part.t != pgsql.Bool && part.varies
		})
		e.visit(func(part *expr) bool {
			if of, _ := namedDays(part); of != nil && !of.asOf.isAsked {
				fail(pgsql.NotSupported, part.at, "as_of cannot be chosen here; choose it in a WHERE on that table alone, as in (SELECT * FROM report_cells WHERE as_of IN ('2026-03-08', '2026-03-15'))")
			}
			return part.varies
		})
	}
}

// wanted calls each for every name and as-of day that the filters ask for. With no day named, that is the latest.
func (p *planner) wanted(names []string, fields []*field, filters []*expr, each func(name string, asOf *calendar.Date) bool) {
	var onName []*expr
	days := []*calendar.Date{nil}
	for _, filter := range filters {
		if of, named := namedDays(filter); of != nil {
			days = daysOf(named)
		} else if !filter.uses(func(f *field) bool { return f != fields[namePlace] }) {
			onName = append(onName, filter)
		}
	}
	if asOf := fields[asOfPlace].asOf; asOf.isTested && !asOf.isAsked {
		p.note("Only the latest results are listed, unless the filter is as_of = 'a date' or as_of IN (…).")
	}
	for _, name := range names {
		if p.holds(onName, row{name}) && slices.ContainsFunc(days, func(day *calendar.Date) bool { return !each(name, day) }) {
			return
		}
	}
}

// daysOf returns the days that some values and lists name, each once.
func daysOf(named []*expr) (days []*calendar.Date) {
	seen := map[calendar.Date]bool{}
	for _, e := range named {
		for _, value := range valuesOf(e) {
			if moment, ok := value.(time.Time); ok && !seen[dayOf(moment)] {
				days, seen[dayOf(moment)] = append(days, new(dayOf(moment))), true
			}
		}
	}
	if len(days) > maxBuckets {
		fail(pgsql.OverLimit, named[0].at, "this names more than %d as-of days, and each is worked out by itself; name fewer", maxBuckets)
	}
	return days
}

// isAsOf reports whether a result is for the day that was asked for. An experiment that ended earlier has none.
func (p *planner) isAsOf(name string, asked, got *calendar.Date) bool {
	if asked == nil || got == nil || *asked == *got {
		return true
	}
	p.noteOf(name, []string{fmt.Sprintf("There are no results as of %s; ask for as_of = '%s'.", *asked, *got)})
	return false
}
