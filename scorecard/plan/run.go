package plan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/engine/warehouse"
)

// SQL prints the statements that Run sends: one, unless that would pass the engine's limits.
func (p *Plan) SQL() string {
	var printed []string
	for _, pieces := range p.batches() {
		printed = append(printed, newStatement(p, experimentsOf(pieces), false).String())
	}
	return strings.Join(printed, ";\n\n")
}

// Run has the engine work the plan out, and returns a result for each experiment, in order.
func (p *Plan) Run(ctx context.Context, e *engine.Engine) ([]*Result, error) {
	const attempts = 3
	r := &runner{Plan: p, engine: e, readings: map[*Experiment]*reading{}}
	pending := p.batches()
	for attempt := 1; ; attempt++ {
		if err := r.runAll(ctx, pending); err != nil {
			return nil, err
		}
		results, unsteady := p.assemble(slices.Concat(r.done...), r.readings)
		if len(unsteady) == 0 {
			return results, nil
		}
		if attempt == attempts {
			return nil, fmt.Errorf("experiment %q takes several statements, and its tables changed between them in each of %d attempts; run it when they have loaded, or --as-of a day that has", unsteady[0].Name, attempts)
		}
		done := r.done
		r.done, pending = nil, nil
		for _, batch := range done {
			if slices.ContainsFunc(batch, func(x *piece) bool { return slices.Contains(unsteady, x.whole) }) {
				pending = append(pending, batch)
			} else {
				r.done = append(r.done, batch)
			}
		}
	}
}

type runner struct {
	*Plan
	engine *engine.Engine

	lock     sync.Mutex
	done     [][]*piece
	readings map[*Experiment]*reading
	// tooMany is the fewest experiments, of two or more, that the engine could not take together.
	tooMany int
}

// runAll runs batches side by side, and then those that were too much for the engine in parts, one at a time.
func (r *runner) runAll(ctx context.Context, batches [][]*piece) error {
	refusals := make([]error, len(batches))
	var ended atomic.Int64
	group, running := errgroup.WithContext(ctx) // the engine bounds how many run at once
	for i, batch := range batches {
		group.Go(func() error {
			err := r.run(running, batch)
			if isTooMuch(err) {
				refusals[i], err = err, nil
			}
			r.engine.Progress("Scoring experiments", ended.Add(1), int64(len(batches)))
			return err
		})
	}
	err := group.Wait()
	for i, refusal := range refusals {
		if err == nil && refusal != nil {
			err = r.runHalves(ctx, batches[i], refusal)
		}
	}
	return err
}

func isTooMuch(err error) bool {
	return errors.Is(err, warehouse.ErrOutOfMemory) || errors.Is(err, warehouse.ErrTooComplex) || errors.Is(err, warehouse.ErrResultTooLarge)
}

func (r *runner) runHalves(ctx context.Context, batch []*piece, refusal error) error {
	if len(batch) > 1 && (r.tooMany == 0 || len(batch) < r.tooMany) {
		r.tooMany = len(batch)
	}
	halves := halve(batch)
	if halves == nil {
		return refusal
	}
	for _, half := range halves {
		err := refusal
		if r.tooMany == 0 || len(half) < r.tooMany {
			err = r.run(ctx, half)
		}
		if isTooMuch(err) {
			err = r.runHalves(ctx, half, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) run(ctx context.Context, batch []*piece) error {
	readings, err := newStatement(r.Plan, experimentsOf(batch), false).run(ctx, r.engine)
	if err != nil {
		return err
	}
	lossy := slices.DeleteFunc(experimentsOf(batch), func(x *Experiment) bool { return !readings[x].lostDigits() })
	// The other tracks of their scorecards run again too, so that all are of one state of the tables.
	again := slices.DeleteFunc(experimentsOf(batch), func(x *Experiment) bool {
		return !slices.ContainsFunc(lossy, func(y *Experiment) bool { return x.cohort() == y.cohort() })
	})
	if len(again) > 0 {
		shifted, err := newStatement(r.Plan, again, true).run(ctx, r.engine)
		if err != nil {
			return err
		}
		maps.Copy(readings, shifted)
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	maps.Copy(r.readings, readings)
	r.done = append(r.done, batch)
	return nil
}

// cohort is the same for experiments that expose the same subjects, as the tracks of one scorecard do.
type cohort struct {
	Log
	subject string
	days    calendar.Range
}

func (e *Experiment) cohort() cohort { return cohort{e.Log, e.Subject, e.Days} }

// batches deals the experiments out to statements that the engine can take.
func (p *Plan) batches() [][]*piece {
	var pieces []*piece
	for _, e := range p.Experiments {
		pieces = append(pieces, wholePiece(e))
	}
	if len(pieces) == 0 {
		return nil
	}
	return p.divide(pieces)
}

// divide halves a batch until it fits. What cannot be halved is left for the engine to refuse.
func (p *Plan) divide(batch []*piece) [][]*piece {
	if !p.fits(newStatement(p, experimentsOf(batch), true)) {
		if halves := halve(batch); halves != nil {
			return append(p.divide(halves[0]), p.divide(halves[1])...)
		}
	}
	return [][]*piece{batch}
}

// halve splits a batch by cohorts, or else by experiments, or else by its one's columns, if it can.
func halve(batch []*piece) [][]*piece {
	cohorts, whole, needs := groupBy(batch, func(x *piece) cohort { return x.cohort() }), batch[0].whole, batch[0].needs
	switch {
	case len(cohorts) > 1:
		return [][]*piece{slices.Concat(cohorts[:len(cohorts)/2]...), slices.Concat(cohorts[len(cohorts)/2:]...)}
	case len(batch) > 1:
		return [][]*piece{batch[:len(batch)/2], batch[len(batch)/2:]}
	case len(needs) > 1:
		return [][]*piece{{newPiece(whole, needs[:len(needs)/2])}, {newPiece(whole, needs[len(needs)/2:])}}
	}
	return nil
}

// stageWords are what can make a distributed engine pass rows on to another stage.
var stageWords = regexp.MustCompile(`JOIN|GROUP BY|UNION ALL|WINDOW|row_number\(\)`)

func (p *Plan) fits(s *statement) bool {
	if s.widest > p.Dialect.MaxColumns {
		return false
	}
	sql := s.String()
	return len(sql) <= p.Dialect.MaxBytes && len(stageWords.FindAllStringIndex(sql, -1)) <= p.Dialect.MaxStages
}
