//go:build integration

package warehouse

import (
	"context"
	"net/url"
	"sync"
	"testing"

	"github.com/noctua-metrics/noctua/internal/testservers"
)

// These tests have servers of their own, which end with the process.
var servers = map[string]func() (*testservers.Secure, error){
	"trino": sync.OnceValues(func() (*testservers.Secure, error) {
		s, err := testservers.StartSecureTrino(testservers.TrinoOptions{
			Plugins: []string{"blackhole", "resource-group-managers"},
			Files: map[string]string{
				"etc/catalog/blackhole.properties": "connector.name=blackhole",
				"etc/access-control.properties":    "access-control.name=file\nsecurity.config-file=etc/rules.json",
				"etc/rules.json": `{"tables": [{"user": "analyst", "table": "payroll", "privileges": []},
					{"privileges": ["SELECT", "INSERT", "DELETE", "OWNERSHIP", "GRANT_SELECT"]}]}`,
				"etc/resource-groups.properties": "resource-groups.configuration-manager=file\nresource-groups.config-file=etc/groups.json",
				"etc/groups.json": `{"selectors": [{"source": "single", "group": "single"}, {"group": "all"}], "rootGroups": [
					{"name": "single", "softMemoryLimit": "100%", "hardConcurrencyLimit": 1, "maxQueued": 0},
					{"name": "all", "softMemoryLimit": "100%", "hardConcurrencyLimit": 100, "maxQueued": 100}]}`,
			},
		})
		if err != nil {
			return nil, err
		}
		return s, testservers.Exec(context.Background(), s.URL,
			"CREATE TABLE memory.default.payroll AS SELECT 1 AS n",
			"CREATE TABLE memory.default.numbers AS SELECT a * 100 + b AS n FROM UNNEST(sequence(0, 299)) AS x(a), UNNEST(sequence(0, 99)) AS y(b)",
			"CREATE TABLE blackhole.default.slow (n bigint) WITH (split_count = 1, pages_per_split = 1, rows_per_page = 1, page_processing_delay = '10m')",
			"CREATE VIEW memory.default.slow AS SELECT n FROM blackhole.default.slow")
	}),
	"postgres": sync.OnceValues(func() (*testservers.Secure, error) {
		// With settings that would change results, were they left alone.
		s, err := testservers.StartSecurePostgres("datestyle=SQL,DMY", "extra_float_digits=-5", "standard_conforming_strings=off", "transform_null_equals=on")
		if err != nil {
			return nil, err
		}
		return s, testservers.Exec(context.Background(), s.URL,
			"CREATE TABLE payroll AS SELECT 1 AS n",
			"CREATE TABLE numbers AS SELECT CAST(n AS bigint) AS n FROM generate_series(0, 29999) AS n",
			"CREATE VIEW slow AS SELECT CAST(1 AS bigint) AS n FROM pg_sleep(600)",
			"GRANT ALL ON numbers, slow TO analyst", "GRANT CREATE ON SCHEMA public TO analyst")
	}),
}

// server is one of them, as a test sees it.
type server struct {
	*testservers.Secure
	*testing.T
	kind string
}

func on(t *testing.T, kind string) server {
	secure, err := servers[kind]()
	if err != nil {
		t.Fatal(err)
	}
	return server{secure, t, kind}
}

func onBoth(t *testing.T, test func(*testing.T, server)) {
	for _, kind := range testservers.Kinds {
		t.Run(kind, func(t *testing.T) { test(t, on(t, kind)) })
	}
}

// either returns the one for this kind of server.
func (s server) either(trino, postgres string) string {
	return map[string]string{"trino": trino, "postgres": postgres}[s.kind]
}

// url signs in with a password.
func (s server) url(password string) string {
	return s.kind + "://" + url.UserPassword(testservers.User, password).String() + "@" + s.Address + s.either("/memory/default", "/postgres")
}

// open signs in over verified TLS. Options start with &.
func (s server) open(options string) *Warehouse {
	return open(s.T, s.url(testservers.Password)+"?sslrootcert="+s.Authority+options)
}

// named returns the option by which running knows a warehouse's queries.
func (s server) named(name string) string { return s.either("&source=", "&application_name=") + name }

// running returns how many slow queries of that name the server itself lists as not ended.
func (s server) running(name string) (count int) {
	db, err := testservers.Connect(s.URL)
	if err == nil {
		defer db.Close() //nolint:errcheck // it only read
		err = db.QueryRowContext(s.Context(), s.either(
			"SELECT count(*) FROM system.runtime.queries WHERE state NOT IN ('FINISHED', 'FAILED') AND source = '",
			"SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND application_name = '")+name+"'").Scan(&count)
	}
	if err != nil {
		s.Fatal(err)
	}
	return count
}
