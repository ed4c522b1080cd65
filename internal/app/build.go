package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/rollup"
	"github.com/noctua-metrics/noctua/internal/store"
	"github.com/noctua-metrics/noctua/metrics"
)

// Build is what a build did.
type Build struct {
	Tables []rollup.Built `json:"tables"`
}

// Build brings the named rollups and materialised sources up to date with what they need, or all. With full,
// the named ones are built anew. What was built is returned even with an error for the rest.
func (a *App) Build(ctx context.Context, names []string, full bool) (build *Build, err error) {
	graph := rollup.NewGraph(ctx, a.model).Built()
	var known []string
	for _, n := range graph {
		known = append(known, n.Name)
	}
	for _, name := range names {
		if slices.ContainsFunc(known, func(have string) bool { return strings.EqualFold(have, name) }) {
			continue
		}
		if _, isSource := a.Project().Sources.Get(name); isSource {
			return nil, Errorf(Invalid, "source %q has nothing to build; give it `materialize` if it is `sql`, or name a rollup of it", name)
		}
		return nil, Errorf(NotFound, "unknown rollup %q; %s", name, configs.Suggest(name, "rollups and materialised sources", known))
	}
	isNamed := func(n *rollup.Node) bool {
		return len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, n.Name) })
	}
	err = withStore(ctx, a.Project().Dir, func(s *store.Store) error {
		sweepErr := a.sweep(ctx, s, graph)
		tables, err := a.pipeline(s, func(n *rollup.Node) bool { return full && isNamed(n) }).Run(ctx, graph.Only(isNamed))
		build = &Build{tables}
		return errors.Join(sweepErr, err)
	})
	return build, err
}

// How many nodes build at once. Each of the embedded engine's builds already uses all cores.
const (
	embeddedBuilds  = 2
	warehouseBuilds = 4
)

var buildPauses = []time.Duration{200 * time.Millisecond, 2 * time.Second}

func (a *App) pipeline(s *store.Store, isFull func(*rollup.Node) bool) *rollup.Pipeline {
	p := &rollup.Pipeline{Store: s, Now: a.options.Clock, Parallel: embeddedBuilds, Pauses: buildPauses, Describe: Message}
	if !a.model.Engine.IsEmbedded() {
		p.Parallel = warehouseBuilds
	}
	p.Basis = func(n *rollup.Node) string {
		sources := filesBehind(a.Project(), n.Source)
		for _, other := range n.Behind {
			sources = append(sources, filesBehind(a.Project(), other.Source)...)
		}
		return basisOf(a.Project(), sources, a.options.Clock())
	}
	p.Work = func(ctx context.Context, n *rollup.Node) ([]rollup.Built, error) {
		options := a.options
		options.NoRollups, options.NoCache = false, false // what is built goes by what queries will find
		fresh, err := open(ctx, a.Project(), options)
		if err != nil {
			return nil, err
		}
		defer fresh.Close()
		return n.Build(ctx, fresh.model, isFull(n))
	}
	return p
}

// sweep removes the tables and records of what the project no longer builds.
func (a *App) sweep(ctx context.Context, s *store.Store, graph rollup.Graph) error {
	if err := rollup.Sweep(ctx, a.model); err != nil {
		return err
	}
	builds, err := s.Builds(ctx)
	for _, b := range builds {
		if !slices.ContainsFunc(graph, func(n *rollup.Node) bool { return n.IsBuilt() && n.Is(b.Job) }) {
			err = errors.Join(err, s.ForgetBuild(ctx, b.Job))
		}
	}
	return err
}

var buildTones = map[rollup.Status]grid.Tone{rollup.Failed: grid.Bad, rollup.Blocked: grid.Caution}

// Document lays the build out.
func (b *Build) Document() *grid.Document {
	if len(b.Tables) == 0 {
		return &grid.Document{Lead: []grid.Line{{Text: "There is nothing to build. `noctua build --suggest` proposes rollups."}}}
	}
	g := &grid.Grid{Columns: []grid.Column{
		{Header: "Name", Left: true}, {Header: "Status", Left: true},
		{Header: "Days built"}, {Header: "Were current"}, {Header: "Dropped"}, {Header: "Not built"}, {Header: "Rows"}, {Header: "Took"},
	}}
	for _, t := range b.Tables {
		status := grid.Text(string(t.Status))
		if t.BlockedBy != "" {
			status = grid.Text("blocked by " + t.BlockedBy)
		}
		status.Tone = buildTones[t.Status]
		cells := []grid.Cell{grid.Text(t.Name), status}
		for i, count := range []int64{int64(t.Built), int64(t.Kept), int64(t.Dropped), int64(t.Left), t.Rows} {
			cell := grid.Number(float64(count), grid.Integer)
			if t.Attempts == 0 || i < 4 && t.Kind == metrics.CopyKind && t.Built+t.Kept+t.Left == 1 { // one that is whole has no days
				cell = grid.Text("")
			}
			cells = append(cells, cell)
		}
		took := ""
		if t.Attempts > 0 {
			took = fmt.Sprintf("%.1f s", t.Seconds)
		}
		g.Rows = append(g.Rows, grid.Row{Cells: append(cells, grid.Text(took))})
	}
	return &grid.Document{Grids: []*grid.Grid{g}}
}
