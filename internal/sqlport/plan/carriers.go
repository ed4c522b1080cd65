package plan

import (
	"slices"

	"github.com/noctua-metrics/noctua/metrics"
)

// A metric query has only the segments and days in which one of its metrics has rows. SQL has those of all the
// rows, so it also asks for the rows behind some metrics, which only carry them.

// carriers returns the metrics whose rows a statement lists: the measured or, with none, all that have the cuts.
func (q *query) carriers(cuts []*field) []*field {
	if q.measured != nil {
		return q.measured
	}
	return slices.DeleteFunc(slices.Clone(q.fields), func(c *field) bool { return !c.isMetric() || !c.fact.hasAll(cuts) })
}

// groupCarriers returns those that keep a group in which the measured find only blanks, or rows that their filters
// drop. The groups of a balance or a window are those of the days that it reads.
func (q *query) groupCarriers() []*field {
	return slices.DeleteFunc(slices.Clone(q.measured), func(c *field) bool { return c.fact.choosesItsDays() && !c.fact.isFiltered() })
}

func (f *fact) choosesItsDays() bool {
	return slices.ContainsFunc(f.metric.Aggregates, func(a metrics.Aggregate) bool { return a.Window != "" || a.OverTime != "" })
}

// looksBack reports whether a metric has rows in a period for those of earlier ones.
func (f *fact) looksBack() bool {
	return slices.ContainsFunc(f.metric.Aggregates, func(a metrics.Aggregate) bool { return a.Window != "" || a.OverTime == metrics.Opening })
}

func (f *fact) isFiltered() bool {
	return slices.ContainsFunc(f.metric.Aggregates, func(a metrics.Aggregate) bool { return len(a.Where) > 0 })
}
