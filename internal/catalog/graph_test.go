package catalog

import (
	"fmt"
	"testing"
)

func TestOriginsAndCopiesMerge(t *testing.T) {
	f, orders := newFixture(t), table("orders")
	must(f.Replace(t.Context(), Snapshot{Origin: "dbt", Precedence: 1, Nodes: []Node{{ID: orders, Description: "From dbt.", Tags: []string{"Core"}, Updated: start}}}, false))
	f.replace("a warehouse", []Node{
		{ID: orders, Clusters: []string{"gold"}, Description: "A comment.", Tags: []string{"core", " pii ", ""}, URL: "javascript:alert(1)", Thumbnail: []byte("GIF89a")},
		{ID: orders, Clusters: []string{"silver"}, Rows: new(int64(7)), Updated: start.AddDate(0, 0, 1)},
	})
	r := f.get(orders)
	equal(t, "the node", r.Details, Node{
		ID: orders, Name: "orders", Description: "From dbt.", Tags: []string{"Core", "pii"}, Platform: "hive", Clusters: []string{"silver", "gold"},
		Rows: new(int64(7)), Updated: start.AddDate(0, 0, 1),
	})
	equal(t, "its provenance", r.Provenance, map[Field]Provenance{DescriptionField: {Origin: "dbt"}, TagsField: {Origin: "dbt, a warehouse"}})
	image, mediaType, err := f.graph().Thumbnail(t.Context(), orders)
	equal(t, "its thumbnail", []any{r.HasThumbnail, string(image), mediaType, err}, []any{true, "GIF89a", "image/gif", nil})
	equal(t, "by name", names(must(f.graph().Named(t.Context(), Table, "CORE.Orders"))), "orders")
	equal(t, "the origins", must(f.Origins(t.Context())), []Origin{{"a warehouse", start, 1}, {"dbt", start, 1}})
}

func TestEditsAndTheirHistory(t *testing.T) {
	f, ctx, orders, gbv := newFixture(t), t.Context(), table("orders"), NewID(Metric, "GBV")
	f.replace(ProjectOrigin, []Node{{ID: gbv, File: "metrics/money.yaml", Line: 12, Definition: "sum"}})
	f.replace("dbt", []Node{{ID: orders, Description: "One.\nTwo.", Columns: []Column{{Name: "id", Type: "int"}}}})
	check(f.graph().Follow(ctx, gbv, ben, true))
	_, cursor, _ := f.graph().ChangesSince(ctx, 0)

	f.edit(orders, Edit{Description: new("One.\r\nTwo."), Tags: &[]string{"core"}, Owners: &[]ID{ben}, Status: new(Deprecated), StatusNote: "Use sales."})
	f.replace("dbt", []Node{{ID: orders, Description: "One.\nTwo.", Rows: new(int64(1)), Columns: []Column{{Name: "id", Type: "bigint"}, {Name: "at"}}}})
	equal(t, "the history", f.history(orders), []string{
		"dbt id type: int > bigint", "dbt at existence:  > present",
		"ana@example.com tags:  > core", "ana@example.com owners:  > ben@example.com", "ana@example.com status:  > deprecated: Use sales.",
		"dbt existence:  > present",
	})
	equal(t, "a column's", f.history(ColumnID(orders, "ID")), []string{"dbt id type: int > bigint"})
	equal(t, "a description sent back as it was", f.get(orders).Provenance[DescriptionField], Provenance{Origin: "dbt"})
	equal(t, "a search by the edits", names(f.search("owner:ben tag:core is:deprecated").Results), "orders")

	refused(t, f.graph().Edit(ctx, gbv, ana, Edit{Description: new("x")}), ErrLocked, `metric "gbv" is defined in metrics/money.yaml:12; change its description there`)
	refused(t, f.graph().Edit(ctx, orders, ana, Edit{Status: new(Status("gold"))}), ErrInvalid, "neither certified nor deprecated")
	refused(t, f.graph().Edit(ctx, ColumnID(orders, "id"), ana, Edit{Description: new("x"), Status: new(Certified)}), ErrInvalid, "set the status on its table")
	equal(t, "what a refused edit leaves", f.get(ColumnID(orders, "id")).Details.Description, "")
	refused(t, f.graph().Edit(ctx, ColumnID(orders, "gone"), ana, Edit{}), ErrNotFound, "gone")

	f.edit(gbv, Edit{Status: new(Certified)})
	f.replace(ProjectOrigin, []Node{{ID: gbv, Definition: "avg"}})
	changes, next, _ := f.graph().ChangesSince(ctx, cursor)
	equal(t, "what followers hear", []any{len(changes), changes[0].New, changes[1].Field, changes[1].Old, changes[1].New}, []any{2, "certified", DefinitionField, "sum", "avg"})
	changes, _, _ = f.graph().ChangesSince(ctx, next)
	equal(t, "and then", len(changes), 0)
}

func TestPeopleAreOneUnderAllTheirNames(t *testing.T) {
	f, ctx, orders, login := newFixture(t), t.Context(), table("orders"), PersonID("asilva")
	must(f.Replace(ctx, Snapshot{
		Origin: "dbt", Nodes: []Node{{ID: orders, Owners: []ID{PersonID("Ana Silva"), PersonID("@Growth"), PersonID("Sam Lee")}}},
		Reads: []Read{{Node: orders, Person: login, At: start, Count: 2}, {Node: orders, Person: ana, At: start}},
	}, false))
	check(f.graph().Follow(ctx, orders, login, true))
	f.edit(login, Edit{Description: new("Ask me about orders.")})
	equal(t, "readers at first", f.get(orders).Readers, 2)

	f.replace("people", []Node{
		{ID: ana, Name: "Ana Silva", Aliases: []string{"asilva"}, Left: true}, {ID: NewID(Team, "growth"), Name: "Growth"},
		{ID: PersonID("sam1"), Name: "Sam Lee"}, {ID: PersonID("sam2"), Name: "Sam Lee"},
	}, Edge{login, MemberOf, NewID(Team, "growth")})
	g := f.graph()
	equal(t, "the owners", f.get(orders).Owners, []Ref{{Person, "Ana Silva", ana, true}, {Team, "Growth", "team:growth", false}, {Person, "sam lee", "person:sam lee", false}})
	readers := must(g.TopReaders(ctx, orders, 5))
	equal(t, "the readers", []any{names(readers), readers[0].Reads}, []any{"Ana Silva", 3})
	equal(t, "the edit", f.get(ana).Details.Description, "Ask me about orders.")
	equal(t, "what is popular in the team", names(must(g.Popular(ctx, "team:growth", 5))), "orders")
	equal(t, "what she follows", names(must(g.Neighbours(ctx, ana, FollowedBy, In, Page{})).Nodes), "orders")
	check(g.Follow(ctx, orders, ana, false))
	equal(t, "whether she still does", g.Follows(orders, login), false)
}

func TestPinsKeepTheirOrder(t *testing.T) {
	f, ctx, team := newFixture(t), t.Context(), NewID(Team, "growth")
	f.replace("csv", tables(4), Edge{team, Pins, table("t2")}, Edge{team, Pins, table("t0")})
	g := f.graph()
	expect := func(err error, want string) {
		t.Helper()
		check(err)
		equal(t, "the pins", names(must(g.Neighbours(ctx, team, Pins, Out, Page{})).Nodes), want)
	}
	expect(nil, "t2 t0")
	expect(g.Pin(ctx, team, table("t1"), ana, -1), "t2 t0 t1")
	expect(g.Pin(ctx, team, table("t3"), ana, 1), "t2 t3 t0 t1")
	expect(g.Pin(ctx, team, table("t2"), ana, 2), "t3 t0 t2 t1")
	expect(g.Unpin(ctx, team, table("t0"), ana), "t3 t2 t1")
	equal(t, "the history", f.history(team), []string{"ana@example.com pins: t0 > ", "ana@example.com pins:  > t3", "ana@example.com pins:  > t1"})
	refused(t, g.Pin(ctx, table("t0"), table("t1"), ana, 0), ErrInvalid, "only a team has pins")
}

func TestARequestIsOpenUntilTheDescriptionChanges(t *testing.T) {
	f, ctx, orders := newFixture(t), t.Context(), table("orders")
	f.replace("dbt", []Node{{ID: orders, Owners: []ID{ana}, Columns: columns("id")}})
	ask := func(id ID) bool { return must(f.graph().RequestDescription(ctx, id, ben, "Which day?")) }
	equal(t, "which are new", []bool{ask(orders), ask(orders), ask(ColumnID(orders, "id"))}, []bool{true, false, true})
	equal(t, "the owner's", len(must(f.graph().Requests(ctx, ana))), 2)
	f.edit(orders, Edit{Description: new("By the day of payment.")})
	equal(t, "what is left", must(f.graph().Requests(ctx, orders)), []Request{
		{Node: Ref{Kind: ColumnKind, Name: "orders.id", ID: ColumnID(orders, "id")}, Person: Ref{Kind: Person, Name: "ben@example.com", ID: ben}, Note: "Which day?", At: start},
	})
	equal(t, "whether one can ask again", ask(orders), true)
}

func TestReadsCountFor28DaysAndKeepANodeInUseFor90(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	log := Snapshot{Origin: "log", Nodes: tables(4), Edges: []Edge{{table("t0"), DerivedFrom, table("t1")}}, Reads: []Read{
		{Node: table("t0"), Person: ana, At: start}, {Node: ColumnID(table("t0"), "id"), Person: ana, At: start},
		{Node: table("t2"), Person: ben, At: start.AddDate(0, 0, -89)},
	}}
	for range 2 {
		must(f.Replace(ctx, log, false))
		check(f.RecordReads(ctx, Read{Node: table("t0"), Person: ana, At: start}))
	}
	equal(t, "two from the log, and two of our own", must(f.graph().TopReaders(ctx, table("t0"), 1))[0].Reads, 4)
	for _, c := range []struct {
		days, readers int
		unread        string
	}{{0, 1, "t3"}, {1, 1, "t3 t2"}, {27, 1, "t3 t2"}, {28, 0, "t3 t2"}, {89, 0, "t3 t2"}, {90, 0, "t1 t3 t2 t0"}} {
		f.days.Store(int64(c.days))
		equal(t, fmt.Sprint("after ", c.days, " days"), []any{f.get(table("t0")).Readers, names(must(f.graph().Unread(ctx, Page{})).Nodes)}, []any{c.readers, c.unread})
	}
	check(f.RecordReads(ctx, Read{Node: table("t3"), At: f.now()}))
	var kept int
	check(f.db.QueryRow("SELECT count(*) FROM catalog_reads").Scan(&kept))
	equal(t, "the reads that are kept", kept, 0)
	equal(t, "after a read by nobody known", []any{f.get(table("t3")).Readers, names(must(f.graph().Unread(ctx, Page{})).Nodes)}, []any{0, "t1 t2 t0"})
}

func TestLineageIsWalkedWithinLimits(t *testing.T) {
	f, ctx, job := newFixture(t), t.Context(), NewID(Job, "airflow", "load")
	// t0 → load → t1 → t2 → t0 is a cycle, and t1 feeds t3 to t7.
	edges := []Edge{{job, DerivedFrom, table("t0")}, {job, Produces, table("t1")}, {table("t1"), DerivedFrom, job}, {table("t0"), DerivedFrom, table("t2")}}
	for i := 1; i < 8; i++ {
		edges = append(edges, Edge{table(fmt.Sprint("t", i)), DerivedFrom, table("t1")})
	}
	f.replace("test", append(tables(8), Node{ID: job}), edges...)
	check(f.RecordReads(ctx, Read{Node: table("t7"), Person: ana, At: start}, Read{Node: table("t6"), Person: ben, At: start}, Read{Node: table("t7"), Person: ben, At: start}))
	g := f.graph()
	walk := func(limits Walk) (text string) {
		lineage := must(g.Lineage(ctx, table("t1"), limits))
		for _, n := range lineage.Nodes {
			text += fmt.Sprintf("%s@%d+%d ", n.Name, n.Depth, n.More)
		}
		return fmt.Sprint(text, len(lineage.Flows))
	}
	equal(t, "no step", walk(Walk{}), "t1@0+7 0")
	equal(t, "upstream", walk(Walk{Upstream: 2}), "t1@0+6 load@-1+0 t0@-2+1 2")
	equal(t, "four nodes", walk(Walk{5, 5, 4}), "t1@0+4 load@-1+1 t7@1+0 t6@1+0 3")
	equal(t, "all", walk(Walk{99, 99, 0}), "t1@0+0 load@-1+0 t7@1+0 t6@1+0 t2@1+0 t3@1+0 t4@1+0 t5@1+0 t0@-2+0 9")
	equal(t, "the jobs downstream", names(must(g.Downstream(ctx, table("t1"), Page{}, Job)).Nodes), "load")
	equal(t, "what is related", names(must(g.Related(ctx, table("t7"), 2))), "t6 t2")
}
