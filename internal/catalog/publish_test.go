package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestABadSnapshotIsRefusedWithItsPlace(t *testing.T) {
	f := newFixture(t)
	f.replace("csv", tables(1))
	good := Node{ID: table("new")}
	for words, s := range map[string]Snapshot{
		`csv: node 2 ("orders"): "orders" is no ID`: {Nodes: []Node{good, {ID: "orders"}}},
		"must be text in UTF-8":                     {Nodes: []Node{good, {ID: "table:\xff"}}},
		"is not a person or a team":                 {Nodes: []Node{{ID: good.ID, Owners: []ID{"ana"}}}},
		"not a PNG":                                 {Nodes: []Node{{ID: good.ID, Thumbnail: []byte("<svg onload=x>")}}},
		"at most 4 MiB":                             {Nodes: []Node{{ID: good.ID, Description: strings.Repeat("x", 5<<20)}}},
		"column 2 needs a name":                     {Nodes: []Node{{ID: good.ID, Columns: columns("id", "")}}},
		"not a finite number":                       {Nodes: []Node{{ID: good.ID, Columns: []Column{{Name: "x", Profile: &Profile{Mean: new(math.NaN())}}}}}},
		`edge 1 ("table:hive/core.new"): the relat`: {Nodes: []Node{good}, Edges: []Edge{{good.ID, "likes", ana}}},
		"read 1": {Nodes: []Node{good}, Reads: []Read{{Node: good.ID}}},
	} {
		s.Origin = "csv"
		_, err := f.Replace(t.Context(), s, true)
		refused(t, err, ErrInvalid, words)
		_, err = f.Upsert(t.Context(), Update{Snapshot: s})
		refused(t, err, ErrInvalid, words)
	}
	equal(t, "the catalog", names(f.search("").Results), "t0")
}

func TestPushesAddUpAndExpire(t *testing.T) {
	f, ctx, job := newFixture(t), t.Context(), NewID(Job, "airflow", "load")
	push := func(u Update) Outcome {
		u.Origin = "pushes"
		return must(f.Upsert(ctx, u))
	}
	push(Update{Snapshot: Snapshot{Nodes: append(tables(4), Node{ID: job, Description: "Loads.", Tags: []string{"old"}}), Edges: []Edge{{job, DerivedFrom, table("t0")}}}})
	f.days.Store(10)
	again := Update{Snapshot: Snapshot{Nodes: []Node{{ID: job, Tags: []string{"new"}}, {ID: table("t1")}}, Edges: []Edge{{job, Produces, table("t1")}}}}
	push(again)
	equal(t, "the job", []any{f.get(job).Excerpt, f.get(job).Tags, len(f.graph().Edges(job))}, []any{"Loads.", []string{"new"}, 2})
	equal(t, "a repeated push", push(again).Unchanged, 2)
	push(Update{Snapshot: Snapshot{Edges: []Edge{{job, Produces, table("t2")}}}, Relink: []ID{job, table("unknown")}, Remove: []ID{table("t3")}})
	equal(t, "its edges anew", f.graph().Edges(job), []Edge{{job, Produces, table("t2")}})
	equal(t, "the expired", must(f.Expire(ctx, "pushes", start.AddDate(0, 0, 5))).Removed, 2)
	equal(t, "what is left", names(f.search("").Results), "t1 load")
}

// The import is stopped where it has written part of its rows, as a kill would stop it.
func TestAnImportShowsWholeOrNotAtAllAndHoldsNobodyUp(t *testing.T) {
	importer, ctx := newFixture(t), t.Context()
	server := importer.another()
	importer.replace("dbt", []Node{{ID: table("t0"), Description: "Old."}, {ID: table("kept")}})
	expectOld := func() {
		t.Helper()
		for _, f := range []fixture{server, server.another()} {
			equal(t, "the catalog", []any{f.search("kind:table").Total, f.get(table("t0")).Excerpt, len(f.history(table("t0")))}, []any{2, "Old.", 1})
		}
	}
	expectOld()
	_, err := importer.inBatch(ctx, Outcome{Origin: "dbt"}, func(b *batch) error {
		held := must(b.held(ctx, allNodes))
		for _, n := range tables(10) {
			check(b.put(ctx, entry{Node: n}, held[n.ID]))
		}
		check(errors.Join(b.remove(ctx, map[ID]heldEntry{table("kept"): held[table("kept")]}), b.flush(ctx, nil)))
		server.edit(table("kept"), Edit{Status: new(Certified)})
		check(server.store.SaveDefinitions(ctx, []byte("another writer")))
		expectOld()
		return context.Canceled
	})
	refused(t, err, context.Canceled, "")
	expectOld()

	outcome := importer.replace("dbt", append(tables(maxRefresh+100), Node{ID: table("kept")}))
	equal(t, "the next import", []int{outcome.Added, outcome.Changed, outcome.Unchanged}, []int{maxRefresh + 99, 1, 1})
	equal(t, "what the server sees", []any{server.search("kind:table").Total, server.get(table("kept")).Status, server.history(table("t1"))},
		[]any{maxRefresh + 101, Certified, []string{"dbt existence:  > present"}})
	var rows int
	check(server.db.QueryRow("SELECT count(*) FROM catalog_entries").Scan(&rows))
	equal(t, "the rows that are kept", rows, maxRefresh+101)
}

func TestAnIndexThatFollowsChangesEqualsANewOne(t *testing.T) {
	server, ctx, random := newFixture(t), t.Context(), rand.New(rand.NewPCG(3, 4))
	other := server.another()
	word := func() string { return []string{"red", "green", "blue", ""}[random.IntN(4)] }
	some := func() ID { return table(fmt.Sprint("t", random.IntN(6))) }
	person := func() ID { return PersonID(fmt.Sprint("p", random.IntN(5))) }
	snapshot := func() (s Snapshot) {
		s.Origin = fmt.Sprint("origin", random.IntN(2))
		for range 3 {
			s.Nodes = append(s.Nodes, Node{ID: some(), Description: word(), Tags: []string{word()}, Owners: []ID{person()}, Supplement: random.IntN(5) == 0})
			s.Edges = append(s.Edges, Edge{some(), DerivedFrom, some()}, Edge{person(), MemberOf, "team:one"})
		}
		if random.IntN(3) == 0 {
			s.Nodes = append(s.Nodes, Node{ID: person(), Name: word(), Aliases: []string{person().Key()}})
		}
		return s
	}
	state := func(f fixture) string {
		var seen []any
		for _, access := range []Access{{}, {Key: "some", Hidden: []ID{table("t0")}}} {
			g := must(f.For(ctx, access))
			for _, text := range []string{"", "red", "tag:blue", "owner:p1"} {
				seen = append(seen, must(g.Search(ctx, Query{Text: text})))
			}
			for _, r := range must(g.Search(ctx, Query{})).Results {
				seen = append(seen, g.Edges(r.ID))
			}
		}
		return string(must(json.Marshal(seen)))
	}
	for step := range 60 {
		var err error
		switch g := other.graph(); random.IntN(6) {
		case 0, 1:
			_, err = other.Replace(ctx, snapshot(), true)
		case 2:
			_, err = other.Upsert(ctx, Update{Snapshot: snapshot(), Relink: []ID{some()}, Remove: []ID{some()}})
		case 3:
			err = g.Edit(ctx, some(), person(), Edit{Description: new(word()), Owners: &[]ID{person()}})
		case 4:
			err = g.Follow(ctx, some(), person(), random.IntN(3) > 0)
		case 5:
			err = other.RecordReads(ctx, Read{Node: some(), Person: person(), At: start})
		}
		if err != nil && !errors.Is(err, ErrNotFound) {
			t.Fatal(err)
		}
		if followed, fresh := state(server), state(server.another()); followed != fresh {
			t.Fatalf("after step %d:\n%s\nand anew:\n%s", step, followed, fresh)
		}
	}
}
