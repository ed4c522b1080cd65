package catalog

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/hbollon/go-edlib"
	"gonum.org/v1/gonum/graph/network"
	"gonum.org/v1/gonum/graph/simple"
)

func company(t *testing.T) fixture {
	var listed []struct {
		Node
		Readers int
	}
	check(json.Unmarshal(must(os.ReadFile("testdata/company.json")), &listed))
	f, s := newFixture(t), Snapshot{Origin: "test"}
	for _, n := range listed {
		s.Nodes = append(s.Nodes, n.Node)
		for i := range n.Readers {
			s.Reads = append(s.Reads, Read{Node: n.ID, Person: PersonID(fmt.Sprint("u", i)), At: start})
		}
	}
	must(f.Replace(t.Context(), s, false))
	return f
}

func TestSearchesFindWhatIsMeantFirst(t *testing.T) {
	f, count := company(t), 0
	for line := range strings.Lines(string(must(os.ReadFile("testdata/searches.txt")))) {
		text, want, ok := strings.Cut(strings.TrimSpace(line), " => ")
		if !ok {
			continue
		}
		count++
		got, results := "nothing", f.search(text).Results
		if len(results) > 0 {
			got = string(results[0].ID)
		}
		if got != want {
			t.Errorf("%s: want %s first, but got %s, in: %s", text, want, got, names(results))
		}
	}
	if count < 40 {
		t.Errorf("there are only %d searches", count)
	}
}

func TestResultsAreOrderedByTheTuple(t *testing.T) {
	f := newFixture(t)
	s := Snapshot{Origin: "test", Nodes: []Node{
		{ID: table("fees"), Status: Deprecated},
		{ID: table("z_fees"), Status: Certified},
		{ID: table("y_fees")}, // two readers
		{ID: table("x_fees")}, // one, and what the others read rests on it
		{ID: table("w_fees")}, // one, a thousand times
		{ID: table("v_fees"), Status: Deprecated},
		{ID: table("column"), Status: Certified, Columns: columns("id", "late_fees")},
		{ID: table("prose"), Status: Certified, Description: "Fees."},
		{ID: table("feeser"), Status: Certified},
	}, Edges: []Edge{{table("y_fees"), DerivedFrom, table("x_fees")}}}
	for name, readers := range map[string][]ID{"y_fees": {ana, ben}, "x_fees": {ana}, "v_fees": {ana, ben}, "prose": {ana, ben}} {
		for _, reader := range readers {
			s.Reads = append(s.Reads, Read{Node: table(name), Person: reader, At: start})
		}
	}
	s.Reads = append(s.Reads, Read{Node: table("w_fees"), Person: ana, At: start, Count: 1000})
	must(f.Replace(t.Context(), s, false))
	var got []string
	for _, r := range f.search("fees").Results {
		got = append(got, fmt.Sprint(r.Name, " ", r.Match, r.Columns))
	}
	equal(t, "the order", got, []string{
		"fees exact[]", "z_fees name[]", "y_fees name[]", "x_fees name[]", "w_fees name[]", "v_fees name[]",
		"column columns[late_fees]", "prose description[]", "feeser name[]",
	})
}

func TestTabsPagesAndCorrections(t *testing.T) {
	f := company(t)
	search := func(q Query) *Found { return must(f.graph().Search(t.Context(), q)) }
	found := search(Query{Text: "ordres", Kind: Job})
	equal(t, "a tab", []any{names(found.Results), found.Total, found.Counts, found.Corrected}, []any{"load_orders", 1, map[Kind]int{Table: 4, Job: 1}, "orders"})
	equal(t, "a correction beside a filter", f.search("kind:table Ordr_items").Corrected, "kind:table order_items")
	equal(t, "a correction of what matches", f.search("orders").Corrected, "")
	found = search(Query{Text: "order_id", Kind: ColumnKind})
	equal(t, "columns", []any{found.Total, found.Results[0].Place}, []any{3, "core.orders"})

	all, paged := search(Query{Page: Page{Limit: 100}}), []Result{}
	for offset := 0; offset < all.Total+7; offset += 7 {
		paged = append(paged, search(Query{Page: Page{offset, 7}}).Results...)
	}
	equal(t, "all pages", paged, all.Results)
	equal(t, "the 47 nodes and 12 readers", len(paged), 59)
	equal(t, "tags", f.graph().Tags(2), []TagCount{{"finance", 3}, {"core", 2}})
}

func TestSuggestionsFollowTheTyping(t *testing.T) {
	g := company(t).graph()
	for text, want := range map[string]string{
		"b": "bookings", "boo": "bookings", "order_i": "order_items_daily", "order_items": "order_items", "PageV": "PageViews", "mei l": "Mei Lin",
		"search to": "search_to_book", "kind:dashboard ma": "Marketing funnel", "revenuw": "revenue", "kind:da": "", "": "", "zzz": "",
	} {
		equal(t, text, names(must(g.Suggest(t.Context(), text, 1))), want)
	}
}

func TestOddSearchesGetAnAnswerOrAReason(t *testing.T) {
	g := company(t).graph()
	for text, words := range map[string]string{
		"kind:tabel": `unknown kind "tabel"; the kinds are metric, table`, strings.Repeat("x", 3000): "at most 2500 bytes", strings.Repeat("x ", 50): "at most 40 words",
	} {
		_, err := g.Search(t.Context(), Query{Text: text})
		refused(t, err, ErrInvalid, words)
	}
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{`"`, "*", ":", " ", ".", "_", "[", "`", "\x00", "\xff", "İ", "é", "東", "%", "#", "order", "Id", "the", "column:", "owner:", "tag:", "kind:column ", "table:", "9"}
	for range 400 {
		var text string
		for range 1 + random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		found, err := g.Search(t.Context(), Query{Text: text})
		if err != nil || len(found.Results) != min(found.Total, 20) {
			t.Fatalf("%q gives %+v, %v", text, found, err)
		}
		must(g.Suggest(t.Context(), text, 5))
	}
}

func TestOneTypoIsAnEditDistanceOfOne(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(1, 2)), []rune("abя")
	word := func() (w string) {
		for range random.IntN(5) {
			w += string(letters[random.IntN(len(letters))])
		}
		return w
	}
	for range 5000 {
		if a, b := word(), word(); isOneTypo(a, b) != (edlib.OSADamerauLevenshteinDistance(a, b) == 1) {
			t.Fatalf("%q and %q", a, b)
		}
	}
}

func TestPageRankAgreesWithGonum(t *testing.T) {
	const nodes = 60
	random, g := rand.New(rand.NewPCG(1, 2)), simple.NewWeightedDirectedGraph(0, 0)
	for n := range nodes {
		g.AddNode(simple.Node(n))
	}
	var votes []vote
	for range 150 {
		v := vote{number(random.IntN(nodes - 10)), number(random.IntN(nodes)), float32(1 + random.IntN(9))}
		if v.from != v.to && !g.HasEdgeFromTo(int64(v.from), int64(v.to)) {
			votes = append(votes, v)
			g.SetWeightedEdge(g.NewWeightedEdge(simple.Node(v.from), simple.Node(v.to), float64(v.weight)))
		}
	}
	ranks, sum := pageRank(votes, nodes), 0.0
	for _, rank := range ranks {
		sum += rank
	}
	for n, want := range network.PageRank(g, damping, 1e-12) {
		if got := ranks[n] / sum; math.Abs(got-want) > 1e-3*want {
			t.Errorf("node %d has %g, and in Gonum %g", n, got, want)
		}
	}
}
