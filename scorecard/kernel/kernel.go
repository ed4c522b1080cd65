// Package kernel runs a scorecard plan in Go, reading each source once for all of its experiments.
//
// Scanning packs every row into a record of a few words and files it under one of 1,024 partitions
// by its subject's id, so that a subject's exposures, dimensions and events all meet in the same
// one. A partition fits in a core's cache. Reducing takes them one at a time: it joins the records,
// totals each subject's events, and folds the subjects into moments.
package kernel

import (
	"context"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/packed"
	"github.com/noctua-metrics/noctua/scorecard/plan"
)

// Run returns a result for each of the plan's experiments, in order.
func Run(ctx context.Context, e *engine.Engine, p *plan.Plan) ([]*plan.Result, error) {
	run := func(sparing bool) ([]*plan.Result, error) {
		return engine.InSpace(ctx, e, func(ctx context.Context, space *packed.Space) ([]*plan.Result, error) {
			return compile(p, space, sparing).complete(ctx, e)
		})
	}
	results, err := run(false)
	if e.MayBeOfARow(ctx, err) { // columns share a value, and their filters may leave out the row at fault
		return run(true)
	}
	return results, err
}

func (r *run) complete(ctx context.Context, e *engine.Engine) ([]*plan.Result, error) {
	if err := r.scan(ctx, e); err != nil {
		return nil, err
	}
	for _, population := range r.populations {
		for _, x := range population.experiments {
			if err := x.prepare(); err != nil {
				return nil, err
			}
		}
		for _, pass := range []pass{surveying, folding, refolding} {
			if err := population.reduce(ctx, e, pass); err != nil {
				return nil, err
			}
		}
	}
	results := make([]*plan.Result, len(r.experiments))
	for i, x := range r.experiments {
		results[i] = x.result
	}
	return results, nil
}

// pass is one round over the records. Most experiments need only the folding.
type pass int

const (
	surveying pass = iota // finds the caps that are percentiles
	folding
	refolding // folds anew, day by day, a history that lost its digits
)

func (x *experiment) needs(p pass) bool {
	switch p {
	case surveying:
		return slices.ContainsFunc(x.Columns, func(c plan.Column) bool { return c.Cap.Share > 0 })
	case refolding:
		return x.unsteady
	default:
		return true
	}
}

// reduce works out the experiments' results on all cores.
func (p *population) reduce(ctx context.Context, e *engine.Engine, pass pass) error {
	experiments := slices.DeleteFunc(slices.Clone(p.experiments), func(x *experiment) bool { return !x.needs(pass) })
	if len(experiments) == 0 {
		return nil
	}
	units := p.units()
	count, release, err := p.reserveWorkers(units)
	if err != nil {
		return err
	}
	defer release()
	workers := make([]*worker, count)
	var next atomic.Int64
	group, running := errgroup.WithContext(ctx)
	for i := range workers {
		w := newWorker(p, pass, experiments)
		workers[i] = w
		group.Go(func() error {
			for n := next.Add(1); n <= int64(len(units)); n = next.Add(1) {
				e.Progress("Joining events to subjects", n, int64(len(units)))
				if err := w.reduceUnit(running, units[n-1]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, x := range experiments {
		tallies := make([]*tally, len(workers))
		for j, w := range workers {
			tallies[j] = w.tallies[i]
		}
		if err := x.collect(ctx, pass, tallies); err != nil {
			return err
		}
	}
	return nil
}
