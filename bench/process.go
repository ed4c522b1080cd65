package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/noctua-metrics/noctua/engine/duckdb"
	"github.com/noctua-metrics/noctua/engine/warehouse"
	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// process is a command to time, and what its runs gave.
type process struct {
	args    []string
	env     []string
	input   string
	quiet   bool                         // its notes are shown only if it fails
	warm    bool                         // it keeps what an earlier run learnt of the files
	around  func(run func() error) error // if set, wraps each run, outside its time
	output  []byte
	seconds []float64
	peak    float64 // bytes
	cpu     float64 // seconds, of the last run
}

func (b *bench) noctuaProcess(args ...string) *process {
	return &process{args: append([]string{b.noctua}, args...)}
}

func sqlProcess(statements []string) (*process, error) {
	self, err := os.Executable()
	return &process{args: []string{self, "-sql"}, input: strings.Join(statements, ";\n")}, err
}

// run runs the process once in dir, from an empty state folder unless it is warm.
func (p *process) run(ctx context.Context, dir string) error {
	if p.around != nil {
		return p.around(func() error { return p.timedRun(ctx, dir) })
	}
	return p.timedRun(ctx, dir)
}

func (p *process) timedRun(ctx context.Context, dir string) error {
	if p.args[len(p.args)-1] != "-sql" && !p.warm {
		if err := os.RemoveAll(filepath.Join(dir, app.StateDir)); err != nil {
			return err
		}
	}
	var output, notes bytes.Buffer
	command := exec.CommandContext(ctx, p.args[0], p.args[1:]...)
	command.Dir, command.Stdin, command.Stdout, command.Stderr = dir, strings.NewReader(p.input), &output, struct{ io.Writer }{os.Stderr}
	if command.Env = append(command.Environ(), p.env...); p.quiet {
		command.Stderr = &notes
	}
	start := time.Now()
	if err := command.Run(); err != nil {
		return fmt.Errorf("%.200s: %w\n%.2000s", strings.Join(p.args, " "), err, &notes)
	}
	p.seconds, p.output = append(p.seconds, time.Since(start).Seconds()), output.Bytes()
	p.peak, p.cpu = max(p.peak, peakBytes(command.ProcessState)), cpuSeconds(command.ProcessState)
	return nil
}

func cpuSeconds(state *os.ProcessState) float64 {
	return (state.UserTime() + state.SystemTime()).Seconds()
}

func peakBytes(state *os.ProcessState) float64 {
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return peak
}

// race checks a first run of each process, which also warms the file cache. It then times them in
// turns, so that a busy moment falls on all alike. A run that takes a minute is not repeated.
func (b *bench) race(ctx context.Context, dir string, agree func() error, processes ...*process) error {
	for _, p := range processes {
		if err := p.run(ctx, dir); err != nil {
			return err
		}
	}
	if err := agree(); err != nil {
		return fmt.Errorf("the results disagree: %w", err)
	}
	for range b.runs {
		for _, p := range processes {
			if err := p.runAgain(ctx, dir); err != nil {
				return err
			}
		}
	}
	return nil
}

// runAgain adds a timed run. A virtual machine can take seconds to get back memory that has lain free,
// so a short run would pay for whatever ran before it; it follows an untimed one of its own instead.
func (p *process) runAgain(ctx context.Context, dir string) error {
	if p.seconds[0] > 60 {
		return nil
	}
	if timed := p.seconds; timed[0] < 10 {
		if err := p.run(ctx, dir); err != nil {
			return err
		}
		p.seconds = timed
	}
	return p.run(ctx, dir)
}

func (p *process) median() float64 {
	timed := slices.Sorted(slices.Values(p.seconds[min(1, len(p.seconds)-1):]))
	return (timed[(len(timed)-1)/2] + timed[len(timed)/2]) / 2
}

func formatted(value float64, pattern string) grid.Cell {
	format, _ := grid.ParseFormat(pattern) // the patterns are constants
	return grid.Number(value, format)
}

func (p *process) time() grid.Cell { return formatted(p.median(), `0.00" s"`) }

func (p *process) cpuTime() grid.Cell { return formatted(p.cpu, `0.00" s"`) }

// cells returns the time and memory, and for a baseline how many times faster ours is.
func (p *process) cells(ours *process) []grid.Cell {
	if p == nil {
		return make([]grid.Cell, 3)
	}
	cells := []grid.Cell{p.time(), formatted(p.peak, `0.00,,," GB"`)}
	if p != ours {
		cells = append(cells, formatted(p.median()/ours.median(), `0.0"x"`))
	}
	return cells
}

func contenderColumns(baselines ...string) []grid.Column {
	columns := []grid.Column{{Left: true}, {Group: "Noctua", Header: "time"}, {Group: "Noctua", Header: "memory"}}
	for _, name := range baselines {
		columns = append(columns, grid.Column{Group: name, Header: "time"}, grid.Column{Group: name, Header: "memory"}, grid.Column{Group: name, Header: "ratio"})
	}
	return columns
}

// runStatements prints, as JSON, the rows of each statement by column name. A warehouse gets as many at
// once as Noctua would send it.
func runStatements(ctx context.Context, warehouseURL string, in io.Reader, out io.Writer) error {
	text, err := io.ReadAll(in)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	var query func(context.Context, string, func(arrow.RecordBatch) error) error
	if warehouseURL != "" {
		remote, err := warehouse.Open(warehouseURL)
		if err != nil {
			return err
		}
		query = remote.Query
	} else {
		// The baselines get the settings that speed up Noctua's own reads.
		db, err := duckdb.Open(ctx, "SET GLOBAL parquet_metadata_cache = true", "SET enable_external_file_cache = false")
		if err != nil {
			return err
		}
		defer db.Close()
		query = db.Query
		group.SetLimit(1)
	}
	statements := strings.Split(string(text), ";\n")
	results := make([][]sqlRow, len(statements))
	for i, statement := range statements {
		group.Go(func() error {
			return query(ctx, statement, func(batch arrow.RecordBatch) error {
				results[i] = append(results[i], rowsOf(batch)...)
				return nil
			})
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(results)
}

func rowsOf(batch arrow.RecordBatch) []sqlRow {
	rows := make([]sqlRow, batch.NumRows())
	for i := range rows {
		rows[i] = sqlRow{}
		for j, column := range batch.Columns() {
			value := column.GetOneForMarshal(i)
			if text, ok := value.(string); ok {
				value = strings.Clone(text)
			}
			rows[i][batch.ColumnName(j)] = value
		}
	}
	return rows
}

type sqlRow map[string]any

// number returns a column's value, and 0 for null.
func (r sqlRow) number(column string) float64 {
	value, _ := r[column].(float64)
	return value
}

func agrees(a, b float64) bool { return math.Abs(a-b) <= 1e-9*math.Abs(b) }
