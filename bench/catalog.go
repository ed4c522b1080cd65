package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/internal/grid"
)

// catalogAsks is how many requests each case of the catalog sends, one after another.
const catalogAsks = 1000

// catalog imports a large company, and then times a server on it, over loopback.
func (b *bench) catalog(ctx context.Context) (*grid.Grid, error) {
	g := &grid.Grid{Columns: []grid.Column{{Left: true}, {Header: "time"}, {Header: "p50"}, {Header: "p99"}, {Header: "CPU"}, {Header: "memory"}}}
	if !b.only.MatchString("catalog") {
		return g, nil
	}
	c := newCompany(b.scale)
	g.Title = fmt.Sprintf("The catalog: %d tables with %d columns, %d dashboards and charts, %d metrics, %d people, %d reads",
		len(c.tables), len(c.tables)*columnsPerTable, c.dashboards, c.metrics, c.people, c.visits)
	dir, err := filepath.Abs(filepath.Join(b.dir, "catalog"))
	if err == nil {
		log.Print("catalog: writing the company")
		err = errors.Join(os.RemoveAll(dir), c.write(dir))
	}
	if err != nil {
		return nil, err
	}
	imports := [][]string{{"import", "dbt", "manifest.json"}, {"import", "csv", "lists"}}
	for _, step := range []struct {
		name     string
		commands [][]string
	}{{"a full import", imports}, {"the same again", imports}, {"noctua search", [][]string{{"search", "booking"}}}} {
		log.Print("catalog: ", step.name)
		var seconds, cpu, peak float64
		for _, args := range step.commands {
			p := b.noctuaProcess(args...)
			p.warm = true
			if err := p.run(ctx, dir); err != nil {
				return nil, err
			}
			seconds, cpu, peak = seconds+p.seconds[0], cpu+p.cpu, max(peak, p.peak)
		}
		g.Rows = append(g.Rows, catalogRow(step.name, inSeconds(seconds), grid.Cell{}, grid.Cell{}, inSeconds(cpu), inMegabytes(peak)))
	}
	for _, use := range []func(*server) ([]grid.Row, error){
		func(s *server) ([]grid.Row, error) { return catalogReads(ctx, s, c) },
		func(s *server) ([]grid.Row, error) { return b.catalogChange(ctx, s, c, dir) },
	} {
		rows, err := b.catalogServed(ctx, c, dir, use)
		if g.Rows = append(g.Rows, rows...); err != nil {
			return g, err
		}
	}
	return g, nil
}

func catalogRow(name string, cells ...grid.Cell) grid.Row {
	row := make([]grid.Cell, 6)
	row[0] = grid.Text(name)
	copy(row[1:], cells)
	return grid.Row{Cells: row}
}

func inSeconds(seconds float64) grid.Cell { return formatted(seconds, `0.0" s"`) }
func inMegabytes(bytes float64) grid.Cell { return formatted(bytes, `#,##0,," MB"`) }

func (b *bench) catalogServed(ctx context.Context, c *company, dir string, use func(*server) ([]grid.Row, error)) (rows []grid.Row, err error) {
	began := time.Now()
	s, err := b.serveWarm(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err = errors.Join(err, s.stop()); err == nil {
			rows = append(rows, catalogRow("the server, through all of that", inSeconds(time.Since(began).Seconds()), grid.Cell{}, grid.Cell{}, inSeconds(cpuSeconds(s.state)), inMegabytes(peakBytes(s.state))))
		}
	}()
	if err := s.sendAll(ctx, counted("metric", c.metrics)); err != nil {
		return nil, err
	}
	first := catalogRow("from the server's start to its first search", inSeconds(time.Since(began).Seconds()))
	rows, err = use(s)
	return append([]grid.Row{first}, rows...), err
}

func search(path, text, shows string) ask {
	return ask{path: path + "?q=" + url.QueryEscape(text), shows: shows}
}

func counted(kind string, count int) ask {
	return search("/api/v1/search", "kind:"+kind, fmt.Sprintf(`"total": %d,`, count))
}

func catalogReads(ctx context.Context, s *server, c *company) (rows []grid.Row, err error) {
	// The project's one file is a table too.
	if err := s.sendAll(ctx, counted("table database:hive", len(c.tables)), counted("column database:hive", len(c.tables)*columnsPerTable), counted("dashboard,chart", c.dashboards)); err != nil {
		return nil, err
	}
	for _, timed := range []struct {
		name string
		ask  func(i int) ask
	}{
		{"a search, from the API", func(i int) ask {
			text, shows := c.search(i), `"results"`
			if i%10 == 0 {
				shows = `"match": "exact"`
			}
			return search("/api/v1/search", text, shows)
		}},
		{"a search's page", func(i int) ask { return search("/search", c.search(i), "</html>") }},
		{"suggestions", func(i int) ask {
			text := c.search(i % 3)
			return search("/api/v1/search/suggestions", text[:1+c.random.IntN(len(text))], `"results"`)
		}},
		{"a table's page", func(int) ask {
			i := c.popular(len(c.tables))
			_, name, _ := strings.Cut(c.tables[i], ".")
			return ask{path: "/catalog/table/" + url.PathEscape(strings.TrimPrefix(c.tableID(i), "table:")), shows: name}
		}},
		{"a person's or a team's page", func(i int) ask {
			return ask{path: []string{"/catalog/person/" + c.person(), fmt.Sprint("/catalog/team/team", c.random.IntN(c.people/teamSize))}[i%2], shows: "team"}
		}},
	} {
		log.Print("catalog: ", timed.name)
		times := make([]float64, catalogAsks)
		for i := range times {
			next, sent := timed.ask(i), time.Now()
			if err := s.sendAll(ctx, next); err != nil {
				return nil, err
			}
			times[i] = time.Since(sent).Seconds() * 1000
		}
		slices.Sort(times)
		rows = append(rows, catalogRow(timed.name, grid.Cell{}, percentile(times, 50), percentile(times, 99)))
	}
	return rows, nil
}

// catalogChange has another process change every table.
func (b *bench) catalogChange(ctx context.Context, s *server, c *company, dir string) ([]grid.Row, error) {
	log.Print("catalog: an import beside the server")
	p := b.noctuaProcess("import", "dbt", "manifest.json", "--name", "second")
	p.warm = true
	if err := p.run(ctx, dir); err != nil {
		return nil, err
	}
	imported, last := time.Now(), counted("table origin:dbt:second", len(c.tables))
	for s.sendAll(ctx, last) != nil {
		if time.Sleep(100 * time.Millisecond); time.Since(imported) > 2*time.Minute {
			return nil, s.sendAll(ctx, last)
		}
	}
	return []grid.Row{catalogRow("from another process's full import to its showing", inSeconds(time.Since(imported).Seconds()))}, nil
}

func (s *server) sendAll(ctx context.Context, asks ...ask) error {
	for _, a := range asks {
		if err := s.send(ctx, a, new(bytes.Buffer)); err != nil {
			return err
		}
	}
	return nil
}
