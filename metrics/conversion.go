package metrics

import (
	"fmt"
	"slices"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/expr"
)

const dayLength = 24 * time.Hour

// conversionJoin finds whether each row's window holds an event of its subject. Time is cut into stretches as
// long as the window, which so covers the end of one and the start of the next. The last event of the one and
// the first of the other then settle it. That is a join on equal keys, with one match however busy the subject is.
type conversionJoin struct {
	*Conversion
	alias string

	filters        []string // of the rows that need it
	id, toID       engine.ID
	clock, toClock engine.Clock
	to             *Rows
	toFilter       string
	span           calendar.Range // on which times must follow the zone's clock changes
}

// conversionOperand returns the subject of the rows at the start of a conversion, or of those that convert.
func (r *Rows) conversionOperand(aggregate Aggregate, filter string) (Operand, error) {
	id, filter, err := r.events(aggregate, filter)
	if err != nil || aggregate.Converts == nil {
		return Operand{Filter: filter, Value: id.SQL}, err
	}
	c := &conversionJoin{Conversion: aggregate.Converts, filters: []string{filter}, id: id, alias: fmt.Sprintf("conversion_%d", len(r.conversions)+1)}
	if c.to, err = r.model.Rows(r.ctx, c.To.Source); err != nil {
		return Operand{}, err
	}
	if c.toFilter, err = c.to.Filter(c.To.Where...); err != nil {
		return Operand{}, err
	}
	if c.toID, c.toFilter, err = c.to.events(c.To, c.toFilter); err != nil {
		return Operand{}, err
	}
	if err = r.sampleEnd(c); err != nil {
		return Operand{}, err
	}
	if c.toClock, err = c.to.Clock(); err != nil {
		return Operand{}, err
	}
	if c.clock, err = r.Clock(); err != nil {
		return Operand{}, err
	}
	if c.inDays() && (c.After%dayLength != 0 || c.Within%dayLength != 0) {
		return Operand{}, fmt.Errorf("metric %q: source %q or %q has only dates, so `within` and `after` must be whole days", aggregate.Name, aggregate.Source.Name, c.To.Source.Name)
	}
	if c.span, err = r.model.knownOrMore(r.ctx, aggregate.Source); err != nil {
		return Operand{}, err
	}
	c.span.To += c.days()
	r.note(c.to.notes...)
	for _, have := range r.conversions {
		if have.After == c.After && have.Within == c.Within && have.Repeats == c.Repeats && have.id == c.id && have.toID == c.toID && have.toFilter == c.toFilter && have.To.Source == c.To.Source {
			if !slices.Contains(have.filters, filter) {
				have.filters = append(have.filters, filter)
			}
			return Operand{Filter: expr.And(filter, have.converted(r)), Value: id.SQL}, nil
		}
	}
	r.conversions = append(r.conversions, c)
	return Operand{Filter: expr.And(filter, c.converted(r)), Value: id.SQL}, nil
}

// events returns the subject of an aggregate's rows, and narrows the filter to those that it counts.
func (r *Rows) events(aggregate Aggregate, filter string) (engine.ID, string, error) {
	id, err := r.id(r.root, aggregate.Subject)
	if err != nil || !aggregate.Of.IsSet() {
		return id, filter, err
	}
	present, err := r.present(aggregate.Of)
	return id, expr.And(filter, present), err
}

// inDays reports whether times are compared by day, because one side has nothing finer.
func (c *conversionJoin) inDays() bool { return c.clock.DatesOnly || c.toClock.DatesOnly }

// time returns a clock's time plus a length, in days or in microseconds.
func (c *conversionJoin) time(r *Rows, clock engine.Clock, plus time.Duration) string {
	zone := r.model.Project.Timezone
	if c.inDays() {
		return fmt.Sprintf("(%s + %d)", clock.Day(c.span, zone), plus/dayLength)
	}
	return fmt.Sprintf("(%s + %d)", clock.Micros(c.span, zone), plus.Microseconds())
}

// stretch returns which stretch a time is in. The shift keeps it above 0, where a quotient rounds down.
func (c *conversionJoin) stretch(r *Rows, time string) string {
	const shift = 1 << 56
	length := c.Within.Microseconds()
	if c.inDays() {
		length = int64(c.Within / dayLength)
	}
	return r.dialect().Quotient.Of(fmt.Sprintf("(%s + %d)", time, shift), length)
}

func (c *conversionJoin) converted(r *Rows) string {
	follows := ">="
	if c.Repeats && c.After == 0 {
		follows = ">"
	}
	return fmt.Sprintf("(%s.last_event %s %s OR %[1]s.next_event < %[4]s)", c.alias, follows, c.time(r, c.clock, c.After), c.time(r, c.clock, c.After+c.Within))
}

func (c *conversionJoin) print(r *Rows) (string, error) {
	from, err := c.to.From()
	zone := r.model.Project.Timezone
	reaches := slices.Clone(r.days)
	for i := range reaches {
		reaches[i].To += c.days() + 1
	}
	reach := newTimeline(reaches)
	if err == nil && c.toClock.Partition != nil {
		_, err = r.model.Survey(r.ctx, c.To.Source, reach.runs[:min(len(reach.runs), maxRuns)]...)
	}
	events := fmt.Sprintf("SELECT %s AS id, %s AS happened FROM %s WHERE %s", c.toID.SQL, c.time(r, c.toClock, 0), from, expr.And(reach.withinSQL(c.toClock, zone), c.toFilter))
	// The HAVING drops nothing. It lowers the guess of the size, so that the engine holds these and streams the rows.
	ends := fmt.Sprintf(`SELECT id, %s - back AS stretch, max(CASE WHEN back = 0 THEN happened END) AS last_event, min(CASE WHEN back = 1 THEN happened END) AS next_event
  FROM (%s) AS events CROSS JOIN (VALUES (0), (1)) AS steps(back) GROUP BY 1, 2 HAVING count(*) > 0`, c.stretch(r, "happened"), events)
	opens := c.stretch(r, c.time(r, c.clock, c.After))
	if !slices.Contains(c.filters, "") { // other rows are not looked up
		opens = expr.OnlyIf(engine.AnyOf(c.filters), opens)
	}
	return fmt.Sprintf("\nLEFT JOIN (%s) AS %s ON %s AND %s = %[2]s.stretch", ends, c.alias, c.id.Equals(engine.ID{SQL: c.alias + ".id", Integer: c.toID.Integer}), opens), err
}

// days returns how many days after a row's own its window can reach into.
func (c *Conversion) days() calendar.Date {
	return calendar.Date((c.After + c.Within + dayLength - 1) / dayLength)
}
