//go:build integration

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"regexp"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/testservers"
)

func init() { warehouses = (*bench).warehouses }

// warehouseShares are the workloads' sizes: 20M events on Trino, and 2M on PostgreSQL.
var warehouseShares = map[string]float64{testservers.Trino: 0.5, testservers.Postgres: 0.05}

// warehouseCase is a command, with the queries that do its work one metric at a time.
type warehouseCase struct {
	name     string
	workload workload
	project  string
	command  []string
	queries  func(s *remote, schema string) []string
	agree    func(ours, baseline *process) error
}

func warehouseCases() []warehouseCase {
	var cases []warehouseCase
	for _, count := range []int{1, 10} {
		var experiments []string
		for i := range count {
			experiments = append(experiments, fmt.Sprint("exp", i))
		}
		queries := func(_ *remote, schema string) (queries []string) {
			for _, experiment := range experiments {
				for _, m := range eventMetrics {
					queries = append(queries, metricScorecardSQL(schema, experiment, m))
				}
			}
			return queries
		}
		for _, history := range []struct {
			name string
			days int
		}{{"with history", experimentDays}, {"no history", 0}} {
			command := append([]string{"scorecard", fmt.Sprint("--history=", history.days > 0)}, experiments...)
			cases = append(cases, warehouseCase{
				grid.Plural(count, "experiment") + ", " + history.name, workload{name: "integer ids"}, scorecardProject(), command, queries,
				func(ours, baseline *process) error {
					return scorecardsAgree(count, history.days, ours, []*process{baseline})
				},
			})
		}
	}
	return append(cases, warehouseCase{"report", twoYears, reportProject(), []string{"report", "own", "--as-of", "2025-11-19"}, metricReportQueries, metricReportAgrees})
}

func (b *bench) warehouses(ctx context.Context) (grids []*grid.Grid, err error) {
	for _, kind := range testservers.Kinds {
		cases := slices.DeleteFunc(warehouseCases(), func(c warehouseCase) bool { return !b.only.MatchString(kind + ", " + c.name) })
		if len(cases) == 0 {
			continue
		}
		sized := *b
		sized.scale *= warehouseShares[kind]
		g, err := sized.warehouse(ctx, kind, cases)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", kind, err)
		}
		grids = append(grids, g)
	}
	return grids, nil
}

func (b *bench) warehouse(ctx context.Context, kind string, cases []warehouseCase) (*grid.Grid, error) {
	s, err := startRemote(ctx, kind)
	if err != nil {
		return nil, err
	}
	defer s.stop()
	g := &grid.Grid{Title: fmt.Sprintf("%s, %s events", kind, grid.Integer.Apply(40e6*b.scale)), Columns: []grid.Column{{Left: true}}}
	for _, group := range []string{"Noctua", "One query per metric"} {
		for _, header := range []string{"time", "server time", "rows scanned", "queries"} {
			g.Columns = append(g.Columns, grid.Column{Group: group, Header: header})
		}
	}
	g.Columns = append(g.Columns, grid.Column{Header: "ratio"})
	for _, c := range cases {
		cells, err := b.raceOn(ctx, s, c)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
		g.Rows = append(g.Rows, grid.Row{Cells: append([]grid.Cell{grid.Text(c.name)}, cells...)})
	}
	return g, nil
}

// raceOn checks a case against both its baseline and the embedded engine, and then times it.
func (b *bench) raceOn(ctx context.Context, s *remote, c warehouseCase) ([]grid.Cell, error) {
	dir, err := b.generate(ctx, c.workload, c.project)
	if err != nil {
		return nil, err
	}
	log.Printf("%s, %s", s.kind, c.name)
	command := append(slices.Clone(c.command), "--format", "json")
	embedded, ours := b.noctuaProcess(command...), b.noctuaProcess(command...)
	if err := embedded.run(ctx, dir); err != nil {
		return nil, err
	}
	schema, err := s.load(ctx, dir, c.workload)
	if err != nil {
		return nil, err
	}
	project := regexp.MustCompile(`file: (\w+)\.parquet`).ReplaceAllString(c.project, "table: "+schema+".$1")
	project = strings.Replace(project, schema+".events", schema+".events"+s.partition, 1)
	if dir, err = b.generate(ctx, c.workload, "engine: "+s.url+"\n"+project); err != nil {
		return nil, err
	}
	baseline, err := sqlProcess(c.queries(s, schema))
	if err != nil {
		return nil, err
	}
	baseline.args = slices.Insert(baseline.args, 1, "-on", s.url)
	work := map[*process]*usage{ours: {}, baseline: {}}
	for p, used := range work {
		p.around = func(run func() error) error { return s.measure(ctx, used, run) }
	}
	err = b.race(ctx, dir, func() error {
		if err := documentsAgree(ours.output, embedded.output); err != nil {
			return err
		}
		return c.agree(ours, baseline)
	}, ours, baseline)
	if err != nil {
		return nil, err
	}
	var cells []grid.Cell
	for _, p := range []*process{ours, baseline} {
		cells = append(cells, p.time(), formatted(work[p].seconds, `0.00" s"`), formatted(work[p].rows, `#,##0.0,,"M"`), formatted(work[p].queries, "0"))
	}
	return append(cells, formatted(baseline.median()/ours.median(), `0.0"x"`)), nil
}

// documentsAgree holds two JSON documents to the same text and, but for rounding, the same numbers.
func documentsAgree(warehouse, embedded []byte) error {
	var got, want any
	if err := json.Unmarshal(warehouse, &got); err != nil {
		return err
	}
	if err := json.Unmarshal(embedded, &want); err != nil {
		return err
	}
	return valuesAgree("", got, want)
}

func valuesAgree(path string, got, want any) error {
	var same bool
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, value := range want {
			if err := valuesAgree(path+"."+name, fields[name], value); err != nil {
				return err
			}
		}
		same = len(fields) == len(want)
	case []any:
		items, _ := got.([]any)
		for i := range min(len(items), len(want)) {
			if err := valuesAgree(fmt.Sprint(path, ".", i), items[i], want[i]); err != nil {
				return err
			}
		}
		same = len(items) == len(want)
	case float64:
		// A difference of two means that are nearly equal has only their absolute precision.
		number, ok := got.(float64)
		same = ok && (agrees(number, want) || max(number-want, want-number) < 1e-9)
	default:
		same = got == want
	}
	if !same {
		return fmt.Errorf("%s is %v on the warehouse, and %v embedded", path, got, want)
	}
	return nil
}
