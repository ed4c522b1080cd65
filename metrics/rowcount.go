package metrics

import (
	"slices"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/expr"
)

// rowCounts returns metrics that count all the rows behind some others, whatever those filter out or find blank.
// A source has one for its events, and one for the days on which its rows hold.
func (m *Model) rowCounts(behind []*Metric) (counts []*Metric) {
	for _, metric := range behind {
		for _, a := range metric.Aggregates {
			count := Aggregate{Name: a.Name, Source: a.Source, Agg: configs.Count}
			if m.IsTarget(metric.Name) {
				count.Name = metric.Name // so that it is a plan too
			}
			name := a.Source.Name + " (rows)"
			if a.IsDaily() && !count.IsDaily() {
				count.OverTime, name = Average, a.Source.Name+" (rows that hold)"
			}
			at := slices.IndexFunc(counts, func(have *Metric) bool { return have.Name == name })
			if at < 0 {
				definition := &configs.Metric{Definition: a.Source.Definition, Agg: configs.Count}
				definition.Name = name
				l := lowering{metric: &Metric{Metric: definition, Formula: &expr.Formula{}}}
				l.input(count)
				counts = append(counts, l.metric)
			} else if m.setsPace(metric, a) {
				counts[at].Aggregates[0] = count
			}
		}
	}
	return counts
}

// rangeSetters returns the metrics whose data settle the open ends of the range.
func (p *queryPlan) rangeSetters() []*Metric {
	if p.RowsSetRange || len(p.Metrics) == 0 {
		return p.metrics
	}
	return p.metrics[:len(p.metrics)-len(p.rowCounts)]
}
