//go:build integration

package web

import (
	"fmt"
	"testing"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/internal/testservers"
)

func TestADescriptionBecomesACommentOnlyWhereAsked(t *testing.T) {
	w := fixture.NewWarehouse(testservers.URL(t, testservers.Postgres), "")
	table := w.Schema + ".orders"
	db := must(testservers.Connect(w.URL))(t)
	defer db.Close() //nolint:errcheck // the test has ended
	must(db.ExecContext(t.Context(), fmt.Sprintf("CREATE SCHEMA %s; CREATE TABLE %s (id int); COMMENT ON TABLE %[2]s IS 'Old'", w.Schema, table)))(t)
	for _, want := range []string{"Old", "It's new"} {
		s := newSite(t, fmt.Sprintf("-- noctua.yaml --\nengine: %s\ncatalog: {schemas: [%s], write_comments: %t}\nsources: {orders: {table: %s}}\n", w.URL, w.Schema, want != "Old", table))
		if err := s.runDue(); err != nil {
			t.Fatal(err)
		}
		view := must(s.service.View(t.Context(), app.Visitor{Role: app.Editor, Local: true}))(t)
		id := must(view.NodeNamed(t.Context(), catalog.Table, "orders"))(t) // which fails if the source's table and the listed one are two
		if got := must(view.Node(t.Context(), id))(t).Details.Description; got != "Old" {
			t.Errorf("the description is %q", got)
		}
		var comment string
		err := view.Edit(t.Context(), id, app.NodeEdit{Description: new("It's new")})
		if err == nil {
			err = db.QueryRowContext(t.Context(), "SELECT obj_description(to_regclass($1))", table).Scan(&comment)
		}
		if err != nil || comment != want {
			t.Errorf("the comment is %q, want %q: %v", comment, want, err)
		}
	}
}
