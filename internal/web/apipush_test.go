package web

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/catalog"
)

const pushedProject = `-- noctua.yaml --
server: {url: SITE_URL}
sources:
  orders: {file: orders.csv, time: day, dimensions: [shop]}
  pay: {file: pay.csv, access: [hr]}
metrics:
  orders: {source: orders, agg: count}
-- orders.csv --
day,shop
2027-01-10,north
-- pay.csv --
amount
70
`

func (s *site) nodeFor(id catalog.ID, groups ...string) (app.Node, error) {
	return s.viewOf(groups...).Node(s.t.Context(), id)
}

func TestPushes(t *testing.T) {
	var clock movableClock
	s := newSite(t, pushedProject, clock.use)
	editor := []string{"Authorization", s.token("airflow", app.Editor)}
	event := func(job, input string) string {
		return fmt.Sprintf(`{"eventTime": "2027-01-15T01:00:00", "job": {"namespace": "n", "name": %q, "facets": {"plan": %q}}, "inputs": [{"namespace": "file", "name": %q}]}`,
			job, strings.Repeat("x", maxBodyBytes), s.dir+"/"+input)
	}
	var zipped bytes.Buffer
	packer := gzip.NewWriter(&zipped)
	must(packer.Write([]byte(event("zipped", "orders.csv"))))(t)
	_ = packer.Close()
	s.expect(s.ask(http.MethodPost, "/api/v1/lineage", zipped.String(), append(editor, "Content-Encoding", "gzip")...), http.StatusOK, `"events": 1`)
	s.expect(s.ask(http.MethodPost, "/api/v1/lineage/batch", "["+event("payroll", "pay.csv")+"]", editor...), http.StatusOK, `"jobs": 1`)
	s.expect(s.ask(http.MethodPost, "/api/v1/lineage", `{"job": {}}`, editor...), http.StatusBadRequest, "body:1: event 1")
	s.expect(s.ask(http.MethodPost, "/api/v1/catalog/push", `{"origin": "x", "edges": [{"from": "job:a", "relation": "likes", "to": "job:b"}]}`, editor...), http.StatusBadRequest, "edge 1")
	s.expect(s.ask(http.MethodPost, "/api/v1/catalog/push", `{"origin": "x"}`, "Authorization", s.token("reader", app.Viewer)), http.StatusForbidden, "only an editor")

	const open, closed = "job:openlineage/n/zipped", "job:openlineage/n/payroll"
	if err := s.runDue(); err != nil {
		t.Fatal(err)
	}
	for id, isShown := range map[catalog.ID]bool{open: true, closed: false, "table:file/pay.csv": false, "column:table:file/pay.csv#amount": false} {
		_, forAnybody := s.nodeFor(id)
		if _, forHR := s.nodeFor(id, "hr"); (forAnybody == nil) != isShown || forHR != nil {
			t.Errorf("%s: %v for anybody, and %v for hr", id, forAnybody, forHR)
		}
	}
	for _, step := range []struct {
		days    time.Duration
		isThere bool
	}{{119, true}, {2, false}} {
		clock.advance(step.days * 24 * time.Hour)
		fault := s.runDue()
		if _, err := s.nodeFor(open); fault != nil || (err == nil) != step.isThere {
			t.Errorf("%d days later: %v, %v", step.days, fault, err)
		}
	}
}

func TestAResultIsARead(t *testing.T) {
	var clock movableClock
	s := newSite(t, pushedProject, clock.use)
	ana, bo := s.token("ana", app.Viewer), s.token("bo", app.Viewer)
	query := func(token, metric string) {
		s.ask(http.MethodPost, "/api/v1/query", `{"metrics": ["`+metric+`"], "by": ["shop"]}`, "Authorization", token)
	}
	query(ana, "orders")
	query(ana, "orders")
	clock.advance(2 * time.Minute)
	query(ana, "ORDERS") // from the cache, or not, it is hers
	query(s.token("cy", app.Viewer), "typo")
	s.get("/metrics/orders/figures", "Authorization", bo)
	if err := s.runDue(); err != nil {
		t.Fatal(err)
	}
	for id, want := range map[catalog.ID]string{"metric:orders": "ana 2 bo 1 ", "table:file/orders.csv": "ana 2 bo 1 ", "dimension:shop": "ana 2 ", "source:pay": ""} {
		got := ""
		for _, reader := range must(s.viewOf("hr").Surroundings(t.Context(), id))(t).Readers {
			got += fmt.Sprint(reader.Name, " ", reader.Reads, " ")
		}
		if got != want {
			t.Errorf("%s is read by %q, want %q", id, got, want)
		}
	}
}
