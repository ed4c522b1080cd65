package configs

import (
	"go.yaml.in/yaml/v4"

	"github.com/noctua-metrics/noctua/calendar"
)

// Partition names the columns by which a source's rows are stored, and promises how near they are to its time.
type Partition struct {
	// Columns are one that holds a date, or the year, month and day in turn.
	Columns []Text
	// Grain is set where a date stands for its whole month or year.
	Grain calendar.Grain
	// Early and Late are how many days before and after its time a row may be filed, time zones aside.
	Early, Late int
}

// defaultLateDays allows for partitions by day of arrival, and a nightly load that is missed once.
const defaultLateDays = 2

func (v value) partition() *Partition {
	if !v.given() {
		return nil
	}
	p, columns := &Partition{Late: defaultLateDays}, v
	if v.is(yaml.MappingNode) {
		f := v.fields("partition: {column: dt, late: 7d}", "column", "grain", "early", "late")
		columns = f.need("column", "name the partition column, or list those of the year, month and day")
		p.Grain = calendar.Grain(f.get("grain").keyword("partition's grain", "day", "month", "year").Value)
		if p.Early = f.get("early").wholeDays(); f.has("late") {
			p.Late = f.get("late").wholeDays()
		}
	}
	switch p.Columns = columns.texts(); {
	case len(p.Columns) > 4, len(p.Columns) == 0 && columns.is(yaml.SequenceNode):
		columns.refuse("a partition has one to four columns", "name one that holds a date, or list them from the year down: [year, month, day, hour]")
	case len(p.Columns) == 0 && columns.isNull():
		columns.noValue()
	}
	p.Columns = p.Columns[:min(len(p.Columns), 3)] // filters are by whole days
	return p
}
