package scaffold

import "slices"

const (
	maxReportMetrics = 8 // of one source
	maxCutMetrics    = 2
)

// report is a first report: each source's totals, and then the first one's by a dimension.
type report struct {
	periods, compare []string
	totals           []string
	cut              []string // the metrics that are shown by the dimension
	by               []string
}

func (d *drafter) addReport() {
	timed := filter(d.sources, func(s *source) bool {
		days, ok := s.days()
		// The last day of a source that is still loading does not count yet.
		return ok && (s.finished || days.From < days.To)
	})
	if len(timed) == 0 {
		return
	}
	timed = ranked(timed, func(s *source) float64 {
		return points(!s.isLookup(), 4) + points(s.hasSums(), 3) + points(s.variant == nil, 2) - points(s.variant != nil && !s.hasValues(), 4)
	})
	main := timed[0]
	days, _ := main.days()
	r := &report{}
	r.periods, r.compare = periodsFor(days.Days(), isSparse(days.Days(), int(main.time.distinct)))
	for _, s := range timed {
		// A report ends where its stalest source does, so one that ends at another time stays out.
		if own, _ := s.days(); s != main && (s.variant != nil || s.isDescriber() && !s.hasSums() || own.To < days.To-1 || own.From > days.To-1) {
			continue
		}
		for i, m := range s.headline() {
			if r.totals = append(r.totals, m.name); s == main && i < maxCutMetrics {
				r.cut = append(r.cut, m.name)
			}
		}
	}
	r.by = d.cuts(main, "", 1)
	for _, k := range main.keys {
		if len(r.by) == 0 {
			r.by = d.cuts(main, k.subject.name(), 1)
		}
	}
	d.report = r
}

func (s *source) hasSums() bool {
	return slices.ContainsFunc(s.metrics, func(m *metric) bool { return m.agg == "sum" })
}

func (s *source) isDescriber() bool {
	return slices.ContainsFunc(s.keys, func(k *key) bool { return len(k.describes) > 0 })
}

// headline returns the metrics that a report leads with: money, then other totals, then averages.
func (s *source) headline() []*metric {
	metrics := s.metrics
	if s.hasValues() && metrics[0].words.last() == "rows" {
		metrics = metrics[1:]
	}
	metrics = ranked(metrics, func(m *metric) float64 {
		return points(m.agg != "avg", 1) + points(m.agg == "sum" && m.column.words.any(moneyWords), 1)
	})
	return metrics[:min(len(metrics), maxReportMetrics)]
}
