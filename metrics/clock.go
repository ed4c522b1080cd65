package metrics

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// Clock returns the rows' time. The source must have one.
func (r *Rows) Clock() (engine.Clock, error) {
	if r.daily {
		return r.model.Engine.ExpressionClock(dayAlias+".day", expr.Date, r.model.Project.Timezone), nil
	}
	if r.known != nil {
		return *r.known, nil
	}
	column, isColumn := r.timeColumn()
	if isColumn && r.model.Bounded {
		return r.model.sourceClocks.get(r.root.source, func() (engine.Clock, error) { return r.sampledClock(column) })
	}
	clock, err := r.clock(r.root.source.Time)
	if err == nil && isColumn {
		err = r.refuseInfinity(clock)
	}
	if err == nil {
		clock.Partition, err = r.partition()
	}
	return clock, err
}

func (r *Rows) timeColumn() (*engine.Column, bool) {
	return r.column(r.root, r.root.source.Time.Value)
}

// sampledClock takes timestamps for dates if those of the latest month are all midnights.
func (r *Rows) sampledClock(column *engine.Column) (engine.Clock, error) {
	clock, err := column.SampledClock(r.ctx, r.root.alias, r.model.likelyDays())
	if err == nil {
		clock.Partition, err = r.partition()
	}
	if err != nil || clock.Timed() == "" {
		return clock, err
	}
	// No other counter can start before the clock is known.
	c := &counter{census: r.model.censusOf(r.root.source), ctx: r.ctx, model: r.model, source: r.root.source, clock: clock, isOnTrial: true}
	c.Lock()
	defer c.Unlock()
	last, found, err := c.lastDay(r.model.Today())
	if found && err == nil && c.clock.DatesOnly {
		err = c.count(configs.Text{}, calendar.Range{From: last - windowDays, To: last})
	}
	if err == nil && c.clock.DatesOnly && c.seemsSmall() {
		err = c.count(configs.Text{}, allDays)
	}
	return c.clock, err
}

// likelyDays are where to look for one of a large table's rows: a recent day, and one in each year before it.
func (m *Model) likelyDays() (days []calendar.Date) {
	for year := 0; m.Bounded && year < 5; year++ {
		days = append(days, m.Today()-2-calendar.Date(364*year))
	}
	return days
}

func (r *Rows) clock(text configs.Text) (engine.Clock, error) {
	if column, ok := r.column(r.root, text.Value); ok {
		return r.model.clocks.get(column, func() (engine.Clock, error) { return column.Clock(r.ctx, r.root.alias) })
	}
	value, err := r.evaluate(r.root, text, columnsFirst)
	if err != nil {
		return engine.Clock{}, err
	}
	if value.Type != expr.Date && value.Type != expr.Timestamp {
		return engine.Clock{}, text.Problem(0, "this is not a date or a timestamp", "convert it with CAST(… AS date) or CAST(… AS timestamp)")
	}
	sql, err := value.As(value.Type)
	return r.model.Engine.ExpressionClock(sql, value.Type, r.model.Project.Timezone), err
}

// partition returns the source's partition, or nil if it names none.
func (r *Rows) partition() (*engine.Partition, error) {
	named, table := r.root.source.Partition, r.root.table
	if named == nil {
		return nil, nil //nolint:nilnil // it is optional
	}
	return r.model.partitions.get(r.root.source, func() (*engine.Partition, error) {
		var columns []*engine.Column
		for _, name := range named.Columns {
			column, ok := table.Column(name.Value)
			if !ok {
				return nil, name.Problem(0, fmt.Sprintf("%s has no column %q", table.Label, name.Value), configs.Suggest(name.Value, "columns", table.ColumnNames()))
			}
			columns = append(columns, column)
		}
		partition, err := table.Partition(r.ctx, r.root.alias, columns, named.Grain, named.Early, named.Late, r.model.likelyDays())
		if errors.Is(err, engine.ErrPartition) {
			err = table.Blame(named.Columns[0].Problem(0, err.Error(), "name one column that holds a date, or list those of the year, month and day"))
		}
		return partition, err
	})
}

func (r *Rows) refuseInfinity(clock engine.Clock) error {
	column, isColumn := r.timeColumn()
	if !isColumn || !column.MayBeInfinite() {
		return nil
	}
	table, from := r.root.table, r.root.table.From(r.root.alias)
	if r.isByFile() && r.isFinite(clock) {
		return nil
	}
	// Parquet's statistics answer this without a read.
	sql := fmt.Sprintf("SELECT 1 FROM %s HAVING NOT (isfinite(min(%s)) AND isfinite(max(%[2]s)))", from, clock.SQL)
	infinite, err := fact(r.ctx, r.model, sql, []*engine.Table{table}, func(found *bool, _ engine.Row) { *found = true })
	if err != nil || !infinite {
		return err
	}
	return r.model.Engine.Rows(r.ctx, fmt.Sprintf("SELECT %s FROM %s WHERE NOT isfinite(%s) LIMIT 1", table.Place(r.root.alias), from, clock.SQL), func(row engine.Row) error {
		return table.Blame(fmt.Errorf("%s: column %q: infinity is not a time at which a row can have happened; correct it or make it null", row.Text(0), column.Name))
	})
}

// verify fails if the rows that were counted contradict what the clock takes for granted.
func (c *counter) verify(rows *Rows, found counted) error {
	if found.ByDay[0][firstDate]+found.ByDay[0][lastDate] > 0 {
		if err := rows.refuseInfinity(c.clock); err != nil {
			return err
		}
	}
	if found.Timed > 0 && c.clock.DatesOnly {
		err := fmt.Errorf("%s: column %q holds only midnights in its latest month, and so was taken for dates, but has times of day before; set `time` to CAST(%s AS date) or CAST(%[3]s AS timestamp)",
			rows.root.table.Label, c.source.Time.Value, engine.Identifier(c.source.Time.Value))
		return rows.root.table.Blame(err)
	}
	if err := c.verifyPartitions(found); err != nil {
		return rows.root.table.Blame(err)
	}
	return nil
}

// verifyPartitions names the rows that are filed furthest from their time, if that is too far.
func (c *counter) verifyPartitions(found counted) error {
	var worst struct {
		label    string
		day      calendar.Date
		distance int
	}
	for _, label := range slices.Sorted(maps.Keys(found.Filed)) {
		for _, day := range []calendar.Date{found.Filed[label].From, found.Filed[label].To} {
			distance, tooFar, err := c.clock.Partition.Strays(label, day)
			if err != nil {
				return c.source.Partition.Columns[0].Problem(0, err.Error()+", so filters on time would miss its rows", "correct them or make their partition null")
			}
			if tooFar && max(distance, -distance) > max(worst.distance, -worst.distance) {
				worst.label, worst.day, worst.distance = label, day, distance
			}
		}
	}
	if worst.distance == 0 {
		return nil
	}
	key, days := "late", max(worst.distance, -worst.distance)
	if worst.distance < 0 {
		key = "early"
	}
	return c.source.Partition.Columns[0].Problem(0,
		fmt.Sprintf("the partition %s has rows of %s, filed %s %s, which filters on time would miss", worst.label, worst.day, grid.Plural(days, "day"), key),
		fmt.Sprintf("allow for that with `partition: {column: …, %s: %dd}` or, if a date stands for its whole month or year, with `grain`; or correct the rows", key, days))
}
