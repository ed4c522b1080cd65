//go:build integration

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/noctua-metrics/noctua/internal/testservers"
)

func TestMain(m *testing.M) {
	if os.Getenv("NOCTUA_TEST_MAIN") != "" {
		main()
	}
	os.Exit(m.Run())
}

func TestAnInterruptStopsTheQueryOnTheServer(t *testing.T) {
	for kind, test := range map[string]struct{ option, endless, running string }{
		testservers.Trino: {
			"source", "UNNEST(sequence(1, 9999)) AS a(a), UNNEST(sequence(a, 9999)) AS b(b), UNNEST(sequence(b, 9999)) AS c(n)",
			"system.runtime.queries WHERE state = 'RUNNING' AND query LIKE '%9999%' AND query NOT LIKE '%LIMIT 0' AND source",
		},
		testservers.Postgres: {
			"application_name", "(SELECT 1 AS n FROM pg_sleep(600)) AS a",
			"pg_stat_activity WHERE wait_event = 'PgSleep' AND application_name",
		},
	} {
		t.Run(kind, func(t *testing.T) {
			url, dir := testservers.URL(t, kind), t.TempDir()
			yaml := fmt.Sprintf("engine: %s?%s=interrupted\nsources: {s: {sql: %q, time: day}}\nmetrics: {m: {source: s, agg: sum, of: n}}",
				url, test.option, "SELECT DATE '2024-01-01' AS day, max(n) AS n FROM "+test.endless)
			if err := os.WriteFile(filepath.Join(dir, "noctua.yaml"), []byte(yaml), 0o600); err != nil {
				t.Fatal(err)
			}
			db, err := testservers.Connect(url)
			if err != nil {
				t.Fatal(err)
			}
			defer db.Close() //nolint:errcheck // it only reads

			var output bytes.Buffer
			command := exec.CommandContext(t.Context(), os.Args[0], "query", "m")
			command.Dir, command.Env, command.Stderr = dir, append(os.Environ(), "NOCTUA_TEST_MAIN=1"), &output
			if err := command.Start(); err != nil {
				t.Fatal(err)
			}
			await := func(want bool) {
				for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
					var runs bool
					if err := db.QueryRow("SELECT count(*) > 0 FROM " + test.running + " = 'interrupted'").Scan(&runs); err != nil {
						t.Fatal(err)
					}
					if runs == want {
						return
					}
				}
				t.Errorf("the server never said that running was %v", want)
			}
			await(true)
			_ = command.Process.Signal(os.Interrupt) // if it has ended, its output says why
			if err := command.Wait(); command.ProcessState.ExitCode() != 130 {
				t.Errorf("%v: %s", err, strings.TrimSpace(output.String()))
			}
			await(false)
		})
	}
}
