package web

import (
	"html/template"
	"slices"

	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/render"
	"github.com/noctua-metrics/noctua/scorecard"
)

type moveView struct {
	experimentView
	scorecard.Line
	Verdict  tonedText
	Interval template.HTML
}

type movesView struct {
	Moves    []moveView
	Axis     template.HTML
	Unjudged []string
}

var verdictTones = map[scorecard.Verdict]grid.Tone{scorecard.Better: grid.Good, scorecard.Worse: grid.Bad}

// metricMoves draws all the experiments' intervals on one axis.
func metricMoves(r *request) error {
	found, err := r.view.MetricMoves(r.ctx, r.Param("name"))
	if err != nil {
		return err
	}
	v, moves, reach := movesView{Unjudged: found.Unjudged}, slices.Concat(found.Moved, found.Unclear), 0.0
	var results []scorecard.Comparison
	for _, move := range moves {
		results = append(results, move.Result.Comparison)
	}
	if len(moves) > 0 {
		reach = scorecard.ReachOf(results)
		if v.Axis, err = render.IntervalAxis(reach); err != nil {
			return err
		}
	}
	for _, move := range moves {
		bar, tone := liftOf(move.Result.Comparison), verdictTones[move.Result.Verdict]
		bar.Reach = reach
		interval, err := render.MarginBar(bar, tone, 0)
		if err != nil {
			return err
		}
		v.Moves = append(v.Moves, moveView{experimentView{move.Experiment}, move.Line, withTone(string(move.Result.Verdict), tone), interval})
	}
	return r.showPart("metric_moves", page{Title: "Experiments that moved it", Crumbs: crumbs("/metrics", r.Param("name"))}, v)
}
