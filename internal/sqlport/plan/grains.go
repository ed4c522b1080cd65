package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

func withoutTimeCasts(e *expr) *expr {
	for e.op == "cast" && isTime(e.t) && isTime(e.args[0].t) {
		e = e.args[0]
	}
	return e
}

func isDate(e *expr) bool {
	e = withoutTimeCasts(e)
	return e.field != nil && e.field.isDate()
}

// grainOf returns the coarsest grain in whose periods the expressions do not change, or none if they use no date.
func (f *facts) grainOf(exprs ...*expr) (grain calendar.Grain) {
	for _, e := range exprs {
		e.visit(func(part *expr) bool {
			own := f.ownGrain(part)
			grain = finest(grain, own)
			return own == "" && part.varies
		})
	}
	return grain
}

func (f *facts) ownGrain(e *expr) calendar.Grain {
	text := func(e *expr) string {
		written, _ := e.eval(nil).(string)
		return strings.ToLower(written)
	}
	// extract and to_char know only the ordinary calendar.
	ordinary := func(grain calendar.Grain) calendar.Grain {
		for _, grain := range []calendar.Grain{grain, calendar.Month} {
			if agreesWithSQL(f.view.Project.Calendar, grain) {
				return grain
			}
		}
		return calendar.Day
	}
	switch {
	case isDate(e):
		return calendar.Day
	case len(e.args) != 2:
	case e.op == "date_trunc" && isDate(e.args[1]) && !e.args[0].varies:
		if !slices.Contains(app.Grains, text(e.args[0])) {
			fail(pgsql.BadParameter, e.at, "metrics have no grain %.40q; choose %s", text(e.args[0]), strings.Join(app.Grains, ", "))
		}
		return calendar.Grain(text(e.args[0]))
	case e.op == "extract" && isDate(e.args[1]) && !e.args[0].varies:
		if part := text(e.args[0]); slices.Contains([]string{"year", "quarter", "month"}, part) {
			return ordinary(calendar.Grain(part))
		} else if slices.Contains([]string{"hour", "minute", "second"}, part) {
			fail(pgsql.BadParameter, e.at, "date is a whole day, and has no %s; define a dimension for it", part)
		}
	case e.op == "to_char" && isDate(e.args[0]) && !e.args[1].varies && !strings.Contains(text(e.args[1]), "d"):
		if !strings.Contains(text(e.args[1]), "m") {
			return ordinary(calendar.Year)
		}
		return ordinary(calendar.Month)
	}
	return ""
}

// finest returns a grain whose periods make up those of both.
func finest(a, b calendar.Grain) calendar.Grain {
	if a == "" || b == "" || a == b {
		return cmp.Or(a, b)
	} else if a == calendar.Week || b == calendar.Week {
		return calendar.Day
	}
	return calendar.Grain(app.Grains[min(slices.Index(app.Grains, string(a)), slices.Index(app.Grains, string(b)))])
}
