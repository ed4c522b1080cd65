package plan

import (
	"slices"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

// narrow turns filters into the query's range and picks. They are evaluated here, on days and labels,
// so they follow SQL's rule for nulls.
func (q *query) narrow(filters []*expr) {
	var onDays, onLabels []*expr
	for _, filter := range filters {
		checkWholeDays(filter)
		switch hasDate, hasLabels := filter.uses((*field).isDate), filter.uses((*field).isDimension); {
		case hasDate && hasLabels:
			q.rest = append(q.rest, filter)
		case hasDate:
			onDays = append(onDays, filter)
		case hasLabels:
			onLabels = append(onLabels, filter)
		default:
			q.isEmpty = q.isEmpty || filter.eval(nil) != true
		}
	}
	if q.place(nil); onDays != nil && !q.isEmpty {
		q.narrowDays(onDays)
	}
	if q.isEmpty {
		return
	}
	onLabels = slices.DeleteFunc(onLabels, q.pickNamed)
	if onLabels != nil {
		q.pickFound(onLabels)
	}
}

var mirrored = map[string]string{"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

// againstConstant reads a comparison of something with a constant, whichever side that is on.
func againstConstant(e *expr) (varying *expr, symbol string, value any, ok bool) {
	switch {
	case comparisons[e.op] == nil || e.args[0].varies == e.args[1].varies:
		return nil, "", nil, false
	case e.args[0].varies:
		return e.args[0], e.op, e.args[1].eval(nil), true
	}
	return e.args[1], mirrored[e.op], e.args[0].eval(nil), true
}

// valuesOf returns those of a list, or the one of a constant.
func valuesOf(e *expr) []any {
	if values, isList := e.eval(nil).([]any); isList {
		return values
	}
	return []any{e.eval(nil)}
}

// checkWholeDays refuses a bound in the middle of a day. SQL would move it to a midnight, and say nothing.
func checkWholeDays(filter *expr) {
	filter.visit(func(e *expr) bool {
		varying, symbol, value, _ := againstConstant(e)
		values := []any{value}
		if e.op == "in" && isTime(e.args[0].t) {
			varying, values = e.args[0], e.args[1].eval(nil).([]any)
		}
		for _, value := range values {
			moment, ok := value.(time.Time)
			if !ok || timeOfDay(moment) == 0 || !varying.uses((*field).isDate) {
				continue
			}
			if endsDay := timeOfDay(moment) >= 24*time.Hour-time.Second; !endsDay || !slices.Contains([]string{"<", "<=", ">"}, symbol) {
				fail(pgsql.BadParameter, e.at, "%s cuts a day, and metrics count whole days; use a date, such as '%s' or current_date - 7", moment.Format(time.DateTime), dayOf(moment))
			}
		}
		return e.varies
	})
}

// searched are the days on which a filter that is no plain bound is tried. What holds at an end holds beyond it.
var searched = calendar.Range{From: calendar.NewDate(1900, 1, 1), To: calendar.NewDate(2199, 12, 31)}

func (q *query) narrowDays(filters []*expr) {
	everything := calendar.Range{From: engine.FirstDate, To: engine.LastDate}
	if q.holds(filters, make(row, firstLabelPlace)) {
		fail(pgsql.NotSupported, filters[0].at, "this filter keeps rows that have no date, which no range of days holds; add AND date IS NOT NULL")
	}
	days := everything
	filters = slices.DeleteFunc(filters, func(filter *expr) bool {
		varying, symbol, value, ok := againstConstant(filter)
		if !ok || !isDate(varying) || symbol == "<>" || value == nil {
			return false
		}
		day := dayOf(value.(time.Time))
		if symbol[0] != '<' {
			days.From = max(days.From, map[bool]calendar.Date{true: day + 1, false: day}[symbol == ">"])
		}
		if symbol[0] != '>' {
			days.To = min(days.To, map[bool]calendar.Date{true: day - 1, false: day}[symbol == "<" && timeOfDay(value.(time.Time)) == 0])
		}
		return true
	})
	filters = slices.DeleteFunc(filters, func(e *expr) bool { return e.op == "not" && e.args[0].op == "is null" && isDate(e.args[0].args[0]) })
	if len(filters) > 0 {
		days = q.search(filters, days)
	}
	if q.isEmpty = days.To < days.From; q.isEmpty {
		return
	}
	if days.From > everything.From {
		q.request.From = &days.From
	}
	if days.To < everything.To {
		q.request.To = &days.To
	}
	if days == everything && q.request.Grain == "" { // with no range at all, rows that have no date would count
		dated := q.days(false) // a balance's mean counts its days with no rows too
		if q.isEmpty = dated == nil; !q.isEmpty {
			q.request.From = &dated[0]
		}
	}
}

// search returns the days from the first on which the filters hold to the last. With gaps between, it leaves the filters to the rows.
func (q *query) search(filters []*expr, bounds calendar.Range) calendar.Range {
	grain, within := q.grainOf(filters...), bounds.Intersection(searched)
	found, hasGaps, r := calendar.Range{From: 1}, false, make(row, firstLabelPlace)
	for day := within.From; day <= within.To; {
		period := q.view.Project.Calendar.Containing(grain, day)
		if r[datePlace] = period.From.Midnight(); q.holds(filters, r) {
			if found.To < found.From {
				found.From = day
			} else if found.To != day-1 {
				hasGaps = true
			}
			found.To = min(period.To, within.To)
		}
		day = period.To + 1
	}
	var margin calendar.Date
	if hasGaps { // a filter that recurs, such as one on the month, goes on beyond the search
		q.rest, margin = append(q.rest, filters...), 30*365
	}
	if found.Days() > 0 && found.From <= searched.From+margin {
		found.From = bounds.From
	}
	if found.Days() > 0 && found.To >= searched.To-margin {
		found.To = bounds.To
	}
	return found
}
