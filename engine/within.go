package engine

import (
	"time"

	"github.com/noctua-metrics/noctua/calendar"
)

// Dates beyond these, such as infinity, are taken as these. A range that reaches one has no bound on that side.
var (
	FirstDate = calendar.NewDate(1000, 1, 1)
	LastDate  = calendar.NewDate(9999, 12, 31)
)

// Within returns SQL for whether the time falls on one of the days, in zone.
func (c Clock) Within(days calendar.Range, zone *time.Location) string {
	return c.WithinAny([]calendar.Range{days}, zone)
}

// WithinAny is Within for several runs of days, in order. Each column gets a condition of its own,
// which is the form that engines skip partitions and blocks by.
func (c Clock) WithinAny(runs []calendar.Range, zone *time.Location) string {
	conditions := []string{c.between(calendar.Range{From: runs[0].From, To: runs[len(runs)-1].To}, zone)}
	if len(runs) > 1 {
		conditions = append(conditions, anyOf(each(runs, func(days calendar.Range) string { return c.between(days, zone) })))
	}
	if c.text != nil {
		conditions = append(conditions, anyOf(each(runs, c.text.holding)))
	}
	if c.Partition != nil {
		conditions = append(conditions, c.Partition.Holding(runs...))
	}
	return all(conditions)
}

// Around returns SQL for at least the rows of some days, and for those with no time. Where there is a
// partition, it takes whole ones, which shows up the rows that do not belong in them.
func (c Clock) Around(runs []calendar.Range, zone *time.Location) string {
	switch {
	case c.Partition != nil:
		return c.Partition.Holding(runs...)
	case c.text != nil:
		return "(" + c.text.Holding(runs...) + " OR " + c.text.fields[0].sql + " = '')"
	}
	return anyOf(append(each(runs, func(days calendar.Range) string { return c.between(days, zone) }), c.SQL+" IS NULL"))
}

func (c Clock) between(days calendar.Range, zone *time.Location) string {
	var conditions []string
	if days.From > FirstDate {
		conditions = append(conditions, c.SQL+" >= "+c.DayStart(days.From, zone))
	}
	if days.To < LastDate {
		conditions = append(conditions, c.SQL+" < "+c.DayStart(days.To+1, zone))
	}
	if conditions == nil {
		return c.SQL + " IS NOT NULL"
	}
	return all(conditions)
}
