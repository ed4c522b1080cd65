package app

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// Searched is a page of a search's results.
type Searched struct {
	*catalog.Found

	zone *time.Location
}

// Search finds things in the catalog, for whoever can read the project's files.
func (a *App) Search(ctx context.Context, query catalog.Query) (Searched, error) {
	searched := Searched{zone: a.model.Project.Timezone}
	err := a.withCatalog(ctx, func(c *catalog.Catalog) error {
		g, err := c.For(ctx, catalog.Access{})
		if err == nil {
			searched.Found, err = g.Search(ctx, query)
		}
		return err
	})
	return searched, err
}

// Document lays the results out.
func (s Searched) Document() *grid.Document {
	shown, flat := &grid.Grid{}, &grid.Grid{}
	for _, header := range []string{"name", "kind", "in", "status", "owner", "readers", "updated", "description"} {
		shown.Columns = append(shown.Columns, grid.Column{Header: header, Left: header != "readers"})
	}
	flat.Columns = append([]grid.Column{{Header: "id", Left: true}}, shown.Columns...)
	for _, r := range s.Results {
		cells := s.cells(r)
		shown.Rows, flat.Rows = append(shown.Rows, grid.Row{Cells: cells}), append(flat.Rows, grid.Row{Cells: append([]grid.Cell{grid.Text(string(r.ID))}, cells...)})
	}
	d := &grid.Document{Data: flat}
	if s.Corrected != "" {
		d.Lead = append(d.Lead, grid.Line{Text: "Nothing matches as typed. These are the results for: " + s.Corrected, Tone: grid.Caution})
	}
	if len(s.Results) == 0 {
		d.Lead = append(d.Lead, grid.Line{Text: "Nothing matches. Try fewer words, or a wildcard such as book*."})
		return d
	}
	var counts []string
	for _, kind := range catalog.Kinds {
		if count := s.Counts[kind]; count > 0 {
			counts = append(counts, strings.Replace(grid.Plural(count, string(kind)), "persons", "people", 1))
		}
	}
	caption := "Found " + strings.Join(counts, ", ") + "."
	if len(s.Results) < s.Total {
		caption += fmt.Sprintf(" These are the first %d; --limit shows more.", len(s.Results))
	}
	shown.Captions, d.Grids = []string{caption}, []*grid.Grid{shown}
	return d
}

func (s Searched) cells(r catalog.Result) []grid.Cell {
	var owners []string
	for _, owner := range r.Owners {
		if owner.Left {
			owner.Name += " (left)"
		}
		owners = append(owners, owner.Name)
	}
	status, updated, about := grid.Text(string(r.Status)), grid.Text(""), r.Excerpt
	switch {
	case r.Left:
		status = grid.Text("left").Toned(grid.Caution)
	case r.Status == catalog.Deprecated:
		status = status.Toned(grid.Caution)
	case r.Status == catalog.Certified:
		status = status.Toned(grid.Good)
	}
	if !r.Updated.IsZero() {
		updated = grid.Date(calendar.DateOf(r.Updated, s.zone))
	}
	if len(r.Columns) > 0 {
		about = strings.TrimSpace("Has " + strings.Join(r.Columns, ", ") + ". " + about)
	}
	return []grid.Cell{
		grid.Text(r.Name), grid.Text(string(r.Kind)), grid.Text(strings.TrimSpace(r.Platform + " " + r.Place)), status,
		grid.Text(strings.Join(owners, ", ")), grid.Number(float64(r.Readers), grid.Integer), updated, grid.Text(about),
	}
}
