package metrics

import (
	"fmt"
	"slices"

	"github.com/noctua-metrics/noctua/engine"
)

// isByFile reports whether the rows are counted one file at a time, so that a new file costs only itself.
func (r *Rows) isByFile() bool {
	return len(r.joins) == 0 && !r.daily && r.root.table.HasFiles() && (r.model.hasRollups(r.root.source) || !r.model.noCopies && r.model.isCopied(r.ctx, r.root.source))
}

func (r *Rows) countDaysByFile(clock engine.Clock, conditions []string) ([]counted, error) {
	query, read := r.dayCounter(clock, conditions)
	found, err := r.model.facts.get(fmt.Sprint("by file ", r.root.source.Name, query("", "")), func() (any, error) {
		files, err := engine.ByFile(r.ctx, r.root.table, r.root.alias, query, read)
		for i := range files {
			files[i].allot(len(conditions))
		}
		return files, err
	})
	return found.([]counted), err
}

func (r *Rows) sumOfFiles(clock engine.Clock, conditions []string) (counted, error) {
	query, _ := r.dayCounter(clock, conditions)
	return engine.Remember(r.ctx, "all files "+query("", ""), r.tables(), func() (sum counted, err error) {
		files, err := r.countDaysByFile(clock, conditions)
		sum.allot(len(conditions))
		for _, file := range files {
			sum.merge(file)
		}
		return sum, err
	})
}

func (c *counted) merge(other counted) {
	c.Rows, c.Undated, c.Timed, c.Scattered = c.Rows+other.Rows, c.Undated+other.Undated, c.Timed+other.Timed, c.Scattered || other.Scattered
	for i, byDay := range other.ByDay {
		for day, n := range byDay {
			c.ByDay[i][day] += n
		}
	}
	for label, days := range other.Filed {
		if others, ok := c.Filed[label]; ok {
			days = days.Covering(others)
		}
		c.Filed[label] = days
	}
}

// isFinite reports whether no file is found to have an infinite time.
func (r *Rows) isFinite(clock engine.Clock) bool {
	query := func(from, position string) string {
		return fmt.Sprintf("SELECT DISTINCT %s FROM %s WHERE NOT isfinite(%s)", position, from, clock.SQL)
	}
	finite, err := r.model.facts.get(r.root.source.Name+query("", ""), func() (any, error) {
		return engine.Remember(r.ctx, query("", ""), r.tables(), func() (bool, error) {
			infinite, err := engine.ByFile(r.ctx, r.root.table, r.root.alias, query, func(found *bool, _ engine.Row) { *found = true })
			return !slices.Contains(infinite, true), err
		})
	})
	return err == nil && finite.(bool)
}
