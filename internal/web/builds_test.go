package web

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/noctua-metrics/noctua/internal/app"
)

const builtProject = `-- noctua.yaml --
server: {url: SITE_URL}
sources:
  orders: {file: orders.csv, time: day}
  canary_staff: {file: staff.csv, access: [finance]}
  paid: {sql: FROM orders, time: day, materialize: day}
  firsts: {sql: SELECT min(day) AS day FROM paid, time: day, materialize: day}
  canary_pay: {sql: FROM canary_staff, materialize: whole}
rollups:
  cohorts: {source: firsts}
  canary_total: {source: canary_pay}
-- orders.csv --
day
2026-03-01
2026-03-02
-- staff.csv --
pay
987654
`

func TestTheRunsPageFollowsTheBuilds(t *testing.T) {
	s := newSite(t, builtProject)
	outsider, insider := []string{"Authorization", s.token("out", app.Viewer)}, []string{"Authorization", s.token("in", app.Viewer, "finance")}
	states := func(headers []string) string {
		var words []string
		for _, node := range gjson.Get(s.get("/api/v1/builds", headers...), "nodes").Array() {
			words = append(words, node.Get("name").String()+":"+node.Get("state").String())
		}
		return strings.Join(words, " ")
	}
	if got := states(outsider); got != "orders: paid:stale firsts:stale cohorts:stale" {
		t.Errorf("before a build: %s", got)
	}

	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		s.service.RunSchedules(ctx)
	}()
	const want = "orders: paid:current firsts:failed canary_staff: canary_pay:current cohorts:blocked canary_total:current"
	for ctx.Err() == nil && states(insider) != want {
		time.Sleep(100 * time.Millisecond)
	}
	stop()
	if <-stopped; states(insider) != want {
		t.Fatalf("a server left the nodes as %s", states(insider))
	}
	s.says(s.get("/builds", insider...), "depend on other days", "It needs firsts, which failed.")
	for _, path := range []string{"/builds", "/api/v1/builds"} {
		if page := s.get(path, outsider...); canary.MatchString(page) || !strings.Contains(page, "withheld") {
			t.Errorf("an outsider's %s is\n%s", path, page)
		}
	}

	if err := os.WriteFile(filepath.Join(s.dir, "staff.csv"), []byte("pay\n1\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	if got := states(insider); !strings.HasSuffix(got, "canary_pay:stale cohorts:blocked canary_total:stale") {
		t.Errorf("after a change: %s", got)
	}
}
