package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/catalog/ingest"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// Imported is what some imports did.
type Imported struct {
	Imports []*ingest.Result `json:"imports"`
}

// Document lays it out.
func (i Imported) Document() *grid.Document {
	table := &grid.Grid{Columns: []grid.Column{{Header: "Origin", Left: true}, {Header: "Added"}, {Header: "Changed"}, {Header: "Removed"}, {Header: "Unchanged"}, {Header: "Links"}, {Header: "Reads"}}}
	d := &grid.Document{Grids: []*grid.Grid{table}, Data: table}
	for _, r := range i.Imports {
		cells := []string{r.Origin}
		for _, count := range []int{r.Added, r.Changed, r.Removed, r.Unchanged, r.Edges, r.Reads} {
			cells = append(cells, fmt.Sprint(count))
		}
		var found []string
		for _, noun := range slices.Sorted(maps.Keys(r.Found)) {
			found = append(found, fmt.Sprint(noun, ": ", grid.Integer.Apply(float64(r.Found[noun]))))
		}
		if table.Rows, d.Notes = append(table.Rows, grid.TextRow(cells...)), append(d.Notes, r.Notes...); found != nil {
			d.Lead = append(d.Lead, grid.Line{Text: r.Origin + " has " + strings.Join(found, ", ")})
		}
	}
	return d
}

func (a *App) filling(ctx context.Context, work func(*filler) error) error {
	return withFiller(ctx, a.Project(), a.options, work)
}

// Import reads another tool's files into the catalog, whole or not at all.
func (a *App) Import(ctx context.Context, request ingest.Request) (imported Imported, err error) {
	if request.Path, err = filepath.Abs(request.Path); err != nil {
		return imported, err
	}
	for _, i := range a.Project().Imports.All() {
		if request.Name == "" && i.Kind == request.Kind && i.Path == request.Path { // or else it would be there twice
			request.Name = i.Name
		}
	}
	err = a.filling(ctx, func(f *filler) error {
		if err := f.fillDefinitions(ctx); err != nil { // which the files may name
			return err
		}
		result, err := f.importer().Import(ctx, request)
		if err == nil {
			imported.Imports = []*ingest.Result{result}
		}
		return err
	})
	return imported, err
}

// ImportAll brings the whole catalog up to date now, whatever is due.
func (a *App) ImportAll(ctx context.Context, force bool) (imported Imported, err error) {
	err = a.filling(ctx, func(f *filler) error {
		f.isEager, f.isForced = true, force
		err := f.fillAll(ctx)
		imported.Imports = f.results
		return err
	})
	return imported, err
}

// Origins is where the catalog has been filled from.
type Origins struct {
	Origins []OriginState `json:"origins"`
}

// OriginState is an origin, and why its last attempt failed, if it did.
type OriginState struct {
	catalog.Origin
	Error string `json:"error,omitempty"`
}

// Document lays it out.
func (o Origins) Document() *grid.Document {
	table := &grid.Grid{Columns: []grid.Column{{Header: "Origin", Left: true}, {Header: "Entries"}, {Header: "Last read (UTC)", Left: true}}}
	d := &grid.Document{Grids: []*grid.Grid{table}, Data: table}
	for _, origin := range o.Origins {
		at := "never"
		if !origin.At.IsZero() {
			at = origin.At.UTC().Format(time.DateTime)
		}
		if table.Rows = append(table.Rows, grid.TextRow(origin.Name, fmt.Sprint(origin.Nodes), at)); origin.Error != "" {
			d.Notes = append(d.Notes, origin.Name+" failed: "+origin.Error)
		}
	}
	return d
}

// Origins lists where the catalog has been filled from.
func (a *App) Origins(ctx context.Context) (Origins, error) {
	listed := Origins{[]OriginState{}}
	err := a.filling(ctx, func(f *filler) error {
		origins, err := f.catalog.Origins(ctx)
		origins = slices.DeleteFunc(origins, func(o catalog.Origin) bool {
			return o.Nodes == 0 && o.Name != catalog.ProjectOrigin && !f.imports(o.Name)
		})
		for _, i := range f.project.Imports.All() {
			if name := ingest.Origin(i.Kind, i.Name); !slices.ContainsFunc(origins, func(o catalog.Origin) bool { return o.Name == name }) {
				origins = append(origins, catalog.Origin{Name: name})
			}
		}
		for _, origin := range origins {
			var last fill
			err = errors.Join(err, f.store.RecallFill(ctx, keptPrefix+origin.Name, &last))
			listed.Origins = append(listed.Origins, OriginState{origin, last.Fault})
		}
		return err
	})
	return listed, err
}

// imports reports whether an origin is one of the project's own imports.
func (f *filler) imports(origin string) bool {
	return slices.ContainsFunc(f.project.Imports.All(), func(i *configs.Import) bool { return ingest.Origin(i.Kind, i.Name) == origin })
}

// ForgetOrigin takes all that an import or a push has said out of the catalog. People's edits stay.
func (a *App) ForgetOrigin(ctx context.Context, name string) (imported Imported, err error) {
	err = a.filling(ctx, func(f *filler) error {
		origins, err := f.catalog.Origins(ctx)
		var names []string
		for _, origin := range origins {
			names = append(names, origin.Name)
		}
		var last fill
		switch err = errors.Join(err, f.store.RecallFill(ctx, keptPrefix+name, &last)); {
		case err != nil:
			return err
		case name == catalog.ProjectOrigin || name == catalog.OwnersOrigin || !last.At.IsZero():
			return Errorf(Conflict, "%s comes from the project; remove it from %s instead", name, configs.FileName)
		case !slices.Contains(names, name):
			return unknown("origin", name, names)
		}
		err = f.replace(ctx, catalog.Snapshot{Origin: name}, true)
		imported.Imports = f.results
		return err
	})
	return imported, err
}

// freshen does what a search should not go without. What fails is logged, and the catalog answers as it is.
func (f *filler) freshen(ctx context.Context) error {
	f.isQuick = true
	if err := f.fillDefinitions(ctx); err != nil {
		return err
	}
	for _, fault := range Faults(f.fillAll(ctx)) {
		f.options.Log.Warn(fault)
	}
	return ctx.Err()
}
