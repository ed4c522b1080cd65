package metrics

import (
	"context"
	"fmt"
	"slices"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/expr"
)

// maxProfiledRows is how large a source can be for each of its columns' days to be counted. In a larger
// one, that is done only for a balance or a target, or where the column is blank on the first or last day.
const maxProfiledRows = 2_000_000

// columnCoverage is a source's coverage as far as one of its columns has values.
func (m *Model) columnCoverage(ctx context.Context, aggregate Aggregate, whole *Coverage, everyDay bool) (*Coverage, error) {
	span := calendar.Range{From: whole.Days[0], To: whole.Days[len(whole.Days)-1]}
	ends := newTimeline([]calendar.Range{{From: span.From, To: span.From}, {From: span.To, To: span.To}}).runs
	if !everyDay {
		if filled, err := m.filledDays(ctx, aggregate, ends...); err != nil || len(filled) == min(len(whole.Days), 2) {
			return whole, err
		}
	}
	filled, err := m.filledDays(ctx, aggregate, span)
	return whole.ofColumn(aggregate, filled, m.Project.Calendar), err
}

// filledDays returns those of some days on which an aggregate's column has values.
func (m *Model) filledDays(ctx context.Context, aggregate Aggregate, runs ...calendar.Range) (filled []dayCount, err error) {
	if m.Bounded {
		err = m.count(ctx, aggregate.Source, func(c *counter) error {
			err := c.count(aggregate.Of, runs...)
			for _, run := range runs {
				filled = append(filled, c.of(aggregate.Of.Value).within(run)...)
			}
			return err
		})
		return filled, err
	}
	if filled, err = m.countFilled(ctx, aggregate, runs, false); m.Engine.MayBeOfARow(ctx, err) {
		return m.countFilled(ctx, aggregate, runs, true)
	}
	return filled, err
}

func (m *Model) countFilled(ctx context.Context, aggregate Aggregate, runs []calendar.Range, leniently bool) (filled []dayCount, err error) {
	rows, err := m.Rows(ctx, aggregate.Source)
	if err != nil {
		return nil, err
	}
	clock, err := rows.Clock()
	if err != nil {
		return nil, err
	}
	present, err := rows.filled(aggregate.Of, leniently)
	if err != nil {
		return nil, err
	}
	if rows.isByFile() {
		// A bad value on any day fails this, but may not be on the days that are asked of.
		if found, err := rows.sumOfFiles(clock, []string{present}); err == nil {
			for _, run := range runs {
				filled = append(filled, (&dayCounts{byDay: found.ByDay[1]}).within(run)...)
			}
			return filled, nil
		}
	}
	return rows.countByDay(clock, expr.And(clock.WithinAny(runs, m.Project.Timezone), present))
}

// ofColumn narrows a source's coverage to an aggregate's column, given the days on which that has values.
func (c *Coverage) ofColumn(aggregate Aggregate, counts []dayCount, cal calendar.Calendar) *Coverage {
	if !aggregate.Of.IsSet() || len(c.Days) == 0 {
		return c
	}
	filled := within(datesOf(counts), calendar.Range{From: c.Days[0], To: c.Days[len(c.Days)-1]})
	if len(filled) == len(c.Days) || len(filled) == 0 {
		return c
	}
	column := *c
	column.Of, column.Days = fmt.Sprintf("%s of %s", aggregate.Of.Value, aggregate.Source.Name), filled
	column.narrow(c.Days, cal)
	return &column
}

// narrow judges a column's blank days against the days that have rows. A column that was nearly
// always filled ends where it turns blank for good, as the actuals do in a sheet that goes on with
// targets. One that is filled only now and then, such as a discount, means nothing by a blank.
func (c *Coverage) narrow(withRows []calendar.Date, cal calendar.Calendar) {
	filled := calendar.Range{From: c.Days[0], To: c.Days[len(c.Days)-1]}
	blanks := slices.DeleteFunc(slices.Clone(within(withRows, filled)), func(day calendar.Date) bool {
		_, has := slices.BinarySearch(c.Days, day)
		return has
	})
	if !isNearlyAll(len(c.Days), len(blanks)) && (c.Source.Grain == "" || len(blanks) > len(c.Days)/4) {
		return
	}
	c.Blanks = blanks
	if filled.From > withRows[0] {
		c.FilledFrom = new(c.periodOf(cal, filled.From).From)
	}
	const campaignDays = 90 // a column that began late and ran no longer than this was a passing thing
	if filled.To < withRows[len(withRows)-1] && (c.FilledFrom == nil || filled.Days() > campaignDays) {
		c.Known.To = min(c.Known.To, c.periodOf(cal, filled.To).To)
		c.Loaded.To = min(c.Loaded.To, c.Known.To)
	}
}
