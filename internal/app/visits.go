package app

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/catalog/survey"
	"github.com/noctua-metrics/noctua/internal/store"
)

// userVariable names the environment variable that says who is at the command line.
const userVariable = "NOCTUA_USER"

// person returns who a visitor is in the catalog. With no sign-in, all are the machine's own user.
func (v Visitor) person() catalog.ID { return catalog.PersonID(cmp.Or(v.Name, "local")) }

// noteVisit logs that somebody has had results of some definitions. No answer is worth failing for that.
func noteVisit(ctx context.Context, project *configs.Project, options Options, at time.Time, person catalog.ID, nodes ...catalog.ID) {
	visit := store.Visit{At: at.Unix(), Person: string(person)}
	for _, id := range nodes {
		visit.Nodes = append(visit.Nodes, string(id))
	}
	if isDue, _ := store.Visits.Add(filepath.Join(project.Dir, StateDir), visit); isDue {
		_ = withFiller(ctx, project.Whole(), options, func(f *filler) error {
			if err := f.fillDefinitions(ctx); err != nil {
				return err
			}
			return f.fileVisits(ctx)
		})
	}
}

// noteVisit is for the command line. A view notes its own visitor's, since one computation serves many.
func (a *App) noteVisit(ctx context.Context, err error, nodes ...catalog.ID) {
	if a.isOwnReader && err == nil {
		noteVisit(ctx, a.Project(), a.options, a.model.Now, Visitor{Name: os.Getenv(userVariable)}.person(), nodes...)
	}
}

// visited notes a result that the visitor is about to get.
func visited[T any](ctx context.Context, v *View, nodes ...catalog.ID) func(Computed[T], error) (Computed[T], error) {
	return func(result Computed[T], err error) (Computed[T], error) {
		if err == nil {
			noteVisit(ctx, v.Project, v.service.options, v.Now, v.Visitor.person(), nodes...)
		}
		return result, err
	}
}

// queried returns the nodes that a query names.
func queried(metrics, by []configs.Text) (nodes []catalog.ID) {
	for _, name := range metrics {
		nodes = append(nodes, catalog.NewID(catalog.Metric, name.Value))
	}
	for _, name := range by {
		nodes = append(nodes, survey.DimensionID(name.Value))
	}
	return nodes
}

// visitTime is how long a person's looks at one thing count as one read, since a page asks in several parts.
const visitTime = time.Minute

// recentVisits remembers the reads that have just been counted.
type recentVisits map[[2]catalog.ID]time.Time

// fileVisits hands the logged visits to the catalog. Whoever reads a result reads all that it rests on, back to the tables.
func (f *filler) fileVisits(ctx context.Context) error {
	release, err := f.store.TryLease("catalog visits")
	if release == nil {
		return err
	}
	defer release()
	visits, err := store.Visits.Take(filepath.Join(f.project.Dir, StateDir))
	if visits == nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // they are nowhere else now
	graph, err := f.catalog.For(ctx, catalog.Access{})
	if err != nil {
		return err
	}
	if f.recent == nil {
		f.recent = recentVisits{}
	}
	var reads []catalog.Read
	behind := map[catalog.ID][]catalog.ID{}
	for _, visit := range visits {
		at, person := time.Unix(visit.At, 0), catalog.ID(visit.Person)
		for _, named := range visit.Nodes {
			for _, id := range restsOn(graph, catalog.ID(named), behind) {
				if key := [2]catalog.ID{id, person}; at.Sub(f.recent[key]).Abs() >= visitTime {
					f.recent[key], reads = at, append(reads, catalog.Read{Node: id, Person: person, At: at})
				}
			}
		}
	}
	for key, at := range f.recent {
		if f.options.Clock().Sub(at) > visitTime {
			delete(f.recent, key)
		}
	}
	return f.catalog.RecordReads(ctx, reads...)
}

func restsOn(graph *catalog.Graph, id catalog.ID, known map[catalog.ID][]catalog.ID) []catalog.ID {
	if all, ok := known[id]; ok || !graph.Has(id) {
		return all
	}
	known[id] = []catalog.ID{id}
	if id.Kind() == catalog.Table {
		return known[id]
	}
	var inputs []catalog.ID
	for _, edge := range graph.Edges(id) {
		if edge.From == id && edge.Relation == catalog.DerivedFrom {
			inputs = append(inputs, edge.To)
		}
	}
	if id.Kind() == catalog.Dimension && len(inputs) > 1 { // only the metric's own source was read
		return known[id]
	}
	all := []catalog.ID{id}
	for _, input := range inputs {
		all = append(all, restsOn(graph, input, known)...)
	}
	known[id] = slices.Compact(slices.Sorted(slices.Values(all)))
	return known[id]
}
