package catalog

import "testing"

func TestPeoplesWorkFollowsARespelling(t *testing.T) {
	for _, c := range []struct {
		old, next ID
		follows   bool
	}{
		{TableID("bigquery", "p.sales.OrderItems"), TableID("bigquery", "p.sales.order_items"), true},
		{TableID("sql", "sales.orders"), TableID("trino", "hive.sales.orders"), true},
		{NewID(Dashboard, "tableau", "P&L 2026"), NewID(Dashboard, "tableau", "P&L-2026"), true},
		{NewID(Post, "posts", "2026/churn"), NewID(Post, "analyses", "2026/churn"), true},
		{TableID("hive", "hr.pay"), TableID("hive", "public.pay"), false},
		{TableID("hive", "hr.pay"), TableID("hive", "hr.pay2"), false},
	} {
		f, ctx, team := newFixture(t), t.Context(), NewID(Team, "growth")
		f.replace("test", []Node{{ID: c.old, Columns: columns("Größe ID")}, {ID: team}})
		f.edit(c.old, Edit{Description: new("Typed."), Status: new(Certified)})
		f.edit(ColumnID(c.old, "Größe ID"), Edit{Description: new("Typed too.")})
		check(f.graph().Follow(ctx, c.old, ben, true))
		check(f.graph().Pin(ctx, team, c.old, ana, 0))

		f.replace("test", []Node{{ID: c.next, Columns: columns("größe_id")}, {ID: team}})
		r := f.get(c.next)
		got := []any{r.Details.Description, r.Status, r.Columns[0].Description, f.graph().Follows(c.next, ben), must(f.graph().Neighbours(ctx, team, Pins, Out, Page{})).Total, f.search("typed").Total}
		if !c.follows {
			equal(t, string(c.next), got, []any{"", Status(""), "", false, 0, 0})
			continue
		}
		equal(t, string(c.next), got, []any{"Typed.", Certified, "Typed too.", true, 1, 1})
		f.edit(r.Columns[0].ID, Edit{Revert: []Field{DescriptionField}})
		equal(t, "the column, reverted", f.get(c.next).Columns[0].Description, "")
	}
}

func TestEditsStayWithATableThatAnotherOriginHas(t *testing.T) {
	f, old, next := newFixture(t), TableID("bigquery", "p.s.Orders"), TableID("bigquery", "p.s.orders")
	f.replace("warehouse", []Node{{ID: old}})
	f.replace("dbt", []Node{{ID: old}})
	f.edit(old, Edit{Description: new("Typed.")})
	f.replace("dbt", []Node{{ID: next}})
	equal(t, "the descriptions", []string{f.get(old).Details.Description, f.get(next).Details.Description}, []string{"Typed.", ""})
}
