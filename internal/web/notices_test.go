package web

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/deliver/delivertest"
)

const followedShop = tokensOnly + `sources:
  orders: {file: orders.csv, time: day, complete: all}
  canary_pay: {file: pay.csv, access: [finance]}
metrics:
  revenue: {source: orders, agg: sum, of: amount, owner: cleo@example.com}
  doubled: {formula: 2 * revenue}
  canary_pay: {source: canary_pay, agg: count}
-- orders.csv --
day,amount
2027-01-05,30
-- pay.csv --
amount
1
`

func (s *timeline) follow(visitor app.Visitor, id catalog.ID) {
	s.t.Helper()
	if err := s.viewAs(visitor).Follow(s.t.Context(), id, true); err != nil {
		s.t.Fatal(err)
	}
}

// expectNews compares the unread notices, the latest first, and marks them as read.
func (s *timeline) expectNews(visitor app.Visitor, want ...string) {
	s.t.Helper()
	view := s.viewAs(visitor)
	inbox, err := view.Inbox(s.t.Context(), app.Paging{})
	var got []string
	for _, notice := range inbox.Notices[:inbox.Unread] {
		got = append(got, strings.TrimSpace(notice.Title+". "+notice.Text))
	}
	if err == nil && len(got) > 0 {
		err = view.ReadNotices(s.t.Context(), inbox.Notices[0].ID)
	}
	if !slices.Equal(got, want) || err != nil {
		s.t.Errorf("%s is told %q, want %q: %v", visitor.Name, got, want, err)
	}
}

func TestFollowersHearOnceOfAChangeOrAFailure(t *testing.T) {
	t.Parallel()
	s := newTimeline(t, followedShop)
	first, second := app.Visitor{Name: "ana+data@example.com", Role: app.Editor}, app.Visitor{Name: "dev@example.com"}
	s.take(lodging())
	s.follow(first, "metric:revenue")
	s.follow(first, staysTable)
	third := app.Visitor{Name: "eli@example.com"}
	s.follow(third, "metric:doubled")
	s.rewrite("noctua.yaml", strings.NewReplacer("agg: sum, of: amount", "agg: max, of: amount * 1").Replace)
	s.follow(second, "metric:revenue") // too late for that
	s.follow(second, "metric:doubled")
	s.expectNews(first, "The definition of metric revenue has changed.")
	s.expectNews(second)
	s.expectNews(third, "The definition of metric revenue has changed. You follow metric doubled, which rests on it.")

	changed := lodging()
	changed.Nodes[0].Description, changed.Nodes[0].Columns = "No news", []catalog.Column{{Name: "price", Type: "text"}}
	s.take(changed)
	s.expectNews(first, "The definition of table stays_daily has changed. Column price was double, and is now text.\nColumn market is gone.")
	if err := s.viewAs(first).Edit(t.Context(), "metric:revenue", app.NodeEdit{Status: new(catalog.Deprecated), StatusNote: "Use net"}); err != nil {
		t.Fatal(err)
	}
	s.expectNews(second, "The metric revenue is deprecated. Use net")
	s.expectNews(first)

	for _, at := range []string{"2027-01-15 13:00", "2027-01-16 13:00"} {
		if err := os.Remove(filepath.Join(s.dir, "orders.csv")); err != nil {
			t.Fatal(err)
		}
		s.runAt(at)
		s.runAt(at)
		s.expectNews(first, "Source orders cannot be read. You follow metric revenue, which rests on it.")
		s.expectNews(second, "Source orders cannot be read. You follow metric doubled, which rests on it.")
		s.rewrite("orders.csv", func(string) string { return "day,amount\n2027-01-05,30\n" })
		s.runAt(at)
		s.expectNews(first)
	}
}

func TestNoticesAreMailedOnceAndGiveNothingAway(t *testing.T) {
	server := delivertest.StartSMTP(t)
	for _, setting := range server.Env() {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	s := newTimeline(t, followedShop)
	insider := app.Visitor{Name: "dev@example.com", Groups: []string{"finance"}}
	s.follow(insider, "metric:canary_pay")
	s.rewrite("noctua.yaml", strings.NewReplacer("agg: count", "agg: sum, of: amount").Replace)
	if _, err := s.viewAs(insider).AskForDescription(t.Context(), "metric:revenue", "With tax?"); err != nil {
		t.Fatal(err)
	}
	server.FailNext(1, 451)
	for range 3 {
		s.runAt("2027-01-15 12:05")
	}
	sent := server.Messages()
	if len(sent) != 2 {
		t.Fatalf("%d messages were sent: %v", len(sent), sent)
	}
	if m := sent[0]; m.To[0] != "dev@example.com" || canary.MatchString(m.Subject+m.Text) || !strings.Contains(m.Text, s.url+"/inbox") {
		t.Errorf("the follower got %v", m)
	}
	if m := sent[1]; m.To[0] != "cleo@example.com" || m.Subject != "dev@example.com asks for a description of metric revenue" || !strings.Contains(m.Text, "With tax?") {
		t.Errorf("the owner got %v", m)
	}
	s.expectNews(app.Visitor{Name: insider.Name}) // having left the group
	s.expectNews(insider, "The definition of metric canary_pay has changed.")
}

func TestFollowersHearWhenTheLastOriginDropsANode(t *testing.T) {
	t.Parallel()
	s, visitor := newTimeline(t, followedShop), app.Visitor{Name: "dev@example.com", Groups: []string{"finance"}}
	nodes := []catalog.Node{{ID: "table:hive/mart.stays"}}
	s.take(catalog.Snapshot{Origin: "first", Nodes: nodes}).take(catalog.Snapshot{Origin: "second", Nodes: nodes})
	s.follow(visitor, nodes[0].ID)
	s.take(catalog.Snapshot{Origin: "first"})
	s.expectNews(visitor)
	s.take(catalog.Snapshot{Origin: "second"})
	s.expectNews(visitor, "The table stays is gone.")
}

func TestASharedDimensionsHistoryTellsNothingOfAClosedOne(t *testing.T) {
	t.Parallel()
	s := newTimeline(t, strings.Replace(followedShop, "access: [finance]", "access: [finance], dimensions: {size: {expr: amount, description: canary}}", 1))
	tells := func(groups ...string) bool {
		changes, _ := s.viewAs(app.Visitor{Name: "dev@example.com", Groups: groups}).History(t.Context(), "dimension:size", app.Paging{})
		return slices.ContainsFunc(changes, func(c catalog.Change) bool { return c.Old == "canary" })
	}
	tells("finance") // which fills the catalog
	s.rewrite("noctua.yaml", strings.NewReplacer("complete: all", "complete: all, dimensions: {size: amount}").Replace)
	if !tells("finance") || tells() {
		t.Errorf("finance is told: %t; others are told: %t", tells("finance"), tells())
	}
}
