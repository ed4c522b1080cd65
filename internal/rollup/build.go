// Package rollup builds rollups and materialised sources in order, and proposes rollups. Package metrics says what they hold, and reads them.
package rollup

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/engine/ledger"
	"github.com/noctua-metrics/noctua/metrics"
)

// Built is what building one table did.
type Built struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	// A Pipeline sets these.
	Status    Status `json:"status"`
	BlockedBy string `json:"blocked_by,omitempty"`
	Error     string `json:"error,omitempty"`
	Attempts  int    `json:"attempts"`
	// These count days, with the rows that have no time as one.
	Built   int `json:"built_days"`
	Kept    int `json:"current_days"`
	Dropped int `json:"dropped_days"`
	Left    int `json:"unbuilt_days"`
	// Rows is how many it has now.
	Rows    int64   `json:"rows"`
	Seconds float64 `json:"seconds"`
}

// runJob runs a job on the ledger, and sums it up.
func runJob(ctx context.Context, l *ledger.Ledger, job ledger.Job) (Built, ledger.Outcome, error) {
	began := time.Now()
	outcome, err := l.Update(ctx, job)
	built := Built{
		Name: job.Node.Name, Kind: job.Node.Kind, Built: outcome.Built, Kept: outcome.Kept, Dropped: outcome.Dropped,
		Left: len(job.Days) - outcome.Built - outcome.Kept, Seconds: time.Since(began).Seconds(),
	}
	if outcome.State != nil {
		built.Rows = outcome.State.Rows()
	}
	return built, outcome, err
}

// buildRollup brings a rollup up to date with the data as the model has them, or with full builds it anew. It
// fails with engine.ErrChanged where that calls for a new model.
func buildRollup(ctx context.Context, m *metrics.Model, rollup *configs.Rollup, full bool) ([]Built, error) {
	l, err := ledgerFor(m, rollup.Source, "a rollup")
	if err != nil {
		return nil, err
	}
	plans, err := m.PlanRollup(ctx, rollup)
	faults := []error{err}
	var all []Built
	for _, plan := range plans {
		built, err := buildTable(ctx, l, plan, full)
		if faults = append(append(faults, err), plan.Faults...); built.Name != "" {
			all = append(all, built)
		}
	}
	for _, daily := range []bool{false, true} {
		// A table that no metric needs any longer is left with no days.
		node := metrics.RollupNode(rollup, daily)
		if err != nil || slices.ContainsFunc(plans, func(p *metrics.RollupPlan) bool { return p.Node == node }) {
			continue
		}
		if state, err := l.Read(ctx, node); err == nil && len(state.Parts)+len(state.Retired) > 0 {
			_, err = l.Update(ctx, ledger.Job{Node: node})
			faults = append(faults, err)
		}
	}
	return all, errors.Join(faults...)
}

func buildTable(ctx context.Context, l *ledger.Ledger, plan *metrics.RollupPlan, full bool) (Built, error) {
	began := time.Now()
	attempt := func(full bool) (built Built, outcome ledger.Outcome, err error) {
		state := &ledger.State{}
		if !full {
			state, err = l.Read(ctx, plan.Node)
		}
		var job ledger.Job
		if err == nil {
			job, err = plan.Job(state)
		}
		if job.Full = full; err != nil {
			return built, outcome, err
		}
		return runJob(ctx, l, job)
	}
	built, outcome, err := attempt(full)
	hasBadDays := func() bool { return len(outcome.Failed) > 0 && !errors.Is(err, engine.ErrChanged) }
	for hasBadDays() && plan.Narrow(outcome.Failed) {
		built, outcome, err = attempt(full)
	}
	switch {
	case err == nil:
		_ = plan.Prime() // the query that meets its fault reports it
	case hasBadDays() && plan.Spare(outcome.Failed):
		if second, _, _ := attempt(false); second.Name != "" { // the first fault is the one to mend
			built.Built, built.Left, built.Rows = built.Built+second.Built, second.Left, second.Rows
		}
	}
	built.Seconds = time.Since(began).Seconds()
	return built, err
}

// checkRollup fails if a rollup could not be built as it is defined. The faults of metrics are not its own.
func checkRollup(ctx context.Context, m *metrics.Model, rollup *configs.Rollup) error {
	_, err := ledgerFor(m, rollup.Source, "a rollup")
	plans, planErr := m.PlanRollup(ctx, rollup)
	faults := []error{err, planErr}
	for _, plan := range plans {
		faults = append(faults, plan.Check())
	}
	return errors.Join(faults...)
}

func ledgerFor(m *metrics.Model, at configs.Text, what string) (*ledger.Ledger, error) {
	l, err := m.Ledger()
	if errors.Is(err, ledger.ErrNoScratch) {
		err = at.Problem(-1, "on a warehouse, "+what+" needs a schema to be built in", "name one with `scratch` in "+configs.FileName)
	}
	return l, err
}

// Sweep removes the tables of rollups and copies that the project no longer has.
func Sweep(ctx context.Context, m *metrics.Model) error {
	l, err := m.Ledger()
	if errors.Is(err, ledger.ErrNoScratch) {
		return nil
	} else if err != nil {
		return err
	}
	var keep []ledger.Node
	for _, rollup := range m.Project.Whole().Rollups.All() {
		keep = append(keep, metrics.RollupNode(rollup, false), metrics.RollupNode(rollup, true))
	}
	for _, source := range m.Project.Whole().Sources.All() {
		if source.Materialize != nil {
			keep = append(keep, metrics.CopyNode(source))
		}
	}
	return errors.Join(l.Sweep(ctx, metrics.RollupKind, keep), l.Sweep(ctx, metrics.CopyKind, keep))
}
