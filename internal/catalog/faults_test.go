package catalog

import (
	"errors"
	"fmt"
	"testing"
)

// The tests here are faults that other catalogs have had.

func TestAnExactNameAlwaysWins(t *testing.T) {
	f := newFixture(t)
	for _, name := range []string{"order_items", "a", "the", "count(*)", "owner:id", "%", "Größe", "予約", `say "hi"`, "v1.2"} {
		wanted := Node{ID: NewID(Chart, "superset", "wanted"), Name: name, Status: Deprecated}
		s := Snapshot{Origin: "test", Nodes: []Node{wanted}}
		for i := range 30 {
			rival := Node{ID: table(fmt.Sprint("r", i)), Name: name + " daily", Label: name, Description: name, Tags: []string{name}, Status: Certified, Columns: columns(name)}
			s.Nodes, s.Reads = append(s.Nodes, rival), append(s.Reads, Read{Node: rival.ID, Person: ana, At: start})
		}
		must(f.Replace(t.Context(), s, false))
		if results := f.search(name).Results; len(results) == 0 || results[0].ID != wanted.ID || results[0].Match != "exact" {
			t.Errorf("%s finds %s", name, names(results))
		}
	}
}

func TestAnImportNeitherErasesAnEditNorIsHiddenByIt(t *testing.T) {
	f, orders := newFixture(t), table("orders")
	load := func(description string) {
		f.replace("dbt", []Node{{ID: orders, Description: description, Columns: []Column{{Name: "ID", Description: description}}}, {ID: table("other")}})
	}
	expect := func(description string, want Provenance) {
		t.Helper()
		r := f.get(orders)
		equal(t, "the descriptions", []string{r.Details.Description, r.Columns[0].Description}, []string{description, description})
		equal(t, "their provenance", []Provenance{r.Provenance[DescriptionField], r.Columns[0].Provenance}, []Provenance{want, want})
	}
	editBoth := func(edit Edit) {
		f.edit(orders, edit)
		f.edit(ColumnID(orders, "id"), edit)
	}
	byAna := &Ref{Kind: Person, Name: "ana@example.com", ID: ana}

	load("First.")
	expect("First.", Provenance{Origin: "dbt"})
	editBoth(Edit{Description: new("Typed.")})
	load("First.")
	expect("Typed.", Provenance{Origin: "dbt", Editor: byAna, At: start, Imported: "First."})
	load("Second.")
	expect("Typed.", Provenance{Origin: "dbt", Editor: byAna, At: start, Imported: "Second.", Conflict: true})
	equal(t, "a search for the edit", names(f.search("typed").Results), "orders")
	equal(t, "a search for what it covers", names(f.search("second").Results), "")

	editBoth(Edit{Description: new("Typed.")}) // to keep it settles the conflict
	expect("Typed.", Provenance{Origin: "dbt", Editor: byAna, At: start, Imported: "Second."})
	load("Typed.") // as when it has been written back
	expect("Typed.", Provenance{Origin: "dbt", Editor: byAna, At: start, Imported: "Typed."})

	f.replace("dbt", []Node{{ID: table("other")}})
	equal(t, "whether the table stays", f.graph().Has(orders), false)
	load("")
	expect("Typed.", Provenance{Editor: byAna, At: start})

	load("Third.")
	editBoth(Edit{Revert: []Field{DescriptionField}})
	expect("Third.", Provenance{Origin: "dbt"})
}

func TestTwoSpellingsAreOneTableExactlyWhereThePlatformSaysSo(t *testing.T) {
	for _, c := range []struct {
		platform, a, b string
		isOne          bool
	}{
		{"snowflake", "analytics.public.orders", "ANALYTICS.PUBLIC.ORDERS", true},
		{"snowflake", "analytics.public.orders", Quote("ANALYTICS", "PUBLIC", "ORDERS"), true},
		{"snowflake", "analytics.public.orders", `analytics.public."orders"`, false},
		{"postgres", "Shop.Public.Orders", `"shop"."public"."orders"`, true},
		{"postgres", "shop.public.Orders", `shop.public."Orders"`, false},
		{"postgres", `shop."a.b"`, "shop.a.b", false},
		{"postgres", `shop . "say ""hi"""`, Quote("", "shop", `say "hi"`), true},
		{"trino", `hive.core."Orders"`, "HIVE.CORE.orders", true},
		{"duckdb", `"Main"."Orders"`, "main.orders", true},
		{"databricks", "`Main`.`Orders`", "main.orders", true},
		{"sqlserver", "[Shop].[dbo].[Order Items]", `shop.dbo."order items"`, true},
		{"bigquery", "my-project.sales.Orders", "my-project.sales.orders", false},
		{"bigquery", "`my-project.sales.Orders`", "`my-project`.`sales`.`Orders`", true},
		{"bigquery", "my-project.sales.Orders", Quote("my-project", "sales", "Orders"), true},
		{"mysql", "shop.Orders", "shop.orders", false},
		{"file", "data/Orders.csv", "data/orders.csv", false},
		{"hive", "core.cafe\u0301", "core.café", true},
	} {
		if a, b := TableID(c.platform, c.a), TableID(c.platform, c.b); (a == b) != c.isOne {
			t.Errorf("on %s, %s is %s and %s is %s", c.platform, c.a, a, c.b, b)
		}
	}
	equal(t, "an ID", TableID("PostgreSQL+psycopg2://db:5432", `Shop."a.b"`), `table:postgres/shop."a.b"`)

	f := newFixture(t)
	f.replace("dbt", []Node{{ID: TableID("snowflake", "analytics.public.orders"), Columns: []Column{{Name: "amount", Description: "In euros."}}}})
	f.replace("warehouse", []Node{{ID: TableID("snowflake", Quote("ANALYTICS", "PUBLIC", "ORDERS")), AllColumns: true, Columns: []Column{{Name: "AMOUNT", Type: "NUMBER"}}}})
	found := f.search("orders")
	equal(t, "the results", found.Total, 1)
	r := f.get(found.Results[0].ID)
	equal(t, "the columns", []any{len(r.Columns), r.Columns[0].Column}, []any{1, Column{Name: "AMOUNT", Type: "NUMBER", Description: "In euros."}})
}

func TestWhatIsDroppedGoes(t *testing.T) {
	f, orders := newFixture(t), table("orders")
	f.replace("dbt", []Node{{ID: orders, Columns: columns("id", "coupon")}})
	f.replace("profiles", []Node{{ID: orders, Supplement: true, Columns: columns("coupon")}, {ID: table("scratch"), Supplement: true, Rows: new(int64(5))}})
	f.replace("warehouse", []Node{{ID: orders, AllColumns: true, Columns: columns("id", "coupon")}, {ID: table("scratch")}}, Edge{orders, DerivedFrom, table("scratch")})
	equal(t, "what has the column", names(f.search("coupon").Results), "orders")

	outcome := f.replace("warehouse", []Node{{ID: orders, AllColumns: true, Columns: columns("id")}})
	equal(t, "the outcome", outcome, Outcome{Origin: "warehouse", Changed: 1, Removed: 1, Kinds: map[Kind]int{Table: 1, ColumnKind: 1}})
	equal(t, "the columns", names(f.get(orders).Columns), "id")
	equal(t, "the results", f.search("coupon").Total+f.search("scratch").Total, 0)
	equal(t, "the edges", f.graph().Edges(orders), []Edge{})
	equal(t, "the last change", f.history(orders)[0], "warehouse coupon existence: present > ")
}

func TestAMassRemovalIsRefusedUnlessForced(t *testing.T) {
	wide := func(count int) []Node {
		n := Node{ID: table("wide")}
		for i := range count {
			n.Columns = append(n.Columns, Column{Name: fmt.Sprint("c", i)})
		}
		return []Node{n}
	}
	for _, c := range []struct {
		before, after []Node
		refusal       string
	}{
		{tables(100), tables(75), ""},
		{tables(100), tables(74), "this would remove 26 of the 100 entries from dbt, such as table:hive/core.t74, so nothing was changed; if they are really gone, use --force"},
		{tables(12), tables(2), ""},
		{tables(2), nil, "this would remove 2 of the 2 entries from dbt, such as table:hive/core.t0, so nothing was changed; if they are really gone, use --force"},
		{wide(300), wide(0), "this would remove 300 of the 300 columns from dbt, such as table:hive/core.wide, so nothing was changed; if they are really gone, use --force"},
	} {
		f := newFixture(t)
		f.replace("dbt", c.before)
		_, err := f.Replace(t.Context(), Snapshot{Origin: "dbt", Nodes: c.after}, false)
		if removal, ok := errors.AsType[*MassRemoval](err); ok {
			equal(t, "the refusal", removal.Error(), c.refusal)
			equal(t, "what is left", f.search("").Total, len(c.before))
			must(f.Replace(t.Context(), Snapshot{Origin: "dbt", Nodes: c.after}, true))
		} else if err != nil || c.refusal != "" {
			t.Errorf("got %v, want %q", err, c.refusal)
		}
		equal(t, "what is left at last", f.search("").Total, len(c.after))
	}
}

func TestANodeThatTheWarehouseLacksIsNoError(t *testing.T) {
	f := newFixture(t)
	f.replace("warehouse", []Node{{ID: table("built"), AllColumns: true, Columns: columns("id")}})
	f.replace("dbt", []Node{{ID: table("declared"), Columns: columns("id")}}, Edge{table("declared"), DerivedFrom, table("unknown")})
	equal(t, "its columns", names(f.get(table("declared")).Columns), "id")
	equal(t, "its edges", f.graph().Edges(table("declared")), []Edge{})
	f.replace("later", []Node{{ID: table("unknown")}})
	equal(t, "its edges once both ends exist", f.graph().Edges(table("declared")), []Edge{{table("declared"), DerivedFrom, table("unknown")}})
}
