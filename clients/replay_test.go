package clients

import (
	"fmt"
	"strings"
	"testing"
)

const (
	supersetStatements = "testdata/superset.sql"
	statementSeparator = "\n----\n"
)

// supersetCharts are time series of a ratio, each with the `noctua query` that gives its points.
var supersetCharts = []struct {
	by, grain, days string
	series          int
	query           []string
}{
	{by: "country", grain: "P1M", days: "No filter", query: []string{"price_per_night", "--by", "country", "--grain", "month"}},
	// The data make this tier the dearest.
	{by: "guest.tier", grain: "P1W", days: "2026-02-02 : 2026-03-02", series: 1,
		query: []string{"price_per_night", "--by", "guest.tier", "--grain", "week", "--from", "2026-02-02", "--to", "2026-03-01", "--where", "guest.tier = 'gold'"}},
}

func TestStatementsThatSupersetSent(t *testing.T) {
	s := startSite(t)
	conn := connect(t, s.address(s.token)+"&default_query_exec_mode=simple_protocol")
	// The rows of a statement, by some words that only it has. Any other gives none.
	answers := map[string][]string{
		"DATE_TRUNC('month'": s.query(t, supersetCharts[0].query...), "DATE_TRUNC('week'": s.query(t, supersetCharts[1].query...),
		"AS price": s.query(t, "price_per_night", "--by", "channel"), "SELECT pg_backend_pid()": {fmt.Sprint(conn.PgConn().PID())},
		"SELECT DISTINCT channel": {"app", "web"}, "c.relkind in ('r', 'p')": visibleTables,
		"select pg_catalog.version()": {"PostgreSQL 16.4 (Noctua)"}, "select current_schema()": {"public"}, "SELECT 1": {"1"},
		"show transaction isolation level": {"read committed"}, "show standard_conforming_strings": {"on"},
		"SELECT datname": {"noctua"}, "SELECT nspname": {"information_schema", "public"}, "select relname": {"stays"},
		"SELECT c.oid": {"16387"}, "as table_comment": {"Each stay's nights and price"},
		"format_type(a.atttypid": {
			"date|date||false|16387|The day, in the project's time zone||", "country|text||false|16387|||", "channel|text||false|16387|||",
			"guest.tier|text||false|16387|||",
			"gbv|double precision||false|16387|Gross booking value, in 100% of cases||", "nights|double precision||false|16387|||",
			"price_per_night|double precision||false|16387|||",
		},
	}
	for sql := range strings.SplitSeq(readFile(t, supersetStatements), statementSeparator) {
		got, err := ask(t.Context(), conn, sql)
		if err != nil {
			t.Fatalf("%s: %v", sql, err)
		}
		for words, want := range answers {
			if strings.Contains(sql, words) {
				sameRows(t, sql, got, want)
				delete(answers, words)
				got = nil
				break
			}
		}
		if len(got) > 0 {
			t.Errorf("%s: got %q, want no rows", sql, got)
		}
	}
	for words := range answers {
		t.Errorf("no statement has %q", words)
	}
}
