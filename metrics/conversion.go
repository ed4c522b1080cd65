package metrics

import (
	"fmt"
	"slices"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/engine"
)

const dayLength = 24 * time.Hour

// conversionJoin finds, for each row, the subject's first event that is not before the row's window opens.
type conversionJoin struct {
	*Conversion
	alias string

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
	c := &conversionJoin{Conversion: aggregate.Converts, id: id, alias: fmt.Sprintf("conversion_%d", len(r.conversions)+1)}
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
			return Operand{Filter: And(filter, have.converted(r)), Value: id.SQL}, nil
		}
	}
	r.conversions = append(r.conversions, c)
	return Operand{Filter: And(filter, c.converted(r)), Value: id.SQL}, nil
}

// events returns the subject of an aggregate's rows, and narrows the filter to those that it counts.
func (r *Rows) events(aggregate Aggregate, filter string) (engine.ID, string, error) {
	id, err := r.id(r.root, aggregate.Subject)
	if err != nil || !aggregate.Of.IsSet() {
		return id, filter, err
	}
	present, err := r.present(aggregate.Of)
	return id, And(filter, present), err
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

func (c *conversionJoin) converted(r *Rows) string {
	return fmt.Sprintf("(%s.happened < %s)", c.alias, c.time(r, c.clock, c.After+c.Within))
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
	follows, passed := "<=", ">"
	if c.Repeats && c.After == 0 {
		follows, passed = "<", ">="
	}
	events := fmt.Sprintf("SELECT %s AS id, %s AS happened FROM %s WHERE %s", c.toID.SQL, c.time(r, c.toClock, 0), from, And(reach.withinSQL(c.toClock, zone), c.toFilter))
	opens := c.time(r, c.clock, c.After)
	on := fmt.Sprintf("%s AND %s %s %s.happened", c.id.Equals(engine.ID{SQL: c.alias + ".id", Integer: c.toID.Integer}), opens, follows, c.alias)
	if r.dialect().HasAsOfJoin {
		return fmt.Sprintf("\nASOF LEFT JOIN (%s) AS %s ON %s", events, c.alias, on), err
	}
	// The first event is the one whose forerunner was too early.
	return fmt.Sprintf("\nLEFT JOIN (SELECT id, happened, lag(happened) OVER (PARTITION BY id ORDER BY happened) AS previous FROM (%s) AS events) AS %s ON %s AND coalesce(%s %s %[2]s.previous, true)",
		events, c.alias, on, opens, passed), err
}

// days returns how many days after a row's own its window can reach into.
func (c *Conversion) days() calendar.Date {
	return calendar.Date((c.After + c.Within + dayLength - 1) / dayLength)
}
