//go:build integration

package survey

import (
	"errors"
	"slices"
	"testing"

	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/internal/testservers"
)

func TestWarehouse(t *testing.T) {
	fixture.EachWarehouse(t, func(t *testing.T, w fixture.Warehouse) {
		model := w.Model(t, shop)
		checkProfile(t, model)
		source, _ := model.Project.Sources.Get("orders")
		orders, home := tableOf(model.Project, source).ID, Home(model.Project)
		view, _ := home.Table(w.Schema + `."Big one"`)
		err := testservers.Exec(t.Context(), w.URL, `CREATE VIEW `+w.Schema+`."Big one" AS SELECT amount FROM `+source.Table.Value+` WHERE amount > 50`,
			"COMMENT ON COLUMN "+source.Table.Value+".amount IS 'In euros'")
		const comment = `It's a \ "comment"; -- with` + "\nlines"
		for _, id := range []catalog.ID{orders, view} {
			if err == nil {
				err = WriteComment(t.Context(), model.Engine, id, comment)
			}
		}
		if err != nil {
			t.Fatal(err)
		}
		// On Trino the table can be in another catalog than the view.
		model.Project.Catalog.Schemas, model.Project.Catalog.Profile = []string{home.Database + "." + w.Schema, orders.Parts()[0] + "." + w.Schema}, []string{"test_*"}
		databases, err := Databases(t.Context(), model)
		nodes := map[catalog.ID]catalog.Node{}
		var edges []catalog.Edge
		for _, database := range databases {
			listed, fault := Database(t.Context(), model, database)
			edges, err = append(edges, listed.Edges...), errors.Join(err, fault)
			for _, node := range listed.Nodes {
				nodes[node.ID] = node
			}
		}
		if err != nil || nodes[orders].Columns == nil || nodes[view].Rows == nil {
			t.Fatalf("listed %v: %v", nodes, err)
		}
		expect(t, []any{nodes[orders].Description, nodes[view].Description}, "["+comment+" "+comment+"]")
		expect(t, []any{nodes[orders].Columns[2].Name, nodes[orders].Columns[2].Description, *nodes[view].Rows}, "[amount In euros 49]")
		expect(t, slices.Contains(edges, catalog.Edge{From: view, Relation: catalog.DerivedFrom, To: orders}), "true")
	})
}
