package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"time"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// breadthCase asks for something through a door, and has plain SQL for figures that the answer must hold.
type breadthCase struct {
	name string
	data dataset
	door door
	read reader
	sql  string
	// partOnly means that the SQL does much less than the case, so it is no baseline.
	partOnly bool
}

// smallShare is the size of a case's small input beside its large one.
const smallShare = 0.001

// caseLimit ends a case that has turned quadratic, so that the others still run.
const caseLimit = 3 * time.Minute

// breadth runs each case once at each size. A case that fails does not stop the rest.
func (b *bench) breadth(ctx context.Context) (*grid.Grid, error) {
	g := &grid.Grid{Title: "Breadth", Columns: []grid.Column{
		{Left: true}, {Group: "Small", Header: "time"},
		{Group: "Large", Header: "time"}, {Group: "Large", Header: "CPU"}, {Group: "Large", Header: "memory"},
		{Group: "Plain SQL", Header: "time"}, {Group: "Plain SQL", Header: "CPU"}, {Group: "Cost", Header: "time"}, {Group: "Cost", Header: "CPU"},
	}, Captions: []string{"One run each, from an empty cache. A server's CPU and memory are those of its whole life, and a client's are added."}}
	baselines := map[[2]string]*process{}
	var faults []error
	for _, c := range breadthCases() {
		if !b.only.MatchString("breadth, " + c.name) {
			continue
		}
		small, _, err := b.tryCase(ctx, c, smallShare*b.scale, baselines)
		var large, plain *process
		if err == nil {
			large, plain, err = b.tryCase(ctx, c, b.scale, baselines)
		}
		if errors.Is(err, errNotInstalled) {
			log.Printf("%s: %v", c.name, err)
			continue
		} else if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", c.name, err))
			continue
		}
		log.Printf("%s: %.2f s", c.name, large.median())
		cells := []grid.Cell{grid.Text(c.name), small.time(), large.time(), large.cpuTime(), formatted(large.peak, `0.00,,," GB"`)}
		beside := make([]grid.Cell, 4)
		if !c.partOnly {
			beside = []grid.Cell{plain.time(), plain.cpuTime(), formatted(large.median()/plain.median(), `0.0"x"`), formatted(large.cpu/plain.cpu, `0.0"x"`)}
		}
		g.Rows = append(g.Rows, grid.Row{Cells: slices.Concat(cells, beside)})
	}
	return g, errors.Join(faults...)
}

// tryCase runs the SQL first, which also warms the file cache. Cases with the same SQL share its run.
func (b *bench) tryCase(ctx context.Context, c breadthCase, scale float64, baselines map[[2]string]*process) (ours, plain *process, err error) {
	dir, err := b.prepare(ctx, c.data, scale)
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, caseLimit)
	defer cancel()
	forgetPeak()
	if plain = baselines[[2]string{dir, c.sql}]; plain == nil {
		if plain, err = plainCSV(ctx, dir, c.sql); err != nil {
			return nil, nil, err
		}
		baselines[[2]string{dir, c.sql}] = plain
	}
	if err := os.RemoveAll(filepath.Join(dir, app.StateDir)); err != nil {
		return nil, nil, err
	}
	if ours, err = c.door(ctx, b, dir); err != nil {
		return nil, nil, err
	}
	want, err := parseFigures(plain.output)
	if err == nil {
		err = c.read(ours.output, want)
	}
	return ours, plain, err
}

// plainCSV has DuckDB write a query's rows itself, which is the least that any tool must do.
func plainCSV(ctx context.Context, dir, sql string) (*process, error) {
	p, err := sqlProcess([]string{"COPY (" + sql + ") TO 'plain.out' (FORMAT csv, HEADER)"})
	if err == nil {
		err = p.run(ctx, dir)
	}
	if err == nil {
		p.output, err = os.ReadFile(filepath.Join(dir, "plain.out"))
	}
	return p, err
}

// forgetPeak keeps the large answers that this process has checked out of its next child's peak memory.
func forgetPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0o200) // only Linux hands the peak on
}
