package catalog

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

// Every name and text that is to be hidden has "zeta" in it.
func TestWhatIsHiddenShowsNowhere(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	source, metric, open, country := NewID(Source, "zeta_pay"), NewID(Metric, "zeta_total"), NewID(Source, "orders"), NewID(Dimension, "country")
	raw, pay, copied, team := table("raw"), table("zeta_payroll"), table("zeta_copy"), NewID(Team, "people")
	job, chart, dashboard := NewID(Job, "airflow", "zeta_load"), NewID(Chart, "bi", "zeta_chart"), NewID(Dashboard, "bi", "zeta_board")
	hidden, shown := []ID{source, metric, pay, copied, job, chart, dashboard, ColumnID(pay, "zeta_salary")}, []ID{open, country, raw, table("audit"), team, ana}
	secret := func(id ID) Node {
		return Node{ID: id, Description: "zeta words", Tags: []string{"zeta"}, Owners: []ID{ana}, Columns: columns("zeta_salary"), Thumbnail: []byte("GIF89a")}
	}
	project := func(definition string) {
		f.replace(ProjectOrigin, []Node{secret(source), secret(metric), {ID: open, Definition: definition}, {ID: country}},
			Edge{source, DerivedFrom, pay}, Edge{metric, DerivedFrom, source}, Edge{country, DerivedFrom, source}, Edge{country, DerivedFrom, open}, Edge{open, DerivedFrom, raw})
	}
	project("sql: select * from zeta_pay")
	project("table: raw")
	f.replace("lineage", []Node{{ID: raw}, {ID: table("audit")}, secret(pay), secret(copied), secret(job), secret(chart), secret(dashboard)},
		Edge{job, DerivedFrom, raw}, Edge{job, Produces, pay}, Edge{job, Produces, table("audit")},
		Edge{table("unlisted"), DerivedFrom, pay}, Edge{copied, DerivedFrom, table("unlisted")},
		Edge{chart, DerivedFrom, ColumnID(copied, "zeta_salary")}, Edge{dashboard, DerivedFrom, chart}, Edge{dashboard, DerivedFrom, raw},
		Edge{ana, MemberOf, team}, Edge{team, Pins, dashboard}, Edge{team, Pins, raw})
	whole := f.graph()
	check(whole.Pin(ctx, team, metric, ana, 0))
	for _, id := range append(hidden, open) {
		check(errors.Join(whole.Follow(ctx, id, ana, true), f.RecordReads(ctx, Read{Node: id, Person: ana, At: start})))
		must(whole.RequestDescription(ctx, id, ben, "Please."))
	}

	everything := func(g *Graph) string {
		changes, _, err := g.ChangesSince(ctx, 0)
		check(err)
		seen := []any{changes, g.Tags(10), must(g.Popular(ctx, "", 50)), must(g.Unread(ctx, Page{})), must(g.Summaries(ctx, hidden...)), must(g.Named(ctx, Table, "zeta_payroll"))}
		for _, text := range []string{"", "zeta", "zeat", "ze*", "owner:ana", "kind:column", "column:zeta_salary", "words", string(pay)} {
			seen = append(seen, must(g.Search(ctx, Query{Text: text})), must(g.Suggest(ctx, text, 50)))
		}
		for _, id := range shown {
			seen = append(seen, must(g.Get(ctx, id)), g.Edges(id), must(g.Lineage(ctx, id, Walk{9, 9, 0})), must(g.Downstream(ctx, id, Page{})),
				must(g.Related(ctx, id, 50)), must(g.Popular(ctx, id, 50)), must(g.History(ctx, id, Page{})), must(g.Requests(ctx, id)))
		}
		return string(must(json.Marshal(seen)))
	}
	all := everything(f.graph())
	g := must(f.For(ctx, Access{Key: "staff", Allows: func(_ Kind, name string) bool { return !strings.Contains(name, "zeta") }}))
	if text := everything(g); strings.Contains(text, "zeta") || strings.Contains(text, `"more"`) {
		t.Errorf("something hidden shows in %s", text)
	}
	equal(t, "the counts", must(g.Search(ctx, Query{})).Counts, map[Kind]int{Source: 1, Dimension: 1, Table: 2, Team: 1, Person: 1})
	equal(t, "how much ana owns", must(g.Neighbours(ctx, ana, OwnedBy, In, Page{})).Total, 0)
	for _, id := range hidden {
		equal(t, "whether others see "+string(id), strings.Contains(all, string(id)), true)
		_, errGet := g.Get(ctx, id)
		_, _, errImage := g.Thumbnail(ctx, id)
		_, errHistory := g.History(ctx, id, Page{})
		_, errReaders := g.TopReaders(ctx, id, 5)
		_, errRequest := g.RequestDescription(ctx, id, ana, "")
		for _, err := range []error{errGet, errImage, errHistory, errReaders, errRequest, g.Follow(ctx, id, ben, true), g.Pin(ctx, team, id, ana, 0), g.Edit(ctx, id, ana, Edit{Status: new(Certified)})} {
			refused(t, err, ErrNotFound, "the catalog has no")
		}
	}

	check(g.Pin(ctx, team, open, ana, 0))
	equal(t, "the pins, with those that the editor could not see", names(must(f.graph().Neighbours(ctx, team, Pins, Out, Page{})).Nodes), "zeta_total zeta_board orders raw")

	f.replace("later", nil, Edge{table("audit"), DerivedFrom, copied})
	equal(t, "whether a table shows once it rests on a hidden one", must(f.For(ctx, g.access)).Has(table("audit")), false)
}

func TestWhatMayRestOnAClosedSourceIsHidden(t *testing.T) {
	f := newFixture(t)
	source, post := NewID(Source, "pay"), NewID(Post, "posts", "raises")
	found, other := TableID("postgres", "shop.hr.payroll"), TableID("postgres", "shop.hr.pay_roll")
	f.replace(ProjectOrigin, []Node{{ID: source}}, Edge{source, DerivedFrom, TableID("postgres", "shop.public.payroll")})
	f.replace("warehouse", []Node{{ID: found}, {ID: other}})
	f.replace("posts", []Node{{ID: post}}, Edge{post, DerivedFrom, NewID(Metric, "since_renamed")})
	g := must(f.For(t.Context(), Access{Allows: func(Kind, string) bool { return false }, Reads: func(string) []string { return []string{"Payroll"} }}))
	equal(t, "the table on the search path, another, and the post", []bool{g.Has(found), g.Has(other), g.Has(post)}, []bool{false, true, false})
	equal(t, "the unread", []int{g.UnreadCounts()[Table], f.graph().UnreadCounts()[Table], f.graph().UnreadCounts()[Post]}, []int{1, 2, 1})
}

func TestAShortNameHidesATableWhateverItsEntrySays(t *testing.T) {
	f, source := newFixture(t), NewID(Source, "pay")
	renamed, unlisted, view := TableID("postgres", "shop.hr.payroll"), TableID("postgres", `shop.hr."Pay.Grades"`), TableID("postgres", "shop.mart.grades")
	f.replace(ProjectOrigin, []Node{{ID: source}})
	f.replace("warehouse", []Node{{ID: renamed, Name: "Salaries"}, {ID: view}}, Edge{view, DerivedFrom, unlisted})
	g := must(f.For(t.Context(), Access{Allows: func(Kind, string) bool { return false }, Reads: func(string) []string { return []string{"payroll", `"Pay.Grades"`} }}))
	equal(t, "a table under another name, and a view of one that is not listed", []bool{g.Has(renamed), g.Has(view)}, []bool{false, false})
}

func TestAnOwnerWhomOnlyHiddenNodesNameIsHidden(t *testing.T) {
	f, source, team := newFixture(t), NewID(Source, "pay"), NewID(Team, "Merger team")
	f.replace(ProjectOrigin, []Node{{ID: source, Owners: []ID{team, ana, ben}}})
	f.replace(OwnersOrigin, []Node{{ID: team, Name: "Merger team"}})
	f.replace("people", []Node{{ID: ben}, {ID: table("open")}})
	shown := func() []bool {
		g := must(f.For(t.Context(), Access{Key: "staff", Allows: func(Kind, string) bool { return false }}))
		return []bool{g.Has(team), g.Has(ana), g.Has(ben)}
	}
	equal(t, "who shows", shown(), []bool{false, false, true})
	check(f.graph().Follow(t.Context(), table("open"), ana, true))
	equal(t, "who shows after a follow", shown(), []bool{false, true, true})
	f.edit(table("open"), Edit{Owners: &[]ID{team}})
	equal(t, "who shows once the team owns more", shown(), []bool{true, true, true})
}

func TestAPageOfHistoryIsFilledWithWhatShows(t *testing.T) {
	f, ctx, country := newFixture(t), t.Context(), NewID(Dimension, "country")
	f.replace(ProjectOrigin, []Node{{ID: country, Definition: "zeta"}})
	check(f.graph().Edit(ctx, country, ana, Edit{Status: new(Certified)}))
	f.replace(ProjectOrigin, []Node{{ID: country, Definition: "country"}})
	latest := func(access Access) (fields []Field) {
		for _, c := range must(must(f.For(ctx, access)).History(ctx, country, Page{Limit: 1})) {
			fields = append(fields, c.Field)
		}
		return fields
	}
	equal(t, "the latest change", latest(Access{}), []Field{DefinitionField})
	equal(t, "the latest that shows", latest(Access{Allows: func(Kind, string) bool { return true }}), []Field{StatusField})
}
