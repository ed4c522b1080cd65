package clients

import (
	"strings"
	"testing"
)

func TestCatalog(t *testing.T) {
	s := startSite(t)
	conn := connect(t, s.address(s.token))

	t.Run("answers as PostgreSQL would", func(t *testing.T) {
		for _, c := range []struct {
			sql, want string
			args      []any
		}{
			{sql: `SELECT table_name FROM information_schema.tables WHERE table_schema = current_schema() ORDER BY 1`, want: "metrics;refunds;report_cells;scorecard_results;stays"},
			{sql: `SELECT column_name, data_type FROM information_schema.columns WHERE table_name = $1 AND ordinal_position < $2 ORDER BY ordinal_position DESC LIMIT $3`,
				args: []any{"refunds", 9, 5}, want: "refunded|double precision;date|date"},
			{sql: `SELECT attname, format_type(atttypid, atttypmod), attrelid::regclass FROM pg_attribute WHERE attrelid = $1::regclass AND attnum = $2`,
				args: []any{"public.stays", 1}, want: "date|date|stays"},
			{sql: `SELECT obj_description(oid, 'pg_class') FROM pg_catalog.pg_class WHERE oid = '"stays"'::regclass`, want: "Each stay's nights and price"},
			{sql: `SELECT col_description(a.attrelid, a.attnum) FROM pg_attribute a, pg_class c WHERE attrelid = c.relname::regclass AND relname = 'stays' AND attname = 'gbv'`,
				want: "Gross booking value, in 100% of cases"},
			{sql: `SELECT relname FROM pg_class WHERE relname = ANY($1) OR relname ~ 'fund' OR relname LIKE 'report\_%' ORDER BY relname DESC`,
				args: []any{[]string{"stays", "it's"}}, want: "stays;report_cells;refunds"},
			{sql: `WITH pg_class AS (SELECT nspname FROM pg_namespace WHERE nspname <> ALL('{pg_catalog,information_schema}')) SELECT *, 7 / 2, -1 - -2 FROM pg_class`, want: "public|3|1"},
			{sql: `SELECT ARRAY[datname, 'a "b"', NULL], datacl, quote_ident(datname), quote_ident('a.b'), current_user FROM pg_database`, want: `[noctua a "b" <nil>]||noctua|"a.b"|analyst`},
			{sql: `SELECT typname, oid::regtype::text, to_regclass('stays'), to_regclass('payroll'), to_regtype('hstore') FROM pg_type WHERE oid = to_regtype($1)`,
				args: []any{"float8"}, want: "float8|double precision|stays||"},
			{sql: `SELECT nspname FROM pg_namespace WHERE nspname NOT LIKE $1::VARCHAR || '%' ESCAPE '/' ORDER BY 1`, args: []any{"p_/_"}, want: "information_schema;public"},
			{sql: `SELECT setting, has_table_privilege('stays', 'SELECT'), has_table_privilege('stays', 'INSERT') FROM pg_settings WHERE name = 'max_index_keys'`, want: "32|true|false"},
		} {
			if got, err := ask(t.Context(), conn, c.sql, c.args...); err != nil || strings.Join(got, ";") != c.want {
				t.Errorf("%s:\n got %q, %v\nwant %q", c.sql, got, err, c.want)
			}
		}
	})

	t.Run("shows only what the visitor may see", func(t *testing.T) {
		const sql = `SELECT relname FROM pg_class WHERE relname ~ 'payroll' UNION SELECT attname FROM pg_attribute WHERE attname ~ 'payroll'
			UNION SELECT column_name FROM information_schema.columns WHERE column_name ~ 'payroll' ORDER BY 1`
		finance := connect(t, s.address(strings.TrimSpace(s.noctua(t, "token", "create", "finance", "--groups", "finance"))))
		if got, err := ask(t.Context(), finance, sql); err != nil || strings.Join(got, ";") != "payroll;payroll_cost;payroll_grade" {
			t.Errorf("finance sees %q, %v", got, err)
		}
		if got, err := ask(t.Context(), conn, sql); err != nil || len(got) > 0 {
			t.Errorf("the analyst sees %q, %v", got, err)
		}
	})

	t.Run("refuses all else", func(t *testing.T) {
		for sql, want := range map[string]string{
			`SELECT 'payroll'::regclass FROM pg_class`:                                                              `relation "payroll" does not exist`,
			`SELECT * FROM pg_class, read_csv('` + s.dir + `/payroll.csv')`:                                         "cannot use read_csv in FROM",
			`SELECT * FROM pg_class, duckdb_settings()`:                                                             "cannot use duckdb_settings in FROM",
			`SELECT * FROM pg_catalog."payroll.csv"`:                                                                "does not exist",
			`SELECT * FROM pg_catalog.duckdb_databases`:                                                             "does not exist",
			`SELECT pg_read_file('noctua.yaml') FROM pg_class`:                                                      "function pg_read_file does not exist",
			`SELECT current_setting('temp_directory') FROM pg_class`:                                                "unrecognized configuration parameter",
			`SELECT repeat('a', 1000000000) FROM pg_class`:                                                          "function repeat does not exist",
			`SELECT relname || '` + strings.Repeat("a", 3000) + `' FROM pg_class`:                                   "over 2048 bytes",
			`WITH gone AS (DELETE FROM pg_class RETURNING oid) SELECT 1 FROM pg_class`:                              "read-only",
			`SELECT * INTO copied FROM pg_class`:                                                                    "read-only",
			`SELECT ` + strings.Repeat("nullif(", 20) + "relname" + strings.Repeat(", 'a')", 20) + ` FROM pg_class`: "too complex",
		} {
			if got, err := ask(t.Context(), conn, sql); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%.200s: got %q, %v; want an error with %q", sql, got, err, want)
			}
		}
	})
}
