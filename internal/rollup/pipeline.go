package rollup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/store"
)

// Status is what a build did with a node.
type Status string

// The statuses. A node is skipped when it is current, and busy when another process is building it.
const (
	Made    Status = "built"
	Skipped Status = "skipped"
	Failed  Status = "failed"
	Blocked Status = "blocked"
	Busy    Status = "busy"
)

// Pipeline builds a graph's nodes, each once those that it needs have been.
type Pipeline struct {
	Store *store.Store
	Now   func() time.Time
	// Work makes one attempt at a node, on the data as they are then.
	Work     func(context.Context, *Node) ([]Built, error)
	Parallel int
	// Pauses are those between attempts, at a fault that may pass.
	Pauses []time.Duration
	// Basis returns a hash of a node's definitions and files, and Describe words an error.
	Basis    func(*Node) string
	Describe func(error) string
	// Rests, if set, reports whether a node's latest build is to stand for a new one.
	Rests func(last store.Build, basis string) bool
	// Patience, if set, is how long into another's build of a node its end is still waited for.
	Patience time.Duration
}

type progress struct {
	done   chan struct{}
	tables []Built
	status Status
	// cause is the node that failed or is busy: this one, or one that it needs.
	cause *Node
	err   error
}

// Run returns a row for each table in the graph's order, and the faults. A failure stops only what needs it.
func (p *Pipeline) Run(ctx context.Context, g Graph) ([]Built, error) {
	all, slots := map[*Node]*progress{}, make(chan struct{}, p.Parallel)
	for _, n := range g {
		all[n] = &progress{done: make(chan struct{}), cause: n}
	}
	var running sync.WaitGroup
	for _, n := range g {
		running.Go(func() {
			own := all[n]
			defer close(own.done)
			for _, need := range n.Needs() {
				if <-all[need].done; all[need].status != Made && all[need].status != Skipped {
					own.status, own.cause = Blocked, all[need].cause
					return
				}
			}
			p.advance(ctx, n, own, slots)
		})
	}
	running.Wait()
	rows, faults := []Built{}, []error{}
	for _, n := range g {
		own := all[n]
		if faults = append(faults, own.err); own.tables == nil {
			own.tables = []Built{{Name: n.Name, Kind: n.Kind}}
		}
		for _, table := range own.tables {
			if table.Status = own.status; own.status == Blocked {
				table.BlockedBy = own.cause.Name
			} else if own.err != nil {
				table.Error = p.Describe(own.err)
			}
			rows = append(rows, table)
		}
	}
	return rows, cmp.Or(ctx.Err(), errors.Join(faults...))
}

func leaseName(n *Node) string { return "build " + n.Kind + " " + n.Name }

// IsBuilding reports whether any process is at work on a node.
func IsBuilding(s *store.Store, n *Node, last store.Build) bool {
	if last.Begun.IsZero() {
		return false
	}
	release, err := s.TryLease(leaseName(n))
	if release != nil { // its builder died
		release()
	}
	return release == nil && err == nil
}

func (p *Pipeline) last(ctx context.Context, n *Node) (store.Build, error) {
	builds, err := p.Store.Builds(ctx)
	return n.Record(builds), err
}

// lease returns nil if another's build of the node goes on for too long.
func (p *Pipeline) lease(ctx context.Context, n *Node) (func(), error) {
	release, err := p.Store.TryLease(leaseName(n))
	if release != nil || err != nil {
		return release, err
	}
	waiting := ctx
	if left := p.Patience; left > 0 {
		if last, _ := p.last(ctx, n); !last.Begun.IsZero() { // with none it has only begun
			left -= p.Now().Sub(last.Begun.Time)
		}
		var cancel context.CancelFunc
		waiting, cancel = context.WithTimeout(ctx, left)
		defer cancel()
	}
	if release, err = p.Store.WaitForLease(waiting, leaseName(n)); err == nil {
		return release, nil
	}
	if release(); waiting.Err() != nil {
		err = ctx.Err()
	}
	return nil, err
}

func (p *Pipeline) advance(ctx context.Context, n *Node, own *progress, slots chan struct{}) {
	own.status = Failed
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-ctx.Done():
		return
	}
	release, err := p.lease(ctx, n)
	if own.err = err; release == nil {
		if err == nil {
			own.status = Busy
		}
		return
	}
	defer release()
	last, err := p.last(ctx, n)
	basis := p.Basis(n)
	if err == nil && p.Rests != nil && last.Begun.IsZero() && p.Rests(last, basis) {
		if last.Error == "" {
			own.status = Skipped
		}
		return
	}
	if last.Begun.Time = p.Now(); err == nil {
		err = p.Store.SaveBuild(ctx, last)
	}
	if own.err = err; err != nil {
		return
	}
	began := time.Now()
	own.tables, own.err = p.attempts(ctx, n)
	if ctx.Err() != nil { // it is no failure, and the next build takes it up
		return
	}
	switch {
	case own.err != nil:
		last.Error, last.Failures = p.Describe(own.err), last.Failures+1
	case slices.ContainsFunc(own.tables, func(t Built) bool { return t.Built+t.Dropped > 0 }):
		own.status = Made
	default:
		own.status = Skipped
	}
	if own.status != Skipped || last.Error != "" {
		last.Finished.Time, last.Millis = p.Now(), time.Since(began).Milliseconds()
	}
	if last.Begun, last.Basis = (store.Moment{}), basis; own.err == nil {
		last.Error, last.Failures = "", 0
	}
	own.err = errors.Join(own.err, p.Store.SaveBuild(ctx, last))
}

// attempts counts as built what an earlier attempt built.
func (p *Pipeline) attempts(ctx context.Context, n *Node) ([]Built, error) {
	earlier := map[string]Built{}
	for attempt := 0; ; attempt++ {
		tables, err := p.shielded(ctx, n)
		for i := range tables {
			t, before := &tables[i], earlier[tables[i].Name]
			again := min(before.Built, t.Kept)
			t.Built, t.Kept, t.Dropped, t.Seconds, t.Attempts = t.Built+again, t.Kept-again, t.Dropped+before.Dropped, t.Seconds+before.Seconds, attempt+1
			earlier[t.Name] = *t
		}
		if err == nil || attempt == len(p.Pauses) || !mayPass(err) {
			return tables, err
		}
		select {
		case <-time.After(p.Pauses[attempt]):
		case <-ctx.Done():
			return tables, err
		}
	}
}

func (p *Pipeline) shielded(ctx context.Context, n *Node) (tables []Built, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error in building %s: %v", n.Name, fault)
		}
	}()
	return p.Work(ctx, n)
}

// mayPass reports whether another attempt could do better. A wrong definition or value stays wrong, but a
// source that cannot be read may be half written.
func mayPass(err error) bool {
	fault, isFault := errors.AsType[*engine.Fault](err)
	return errors.Is(err, engine.ErrChanged) || !errors.As(err, new(*configs.Problem)) && (!isFault || fault.Column == "")
}
