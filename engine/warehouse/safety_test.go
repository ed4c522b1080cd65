//go:build integration

package warehouse

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/noctua-metrics/noctua/internal/testservers"
)

func TestPasswordsOverTLS(t *testing.T) {
	onBoth(t, func(t *testing.T, s server) {
		const who = "SELECT current_user"
		right, trusted := s.url(testservers.Password), "?sslrootcert="+s.Authority
		byOtherName := strings.Replace(right, "127.0.0.1", "localhost", 1)
		wantRows(t, open(t, right+trusted), who, "analyst")
		wantRows(t, open(t, right+"?sslmode=require"), who, "analyst")
		wantFault(t, open(t, s.url("opensesame")+trusted), who, ErrSignIn, "check the user and the password")
		wantFault(t, open(t, right+"?sslmode=verify-full"), who, ErrUnreachable, "signed by unknown authority")
		wantFault(t, open(t, byOtherName+trusted), who, ErrUnreachable, "wanted to match localhost")
		if s.kind == "postgres" { // Trino itself refuses a name that is not on its certificate
			wantRows(t, open(t, byOtherName+trusted+"&sslmode=verify-ca"), who, "analyst")
			wantRows(t, open(t, right+trusted+"&channel_binding=require"), who, "analyst")
			wantFault(t, open(t, right+"?sslmode=disable"), who, ErrSignIn, "no encryption")
			wantFault(t, open(t, right+"x"+trusted), who, ErrUnreachable, `database "postgresx" does not exist`)
		}
	})
}

func TestTokens(t *testing.T) {
	s := on(t, "trino")
	url := "trino://" + s.Address + "?sslrootcert=" + s.Authority + "&token="
	wantRows(t, open(t, url+testservers.Token(time.Now().Add(time.Hour))), "SELECT current_user", "analyst")
	wantFault(t, open(t, url+testservers.Token(time.Now().Add(-time.Hour))), "SELECT 1", ErrSignIn, "the token has expired")
	wantFault(t, open(t, url+"opensesame"), "SELECT 1", ErrSignIn, "401")
}

func TestQueriesCannotWrite(t *testing.T) {
	onBoth(t, func(t *testing.T, s server) {
		w := s.open("")
		if err := w.Exec(t.Context(), "CREATE TABLE kept (n integer)", "INSERT INTO kept VALUES (1)"); err != nil {
			t.Fatal(err)
		}
		wantFault(t, w, "INSERT INTO kept VALUES (2)", ErrReadOnly, "only a query")
		wantFault(t, w, "SELECT 1; INSERT INTO kept VALUES (2)", nil, s.either("mismatched input ';'", "multiple commands"))
		if s.kind == "postgres" {
			wantFault(t, w, "WITH gone AS (DELETE FROM kept RETURNING n) SELECT * FROM gone", ErrReadOnly, "read-only transaction")
			wantFault(t, w, "SELECT * INTO copied FROM kept", ErrReadOnly, "read-only transaction")
			if err := w.Exec(t.Context(), "INSERT INTO kept VALUES (3)", "SELECT 1 / 0"); err == nil {
				t.Error("no error")
			}
		} else {
			wantFault(t, w, "WITH a AS (SELECT 2) INSERT INTO kept TABLE a", nil, "mismatched input 'INSERT'")
		}
		wantRows(t, w, "SELECT n FROM kept", "1")
	})
}

func TestKindsOfFault(t *testing.T) {
	onBoth(t, func(t *testing.T, s server) {
		w := s.open("")
		wantFault(t, w, "SELECT * FROM absent", ErrNotFound, "absent")
		wantFault(t, w, "SELECT * FROM nowhere.absent", ErrNotFound, "nowhere")
		wantFault(t, w, "SELECT * FROM payroll", ErrPermission, "payroll")
		wantFault(t, w, "SELECT CAST('a guard''s text ' || CAST(n AS varchar) AS integer) FROM numbers WHERE n = 7", nil, "a guard's text 7")
		wantFault(t, w, "SELECT "+strings.Repeat("NOT ", 50000)+"true", ErrTooComplex, "fewer metrics")
		wantFault(t, w, s.either("SELECT '"+strings.Repeat("x", 1_000_000)+"'", "SELECT 1"+strings.Repeat(", 1", 1700)), ErrTooComplex, "fewer metrics")
		if _, err := w.Describe(t.Context(), "SELECT * FROM payroll"); !errors.Is(err, ErrPermission) {
			t.Errorf("described with %v", err)
		}
		if counts := w.Counts(); counts.Queries != 7 || counts.Retries != 0 {
			t.Errorf("got %+v", counts)
		}
	})
	s := on(t, "trino")
	wantFault(t, s.open("&session.query_max_memory_per_node=1kB"), "SELECT count(DISTINCT n) FROM numbers", ErrOutOfMemory, "memory limit")
	wantFault(t, s.open("&session.query_max_run_time=1ms"), "SELECT * FROM slow", ErrTimeout, "maximum time limit")
	wantFault(t, s.open("&session.nonsense=1"), "SELECT 1", nil, "nonsense")
}

// startSlow starts queries that take ten minutes, and returns a function that cancels them and waits.
func startSlow(t *testing.T, w *Warehouse, queries int) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, queries)
	for range queries {
		go func() {
			_, err := read(ctx, w, "SELECT n FROM slow")
			ended <- err
		}()
	}
	return func() {
		cancel()
		for range queries {
			if err := <-ended; !errors.Is(err, context.Canceled) {
				t.Errorf("got %v", err)
			}
		}
	}
}

func TestTheBoundAndCancellationReachTheServer(t *testing.T) {
	onBoth(t, func(t *testing.T, s server) {
		w := s.open("&max_queries=2" + s.named("bounded"))
		stop := startSlow(t, w, 5)
		eventually(t, "two run", func() bool { return s.running("bounded") >= 2 })
		time.Sleep(300 * time.Millisecond)
		if running, sent := s.running("bounded"), w.Counts().Queries; running != 2 || sent > 2 {
			t.Errorf("%d run, of %d sent", running, sent)
		}
		stop()
		eventually(t, "none runs", func() bool { return s.running("bounded") == 0 })
		wantRows(t, w, "SELECT 1", "1")
	})
}

func TestATimeOutReachesTheServerAndIsNotRetried(t *testing.T) {
	onBoth(t, func(t *testing.T, s server) {
		w := s.open("&query_timeout=2s" + s.named("timed"))
		wantFault(t, w, "SELECT n FROM slow", ErrTimeout, "did not finish the query in 2s")
		eventually(t, "none runs", func() bool { return s.running("timed") == 0 })
		if sent := w.Counts().Queries; sent != 1 {
			t.Errorf("sent %d", sent)
		}
	})
}

func TestPostgresSettingsLastForOneTransaction(t *testing.T) {
	s := on(t, "postgres")
	w := s.open("&query_timeout=57s&work_mem=64MB&search_path=a,%22b'%22&max_queries=1")
	wantRows(t, w, "SELECT current_setting('statement_timeout'), current_setting('work_mem'), current_setting('search_path')", `1min|64MB|a,"b'"`)
	var zone string
	if err := w.driver.(*postgres).pool.QueryRow(t.Context(), "SHOW timezone").Scan(&zone); err != nil || zone != "Asia/Kathmandu" {
		t.Errorf("the session is left in %s: %v", zone, err)
	}
	t.Setenv("PGOPTIONS", "-c statement_timeout=500") // as an owner's ALTER ROLE would
	wantFault(t, s.open(""), "SELECT n FROM slow", ErrTimeout, "statement timeout")
}

func TestPostgresRetriesAfterLosingItsProcess(t *testing.T) {
	s := on(t, "postgres")
	w := s.open(s.named("ended"))
	stop := startSlow(t, w, 1)
	defer stop()
	eventually(t, "it runs", func() bool { return s.running("ended") == 1 })
	if err := testservers.Exec(t.Context(), s.URL, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'ended'"); err != nil {
		t.Fatal(err)
	}
	eventually(t, "it runs again", func() bool { return w.Counts().Retries == 1 && s.running("ended") == 1 })
}

func TestTrinoRetriesAFullQueue(t *testing.T) {
	s := on(t, "trino")
	w := s.open(s.named("single"))
	stop := startSlow(t, w, 1)
	eventually(t, "it runs", func() bool { return s.running("single") == 1 })
	wantFault(t, w, "SELECT 1", ErrBusy, "(tried 4 times)")
	stop()
	eventually(t, "none runs", func() bool { return s.running("single") == 0 })
	wantRows(t, w, "SELECT 1", "1")
}
