package app

import (
	"context"

	"github.com/noctua-metrics/noctua/scorecard"
)

// MetricMoves is what the experiments that measure a metric found.
type MetricMoves struct {
	Moved   []MetricMove `json:"moved" doc:"The results whose verdict is better or worse"`
	Unclear []MetricMove `json:"unclear"`
	// Unjudged names those that have not started, cannot be scored, or fail a check.
	Unjudged []string `json:"unjudged"`
}

// MetricMove is one treatment's overall result, as its scorecard has it.
type MetricMove struct {
	Experiment ExperimentSummary `json:"experiment"`
	Result     *scorecard.Result `json:"result"`
	Line       scorecard.Line    `json:"-"`
}

// MetricMoves returns the results for a metric in all the experiments that measure it.
func (v *View) MetricMoves(ctx context.Context, name string) (MetricMoves, error) {
	moves := MetricMoves{[]MetricMove{}, []MetricMove{}, []string{}}
	_, metric, err := v.metric(name)
	if err != nil {
		return moves, err
	}
	measures := map[string]bool{}
	for _, e := range v.Project.Experiments.All() {
		for _, use := range e.Metrics {
			if used, _ := v.Project.Metrics.Get(use.Metric.Value); used == metric.Metric {
				measures[e.Name] = true
			}
		}
	}
	if len(measures) == 0 {
		return moves, nil
	}
	all, err := v.Experiments(ctx)
	for _, e := range all.Value {
		if !measures[e.Name] {
			continue
		}
		before := len(moves.Moved) + len(moves.Unclear)
		if e.Scorecard != nil && !e.Scorecard.Failed() {
			moves.add(e, metric.Name)
		}
		if len(moves.Moved)+len(moves.Unclear) == before {
			moves.Unjudged = append(moves.Unjudged, e.Name)
		}
	}
	return moves, err
}

func (m *MetricMoves) add(e ExperimentSummary, metric string) {
	for _, line := range e.Scorecard.Board().Lines() {
		switch r := line.Result; {
		case line.Definition() != metric || !r.PValue.IsDefined():
		case r.Verdict == scorecard.Unclear:
			m.Unclear = append(m.Unclear, MetricMove{e, r, line})
		default:
			m.Moved = append(m.Moved, MetricMove{e, r, line})
		}
	}
}
