package plan

import (
	"context"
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
	batches := p.batches()
	pending, readings := batches, map[*Experiment]*reading{}
	for attempt := 1; ; attempt++ {
		if err := p.runBatches(ctx, e, pending, readings); err != nil {
			return nil, err
		}
		results, unsteady := p.assemble(slices.Concat(batches...), readings)
		if len(unsteady) == 0 {
			return results, nil
		}
		if attempt == attempts {
			return nil, fmt.Errorf("experiment %q takes several statements, and its tables changed between them in each of %d attempts; run it when they have loaded, or --as-of a day that has", unsteady[0].Name, attempts)
		}
		pending = slices.DeleteFunc(slices.Clone(batches), func(batch []*piece) bool {
			return !slices.ContainsFunc(batch, func(x *piece) bool { return slices.Contains(unsteady, x.whole) })
		})
	}
}

func (p *Plan) runBatches(ctx context.Context, e *engine.Engine, batches [][]*piece, into map[*Experiment]*reading) error {
	var lock sync.Mutex
	var done atomic.Int64
	group, ctx := errgroup.WithContext(ctx) // the engine bounds how many run at once
	for _, batch := range batches {
		group.Go(func() error {
			readings, err := newStatement(p, experimentsOf(batch), false).run(ctx, e)
			if err != nil {
				return err
			}
			lossy := slices.DeleteFunc(experimentsOf(batch), func(x *Experiment) bool { return !readings[x].lostDigits() })
			// The other tracks of their scorecards run again too, so that all are of one state of the tables.
			again := slices.DeleteFunc(experimentsOf(batch), func(x *Experiment) bool {
				return !slices.ContainsFunc(lossy, func(y *Experiment) bool { return x.cohort() == y.cohort() })
			})
			if len(again) > 0 {
				shifted, err := newStatement(p, again, true).run(ctx, e)
				if err != nil {
					return err
				}
				maps.Copy(readings, shifted)
			}
			lock.Lock()
			defer lock.Unlock()
			maps.Copy(into, readings)
			e.Progress("Scoring experiments", done.Add(1), int64(len(batches)))
			return nil
		})
	}
	return group.Wait()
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

// divide halves a batch until it fits: by cohorts, then by experiments, and then by one's columns.
// What cannot be halved is left for the engine to refuse.
func (p *Plan) divide(batch []*piece) [][]*piece {
	if p.fits(newStatement(p, experimentsOf(batch), true)) {
		return [][]*piece{batch}
	}
	var first, second []*piece
	switch cohorts := groupBy(batch, func(x *piece) cohort { return x.cohort() }); {
	case len(cohorts) > 1:
		first, second = slices.Concat(cohorts[:len(cohorts)/2]...), slices.Concat(cohorts[len(cohorts)/2:]...)
	case len(batch) > 1:
		first, second = batch[:len(batch)/2], batch[len(batch)/2:]
	case len(batch[0].needs) > 1:
		whole, needs := batch[0].whole, batch[0].needs
		first, second = []*piece{newPiece(whole, needs[:len(needs)/2])}, []*piece{newPiece(whole, needs[len(needs)/2:])}
	default:
		return [][]*piece{batch}
	}
	return append(p.divide(first), p.divide(second)...)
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
