package plan

import (
	"slices"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/metrics"
)

// A metric query has only the segments and days in which one of its metrics has rows. SQL has those of all the
// rows, so more metrics are asked for beside the measured, only to carry them.

// carriers returns metrics whose rows are all those that have the cuts: in the sources of the measured or, with none, in any.
func (f *facts) carriers(cuts []*field, measured []*fact) (chosen []*fact) {
	bySource := map[*configs.Source][]*fact{}
	var sources []*configs.Source
	for _, c := range f.fields {
		if c.isMetric() && c.fact.hasAll(cuts) {
			source := c.fact.metric.Sources()[0]
			if bySource[source] = append(bySource[source], c.fact); len(bySource[source]) == 1 {
				sources = append(sources, source)
			}
		}
	}
	for _, source := range sources {
		if measured != nil && !slices.ContainsFunc(measured, func(c *fact) bool { return slices.Contains(c.metric.Sources(), source) }) {
			continue
		}
		candidates, count := bySource[source], metrics.RowCount(source)
		plain := slices.DeleteFunc(slices.Clone(candidates), func(c *fact) bool { return c.metric.Agg == "" || c.looksBack() })
		if byDate := slices.ContainsFunc(cuts, (*field).isDate); count.CountsRows() && (count.HasDays() || !byDate) {
			candidates = []*fact{{metric: count, rowsOf: source.Name}}
		} else if len(plain) > 0 || byDate { // its rows have days only through their `valid` intervals
			candidates = plain
		}
		chosen = append(chosen, candidates...)
	}
	return chosen
}

// groupCarriers returns those that keep a group in which the measured find only blanks, or rows that their filters
// drop. The groups of a balance or a window are those of the days that it reads.
func (f *facts) groupCarriers(cuts []*field, measured []*fact) []*fact {
	measured = slices.DeleteFunc(slices.Clone(measured), func(c *fact) bool { return c.needsDays() && !c.isFiltered() })
	if len(measured) == 0 {
		return nil
	}
	return slices.DeleteFunc(f.carriers(cuts, measured), func(c *fact) bool { return c.rowsOf == "" })
}

// looksBack reports whether a metric has rows in a period for those of earlier ones.
func (f *fact) looksBack() bool {
	return slices.ContainsFunc(f.metric.Aggregates, func(a metrics.Aggregate) bool { return a.Window != "" || a.OverTime == metrics.Opening })
}

func (f *fact) isFiltered() bool {
	return slices.ContainsFunc(f.metric.Aggregates, func(a metrics.Aggregate) bool { return len(a.Where) > 0 })
}
