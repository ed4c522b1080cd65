package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/internal/grid"
)

func rollupProject() string {
	yaml, names := metricsYAML()
	return `sources:
  events: {file: days, time: ts, subjects: {user: user_id}, dimensions: [channel, device]}
  users: {file: ../users.parquet, describes: {user: user_id}, dimensions: [country, platform]}
` + yaml + fmt.Sprintf(`  price: {formula: gbv / nights}
  book_rate: {formula: books / searches}
reports:
  additive: {metrics: [%s, price, book_rate], by: [channel, country], periods: [week, mtd, qtd, ytd], compare: [wow, mom, yoy]}
rollups:
  by_market: {source: events, dimensions: [channel, device, country]}
`, strings.Join(names, ", "))
}

// rollupCases are commands, and what the API is asked for the same. Its day moves, so that no result is cached.
var rollupCases = []struct {
	name, args string
	api        func(day string) ask
}{
	{"rollup, a report", "report additive --as-of 2025-11-19", func(day string) ask {
		return ask{path: "/api/v1/reports/additive?as_of=" + day, shows: `"JP"`}
	}},
	{"rollup, a query", "query gbv,books,price --by country --grain month", func(day string) ask {
		return ask{"/api/v1/query", `{"metrics": ["gbv", "books", "price"], "by": ["country"], "grain": "month", "to": "` + day + `"}`, `"JP"`}
	}},
}

// byDay returns a project over the two years of events, in a file for each day.
func (b *bench) byDay(ctx context.Context) (string, error) {
	dir, err := b.generate(ctx, twoYears, reportProject())
	if err != nil {
		return "", err
	}
	dir = filepath.Join(dir, "daily")
	if _, err := os.Stat(filepath.Join(dir, "days")); err != nil {
		log.Print("two years: writing a file for each day")
		writer, err := sqlProcess([]string{"COPY (SELECT *, CAST(ts AS DATE) AS day FROM '../events.parquet') TO 'draft' (FORMAT parquet, PARTITION_BY day, OVERWRITE)"})
		if err = errors.Join(err, os.MkdirAll(dir, 0o777)); err == nil {
			err = writer.run(ctx, dir)
		}
		if err == nil {
			err = os.Rename(filepath.Join(dir, "draft"), filepath.Join(dir, "days"))
		}
		if err != nil {
			return "", err
		}
	}
	return dir, os.WriteFile(filepath.Join(dir, "noctua.yaml"), []byte(rollupProject()), 0o666)
}

func (b *bench) rollupBuilds(ctx context.Context) (*grid.Grid, error) {
	const name = "rollup, building"
	g := &grid.Grid{Title: "Building a rollup", Columns: []grid.Column{{Left: true}, {Header: "all days"}, {Header: "memory"}, {Header: "one new day"}, {Header: "share"}}}
	if !b.only.MatchString(name) {
		return g, nil
	}
	dir, err := b.byDay(ctx)
	if err != nil {
		return nil, err
	}
	log.Print(name)
	full, next := b.noctuaProcess("build"), b.noctuaProcess("build", "--format", "json")
	next.warm = true
	day, aside := filepath.Join(dir, "days", "day=2025-12-31"), filepath.Join(dir, "aside")
	for range b.runs + 1 {
		if err := os.Rename(day, aside); err != nil {
			return nil, err
		}
		if err := errors.Join(full.run(ctx, dir), os.Rename(aside, day), next.run(ctx, dir)); err != nil {
			return nil, err
		}
		if !bytes.Contains(next.output, []byte(`"built_days": 1,`)) {
			return nil, fmt.Errorf("%s: one new day gave %s", name, next.output)
		}
	}
	g.Rows = []grid.Row{{Cells: slices.Concat([]grid.Cell{grid.Text(name)}, full.cells(full), []grid.Cell{next.time(), formatted(next.median()/full.median(), "0.0%")})}}
	return g, nil
}

func (b *bench) rollupReads(ctx context.Context) (*grid.Grid, error) {
	g := &grid.Grid{Title: "Reading a rollup", Columns: []grid.Column{{Left: true}}, Captions: []string{"Both sides reuse what is known of the files, and never a result."}}
	for _, door := range []string{"Command line", "API"} {
		g.Columns = append(g.Columns, grid.Column{Group: door, Header: "raw"}, grid.Column{Group: door, Header: "rollup"}, grid.Column{Group: door, Header: "ratio"})
	}
	for _, c := range rollupCases {
		if !b.only.MatchString(c.name) {
			continue
		}
		dir, err := b.byDay(ctx)
		if err != nil {
			return nil, err
		}
		log.Print(c.name)
		args := append(strings.Fields(c.args), "--format", "json")
		build, rolled, raw := b.noctuaProcess("build"), b.noctuaProcess(args...), b.noctuaProcess(append(args, "--no-rollups")...)
		build.warm, rolled.warm, raw.warm = true, true, true
		if err = build.run(ctx, dir); err == nil {
			err = b.race(ctx, dir, func() error { return sameJSON(rolled.output, raw.output) }, rolled, raw)
		}
		var rolledAPI, rawAPI process
		if err == nil {
			err = b.raceAPI(ctx, dir, c.api, &rolledAPI, &rawAPI)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
		cells := []grid.Cell{grid.Text(c.name)}
		for _, pair := range [][2]*process{{raw, rolled}, {&rawAPI, &rolledAPI}} {
			cells = append(cells, pair[0].time(), formatted(1000*pair[1].median(), `0" ms"`), formatted(pair[0].median()/pair[1].median(), `0.0"x"`))
		}
		g.Rows = append(g.Rows, grid.Row{Cells: cells})
	}
	return g, nil
}

func (b *bench) raceAPI(ctx context.Context, dir string, askFor func(day string) ask, rolled, raw *process) (err error) {
	s, err := b.serveWarm(ctx, dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.stop()) }()
	for i := range 2*b.runs + 1 {
		a := askFor(time.Date(2025, 11, 19+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly))
		for _, p := range []*process{rolled, raw} {
			if p == raw && a.body == "" {
				a.path += "&no_rollups=true"
			} else if p == raw {
				a.body = `{"no_rollups": true, ` + a.body[1:]
			}
			var body bytes.Buffer
			began := time.Now()
			if err := s.send(ctx, a, &body); err != nil {
				return err
			}
			p.seconds, p.output = append(p.seconds, time.Since(began).Seconds()), body.Bytes()
		}
		if err := sameJSON(rolled.output, raw.output); err != nil {
			return err
		}
	}
	return nil
}

// sameJSON allows numbers to differ only by rounding, which a change or a share magnifies.
func sameJSON(a, b []byte) error {
	var x, y any
	if err := errors.Join(json.Unmarshal(a, &x), json.Unmarshal(b, &y)); err != nil {
		return err
	}
	if !sameValue(x, y) {
		return errors.New("the rollup's answer is not the source's")
	}
	return nil
}

func sameValue(a, b any) bool {
	switch x := a.(type) {
	case float64:
		y, ok := b.(float64)
		return ok && (agrees(x, y) || agrees(1+x-y, 1))
	case []any:
		y, ok := b.([]any)
		return ok && slices.EqualFunc(x, y, sameValue)
	case map[string]any:
		y, ok := b.(map[string]any)
		return ok && maps.EqualFunc(x, y, sameValue)
	}
	return a == b
}
