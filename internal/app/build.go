package app

import (
	"context"
	"errors"
	"fmt"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/rollup"
)

// Build is what a build did.
type Build struct {
	Tables []rollup.Built `json:"tables"`
}

// Build brings the named rollups up to date, or all, or with full builds them anew. What was built is
// returned even with an error for the rest.
func (a *App) Build(ctx context.Context, names []string, full bool) (*Build, error) {
	defined := &a.model.Project.Rollups
	chosen := *defined
	if len(names) > 0 {
		chosen = configs.Set[*configs.Rollup]{}
	}
	for _, name := range names {
		definition, ok := defined.Get(name)
		if !ok {
			return nil, unknown("rollup", name, defined.Names())
		}
		chosen.Add(definition)
	}
	build := &Build{Tables: []rollup.Built{}}
	faults := []error{rollup.Sweep(ctx, a.model)}
	for _, definition := range chosen.All() {
		tables, err := whileChanging(ctx, a, func(a *App) ([]rollup.Built, error) { return rollup.Build(ctx, a.model, definition, full) })
		build.Tables, faults = append(build.Tables, tables...), append(faults, err)
	}
	return build, errors.Join(faults...)
}

// whileChanging does work again on the data as they are now, for as long as they change under it, within reason.
func whileChanging[T any](ctx context.Context, a *App, work func(*App) (T, error)) (T, error) {
	const attempts = 3
	result, err := work(a)
	for attempt := 1; attempt < attempts && errors.Is(err, engine.ErrChanged); attempt++ {
		fresh, openErr := open(ctx, a.model.Project, a.options)
		if openErr != nil {
			return result, openErr
		}
		result, err = work(fresh)
		fresh.Close()
	}
	return result, err
}

// Document lays the build out.
func (b *Build) Document() *grid.Document {
	if len(b.Tables) == 0 {
		return &grid.Document{Lead: []grid.Line{{Text: "There is nothing to build. `noctua build --suggest` proposes rollups."}}}
	}
	g := &grid.Grid{Columns: []grid.Column{
		{Header: "Name", Left: true}, {Header: "Days built"}, {Header: "Were current"}, {Header: "Dropped"}, {Header: "Not built"}, {Header: "Rows"}, {Header: "Took"},
	}}
	for _, t := range b.Tables {
		cells := []grid.Cell{grid.Text(t.Name)}
		for _, count := range []int64{int64(t.Built), int64(t.Kept), int64(t.Dropped), int64(t.Left), t.Rows} {
			cells = append(cells, grid.Number(float64(count), grid.Integer))
		}
		g.Rows = append(g.Rows, grid.Row{Cells: append(cells, grid.Text(fmt.Sprintf("%.1f s", t.Seconds)))})
	}
	return &grid.Document{Grids: []*grid.Grid{g}}
}
