package app

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/noctua-metrics/noctua/internal/rollup"
)

// BuildState is how a rollup or a materialised source stands.
type BuildState string

// The states. A node is blocked when it is not current and something that it needs has failed.
const (
	Current  BuildState = "current"
	Stale    BuildState = "stale"
	Building BuildState = "building"
	Broken   BuildState = "failed"
	Blocked  BuildState = "blocked"
)

// BuildNode is something that is built, or a source that it rests on.
type BuildNode struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Kind string `json:"kind" doc:"file, table, sql or rollup"`
	// Materialize is whole or day, for a source that has a copy.
	Materialize string     `json:"materialize,omitempty"`
	Reads       []string   `json:"reads" doc:"The ids of the nodes that it reads"`
	State       BuildState `json:"state,omitempty" doc:"current, stale, building, failed or blocked; absent for what is not built"`
	BlockedBy   string     `json:"blocked_by,omitempty"`
	Started     *time.Time `json:"started,omitempty" doc:"When the build that is under way began"`
	Finished    *time.Time `json:"finished,omitempty" doc:"When the last build that did something ended"`
	Seconds     float64    `json:"seconds,omitempty" doc:"How long that took"`
	Error       string     `json:"error,omitempty"`
}

// Builds is the graph of what is built, each node after those that it reads.
type Builds struct {
	Nodes []BuildNode `json:"nodes"`
}

type inspected struct {
	graph   rollup.Graph
	current map[*rollup.Node]bool
}

// Builds returns the rollups and materialised sources that the visitor may see, as they stand now.
func (v *View) Builds(ctx context.Context) (Builds, error) {
	builds := Builds{Nodes: []BuildNode{}}
	if !rollup.HasWork(v.Project) {
		return builds, nil
	}
	records, err := v.service.store.Builds(ctx)
	if err != nil {
		return builds, err
	}
	var ends []string // a build changes no file that a result is known to rest on
	for _, b := range records {
		ends = append(ends, fmt.Sprint(b.Finished.Unix(), b.Millis, b.Basis))
	}
	found, err := compute(ctx, v, analysisWork, "builds", ends, func(ctx context.Context, a *App) (inspected, error) {
		found := inspected{rollup.NewGraph(ctx, a.model), map[*rollup.Node]bool{}}
		for _, n := range found.graph {
			if n.IsBuilt() {
				current, err := n.IsCurrent(ctx, a.model)
				if found.current[n] = current; a.model.Engine.IsOwn(ctx, err) { // its build tells of any other
					return found, err
				}
			}
		}
		return found, nil
	})
	if err != nil {
		return builds, err
	}
	failed := map[*rollup.Node]bool{}
	for _, n := range found.Value.graph {
		shown, last := describeNode(n), n.Record(records)
		if n.IsBuilt() && !last.Finished.IsZero() {
			shown.Finished, shown.Seconds = &last.Finished.Time, float64(last.Millis)/1000
		}
		for _, need := range n.Needs() {
			if failed[need] {
				shown.BlockedBy = cmp.Or(shown.BlockedBy, need.Name)
			}
		}
		switch {
		case !n.IsBuilt():
		case rollup.IsBuilding(v.service.store, n, last):
			shown.State, shown.Started = Building, &last.Begun.Time
		case found.Value.current[n]:
			shown.State = Current
		case shown.BlockedBy != "":
			shown.State = Blocked
		case last.Error != "":
			// A fault's hint can suggest any name in the whole project.
			if shown.State, shown.Error, failed[n] = Broken, withheldText, true; v.SeesEverything() {
				shown.Error = last.Error
			}
		default:
			shown.State = Stale
		}
		if shown.State != Blocked {
			shown.BlockedBy = ""
		}
		builds.Nodes = append(builds.Nodes, shown)
	}
	return builds, nil
}

func describeNode(n *rollup.Node) BuildNode {
	id := func(n *rollup.Node) string { return n.Kind + ":" + n.Name }
	shown := BuildNode{ID: id(n), Name: n.Name, Kind: "sql", Reads: []string{}}
	switch how := n.Source.Materialize; {
	case n.Rollup != nil:
		shown.Kind = "rollup"
	case n.Source.File.IsSet():
		shown.Kind = "file"
	case n.Source.Table.IsSet():
		shown.Kind = "table"
	case how != nil && how.ByDay:
		shown.Materialize = "day"
	case how != nil:
		shown.Materialize = "whole"
	}
	for _, read := range n.Reads {
		shown.Reads = append(shown.Reads, id(read))
	}
	return shown
}
