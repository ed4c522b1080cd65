package rollup

import (
	"context"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/store"
	"github.com/noctua-metrics/noctua/metrics"
)

// Node is a rollup or a source.
type Node struct {
	store.Job
	// Source is a rollup's source, or else the node's own.
	Source *configs.Source
	Rollup *configs.Rollup
	// Reads are the nodes that it names, and Behind all that it rests on.
	Reads, Behind []*Node
}

// IsBuilt reports whether the node has a table of its own.
func (n *Node) IsBuilt() bool { return n.Rollup != nil || n.Source.Materialize != nil }

// Needs returns what must be built first. SQL that reads itself needs nothing, and so gets to say what is wrong.
func (n *Node) Needs() []*Node {
	if slices.Contains(n.Behind, n) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.Behind), func(other *Node) bool { return !other.IsBuilt() })
}

// Record finds the node's among the latest builds.
func (n *Node) Record(builds []*store.Build) store.Build {
	for _, b := range builds {
		if n.Is(b.Job) {
			return *b
		}
	}
	return store.Build{Job: n.Job}
}

// Is reports whether a name is the node's.
func (n *Node) Is(name store.Job) bool {
	return name.Kind == n.Kind && strings.EqualFold(name.Name, n.Name)
}

// Graph is nodes, each after those that it rests on.
type Graph []*Node

// HasWork reports whether a project has anything to build.
func HasWork(p *configs.Project) bool {
	return len(p.Rollups.All()) > 0 || slices.ContainsFunc(p.Sources.All(), func(s *configs.Source) bool { return s.Materialize != nil })
}

// NewGraph returns all that is built, with the sources that it rests on.
func NewGraph(ctx context.Context, m *metrics.Model) Graph {
	var g Graph
	nodes := map[*configs.Source]*Node{}
	var add func(...*configs.Source) []*Node
	add = func(sources ...*configs.Source) (added []*Node) {
		for _, source := range sources {
			if nodes[source] == nil {
				n := &Node{Job: store.Job{Kind: metrics.CopyKind, Name: source.Name}, Source: source}
				nodes[source] = n
				n.Reads = add(m.Inputs(ctx, source)...)
				n.Behind = add(m.Behind(ctx, source)...)
				g = append(g, n)
			}
			added = append(added, nodes[source])
		}
		return added
	}
	for _, source := range m.Project.Sources.All() {
		if source.Materialize != nil {
			add(source)
		}
	}
	for _, rollup := range m.Project.Rollups.All() {
		source, ok := m.Project.Sources.Get(rollup.Source.Value)
		if !ok {
			continue // loading has said so
		}
		n := &Node{Job: store.Job{Kind: metrics.RollupKind, Name: rollup.Name}, Source: source, Rollup: rollup}
		n.Behind = add(m.Lineage(ctx).AddRollup(rollup).Sources...)
		n.Reads = slices.DeleteFunc(slices.Clone(n.Behind), func(read *Node) bool {
			return read.Source != source && slices.ContainsFunc(n.Behind, func(other *Node) bool { return slices.Contains(other.Reads, read) })
		})
		g = append(g, n)
	}
	return g
}

// Built returns the nodes that have tables of their own.
func (g Graph) Built() Graph { return g.Only(func(*Node) bool { return true }) }

// Only returns the built nodes that are wanted, with those that they need.
func (g Graph) Only(wanted func(*Node) bool) Graph {
	chosen := map[*Node]bool{}
	for _, n := range g {
		if n.IsBuilt() && wanted(n) {
			for _, need := range append(n.Needs(), n) {
				chosen[need] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(g), func(n *Node) bool { return !chosen[n] })
}

// Build brings the node up to date with the data as the model has them, or with full builds it anew. The
// model must be newer than the builds of what the node needs.
func (n *Node) Build(ctx context.Context, m *metrics.Model, full bool) ([]Built, error) {
	if n.Rollup != nil {
		return buildRollup(ctx, m, n.Rollup, full)
	}
	l, err := ledgerFor(m, n.Source.SQL, "a materialised source")
	if err != nil {
		return nil, err
	}
	plan, err := m.PlanCopy(ctx, n.Source)
	if err != nil {
		return nil, err
	}
	job, err := plan.Job()
	if job.Full = full; err != nil {
		return nil, err
	}
	built, _, err := runJob(ctx, l, job)
	return []Built{built}, err
}

// Check fails if the node could not be built as it is defined.
func (n *Node) Check(ctx context.Context, m *metrics.Model) error {
	if n.Rollup != nil {
		return checkRollup(ctx, m, n.Rollup)
	}
	_, err := ledgerFor(m, n.Source.SQL, "a materialised source")
	if err == nil {
		_, err = m.PlanCopy(ctx, n.Source)
	}
	return err
}

// IsCurrent reports whether a build would find nothing to do.
func (n *Node) IsCurrent(ctx context.Context, m *metrics.Model) (bool, error) {
	if n.Rollup == nil {
		plan, err := m.PlanCopy(ctx, n.Source)
		return err == nil && plan.IsCurrent(), err
	}
	l, err := m.Ledger()
	if err != nil {
		return false, err
	}
	plans, err := m.PlanRollup(ctx, n.Rollup)
	for _, plan := range plans {
		state, err := l.Read(ctx, plan.Node)
		if err != nil {
			return false, err
		}
		job, err := plan.Job(state)
		if err != nil || len(plan.Faults) > 0 || len(job.Stale(state)) > 0 || len(state.Days()) > len(job.Days) {
			return false, err
		}
	}
	return err == nil, err
}
