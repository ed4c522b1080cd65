package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/sheets/sheetstest"
)

// door asks a project for something once, and returns the answer with what it cost.
type door func(ctx context.Context, b *bench, dir string) (*process, error)

var errNotInstalled = errors.New("skipped, because its program or packages are not installed")

func command(args string) door { return commandReading("", args) }

// commandReading gives the command a file of the project as its input.
func commandReading(file, args string) door {
	return func(ctx context.Context, b *bench, dir string) (*process, error) {
		p := b.noctuaProcess(strings.Fields(args)...)
		if p.warm, p.quiet = true, true; file != "" {
			input, err := os.ReadFile(filepath.Join(dir, file))
			if err != nil {
				return nil, err
			}
			p.input = string(input)
		}
		return p, p.run(ctx, dir)
	}
}

// after times only the second of two doors.
func after(first, second door) door {
	return func(ctx context.Context, b *bench, dir string) (*process, error) {
		if _, err := first(ctx, b, dir); err != nil {
			return nil, err
		}
		return second(ctx, b, dir)
	}
}

// checkedBy times a door that gives no figures, and takes the answer of one that shows what it did.
func checkedBy(timed, shown door) door {
	return func(ctx context.Context, b *bench, dir string) (*process, error) {
		p, err := timed(ctx, b, dir)
		if err != nil {
			return nil, err
		}
		proof, err := shown(ctx, b, dir)
		if err == nil {
			p.output = proof.output
		}
		return p, err
	}
}

// drafted times a command that writes a project, and takes the answer of one that uses it.
func drafted(args, use string) door {
	return func(ctx context.Context, b *bench, dir string) (*process, error) {
		project := filepath.Join(dir, "noctua.yaml")
		if err := os.Remove(project); err != nil {
			return nil, err
		}
		return checkedBy(command(args), command(use))(ctx, b, dir)
	}
}

// served times one use of a new server.
func served(use func(ctx context.Context, s *server, p *process) error) door {
	return func(ctx context.Context, b *bench, dir string) (*process, error) {
		if err := b.fillCatalog(ctx, dir); err != nil {
			return nil, err
		}
		s, err := b.serveWarm(ctx, dir)
		if err != nil {
			return nil, err
		}
		p, began := &process{}, time.Now()
		err = use(ctx, s, p)
		p.seconds = []float64{time.Since(began).Seconds()}
		err = errors.Join(err, s.stop())
		p.cpu, p.peak = p.cpu+cpuSeconds(s.state), p.peak+peakBytes(s.state)
		return p, err
	}
}

// fillCatalog gives a project the state, but not the cache, of one whose catalog is filled. A new server would
// else do that beside the request.
func (b *bench) fillCatalog(ctx context.Context, dir string) error {
	state, kept := filepath.Join(dir, app.StateDir), filepath.Join(dir, ".filled")
	if !slices.Contains(b.filled, dir) {
		if _, err := command("import")(ctx, b, dir); err != nil {
			return err
		}
		if err := errors.Join(os.RemoveAll(filepath.Join(state, "cache")), os.RemoveAll(kept), os.Rename(state, kept)); err != nil {
			return err
		}
		b.filled = append(b.filled, dir)
	}
	return os.CopyFS(state, os.DirFS(kept))
}

func get(path string) door { return post(path, "") }

// post asks again for as long as a page shows progress.
func post(path, body string) door {
	return served(func(ctx context.Context, s *server, p *process) error {
		var answer bytes.Buffer
		err := errPending
		for errors.Is(err, errPending) {
			err = s.send(ctx, ask{path: path, body: body}, &answer)
		}
		p.output = answer.Bytes()
		return err
	})
}

// exposing evaluates a flag for each of the project's ids, and counts the exposures that were logged.
func exposing(clients int) door {
	return func(ctx context.Context, b *bench, dir string) (*process, error) {
		ids, err := os.ReadFile(filepath.Join(dir, "ids.txt"))
		if err = errors.Join(err, os.RemoveAll(filepath.Join(dir, "exposures"))); err != nil {
			return nil, err
		}
		p, err := served(func(ctx context.Context, s *server, _ *process) error {
			var asking errgroup.Group
			asking.SetLimit(clients)
			for id := range strings.FieldsSeq(string(ids)) {
				asking.Go(func() error {
					return s.sendAll(ctx, ask{path: "/ofrep/v1/evaluate/flags/live", body: fmt.Sprintf(`{"context": {"targetingKey": %q}}`, id), shows: "SPLIT"})
				})
			}
			return asking.Wait()
		})(ctx, b, dir)
		logs, _ := filepath.Glob(filepath.Join(dir, "exposures", "*.jsonl")) // the pattern is sound
		logged := 0
		for i := 0; i < len(logs) && err == nil; i++ {
			var lines []byte
			lines, err = os.ReadFile(logs[i])
			logged += bytes.Count(lines, []byte("\n"))
		}
		if err != nil {
			return nil, err
		}
		p.output = fmt.Appendf(nil, `{"logged": %d}`, logged)
		return p, nil
	}
}

// port gives a statement's rows as CSV.
func port(sql string) door {
	return served(func(ctx context.Context, s *server, p *process) error {
		conn, err := s.connect(ctx)
		if err != nil {
			return err
		}
		result := conn.ExecParams(ctx, sql, nil, nil, nil, nil)
		for _, field := range result.FieldDescriptions() {
			p.output = append(append(p.output, field.Name...), ',')
		}
		for result.NextRow() {
			p.output = append(append(p.output, '\n'), bytes.Join(result.Values(), []byte(","))...)
		}
		_, err = result.Close()
		return errors.Join(err, conn.Close(ctx))
	})
}

func (s *server) connect(ctx context.Context) (*pgconn.PgConn, error) {
	return pgconn.Connect(ctx, "postgres://bench@"+s.sqlAddress+"/noctua?sslmode=disable")
}

// python and r run a call of the repository's client, and print its frame as CSV.
func python(call string) door {
	// Debian's pandas is for its own Python, which need not be the first on the PATH.
	return client("/usr/bin/python3", "-Bc", "import pandas",
		"import sys; sys.path.insert(0, 'clients/python'); import noctua; noctua.Client()."+call+".to_csv(sys.stdout)")
}

func r(call string) door {
	return client("Rscript", "-e", "library(curl); library(jsonlite)",
		"source('clients/r/R/client.R'); client <- noctua_client(); write.csv(Filter(is.atomic, "+call+"), na = '')")
}

func client(program, flag, imports, script string) door {
	use := served(func(ctx context.Context, s *server, p *process) error {
		p.args, p.env, p.warm, p.quiet = []string{program, flag, script}, []string{"NOCTUA_URL=" + s.url, "NOCTUA_TOKEN=", "no_proxy=127.0.0.1"}, true, true
		return p.run(ctx, ".")
	})
	return func(ctx context.Context, b *bench, dir string) (*process, error) {
		if exec.CommandContext(ctx, program, flag, imports).Run() != nil {
			return nil, errNotInstalled
		}
		return use(ctx, b, dir)
	}
}

// publish delivers to a stand-in for Google Sheets, whose own time counts but not its CPU, and gives the data tab.
func publish(args string) door {
	return func(ctx context.Context, b *bench, dir string) (*process, error) {
		host := &outsideTests{dir: dir}
		google := sheetstest.Start(host)
		defer host.cleanup()
		google.AddSpreadsheet(spreadsheet)
		p := b.noctuaProcess(append(strings.Fields(args), "--deliver")...)
		p.env, p.quiet = google.Env(), true
		err := p.run(ctx, dir)
		p.output = asCSV(google.Cells(spreadsheet, "Figures"))
		return p, err
	}
}

// outsideTests is as much of a test as sheetstest needs.
type outsideTests struct {
	testing.TB
	dir     string
	cleanup func()
}

func (t *outsideTests) Helper()           {}
func (t *outsideTests) TempDir() string   { return t.dir }
func (t *outsideTests) Cleanup(f func())  { t.cleanup = f }
func (t *outsideTests) Fatal(args ...any) { log.Fatal(args...) }
