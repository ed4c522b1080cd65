// Bench times whole noctua processes beside plain SQL on the same engine, after checking
// that they agree.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"time"

	"github.com/noctua-metrics/noctua/engine/duckdb"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/render"
)

type bench struct {
	noctua, dir string
	scale       float64
	runs        int
	duration    time.Duration
	only        *regexp.Regexp
	// filled lists the projects whose catalogs this run has filled.
	filled []string
}

// warehouses is set in a build with the tag integration, which runs their cases and no others.
var warehouses func(*bench, context.Context) ([]*grid.Grid, error)

func main() {
	log.SetFlags(0)
	var b bench
	flag.StringVar(&b.noctua, "noctua", "bin/noctua", "the binary to time")
	flag.StringVar(&b.dir, "dir", ".bench", "where the workloads are kept")
	flag.Float64Var(&b.scale, "scale", 1, "the workloads' size, as a share of the full one")
	flag.IntVar(&b.runs, "runs", 3, "how many times to run each command")
	flag.DurationVar(&b.duration, "duration", 30*time.Second, "how long each web case lasts")
	only := flag.String("only", "", "run only the cases that match this regular expression")
	sql := flag.Bool("sql", false, "run the statements on standard input; this is the baselines' process")
	on := flag.String("on", "", "the warehouse that -sql runs them on")
	flag.Parse()

	var err error
	if *sql {
		err = runStatements(context.Background(), *on, os.Stdin, os.Stdout)
	} else if b.only, err = regexp.Compile(*only); err == nil {
		err = b.run(context.Background())
	}
	if err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(ctx context.Context) (err error) {
	if b.noctua, err = filepath.Abs(b.noctua); err != nil {
		return err
	}
	if warehouses != nil {
		d := &grid.Document{Subtitle: fmt.Sprintf("%s/%s, %d cores. The median of %d runs.", runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), b.runs)}
		if d.Grids, err = warehouses(b, ctx); err != nil {
			return err
		}
		return render.Terminal{}.Draw(os.Stdout, d)
	}
	d := &grid.Document{Subtitle: fmt.Sprintf("%s/%s, %d cores, %s, DuckDB %s, scale %g. The median of %d runs; peak resident memory.",
		runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), runtime.Version(), duckdb.Version(), b.scale, b.runs)}
	for _, table := range []func(context.Context) (*grid.Grid, error){b.scorecards, b.growth, b.reports, b.queries, b.rollupBuilds, b.rollupReads, b.smallJobs, b.web, b.sqlOverhead, b.sqlStreaming, b.catalog} {
		g, err := table(ctx)
		if err != nil {
			return err
		}
		if len(g.Rows) > 0 {
			d.Grids = append(d.Grids, g)
		}
	}
	breadth, err := b.breadth(ctx)
	if len(breadth.Rows) > 0 {
		d.Grids = append(d.Grids, breadth)
	}
	return errors.Join(render.Terminal{}.Draw(os.Stdout, d), err)
}
