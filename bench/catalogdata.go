package main

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// company makes up a large company's catalog. Words, inputs and reads all follow Zipf's law, so a few words are
// in most tables, and a few tables feed thousands.
type company struct {
	random                              *rand.Rand
	words                               []string
	common                              *rand.Zipf
	tables                              []string // each one's schema and name
	dashboards, metrics, people, visits int
}

const (
	columnsPerTable = 10
	teamSize        = 10
)

var commonWords = strings.Fields(`id user date booking guest host listing count amount daily event name status country type order
	payment search price night review session time total market channel created revenue message active`)

func newCompany(scale float64) *company {
	size := func(full float64) int { return max(int(full*scale), 2*teamSize) }
	c := &company{random: rand.New(rand.NewPCG(1, 2)), words: commonWords, dashboards: size(16_000), metrics: size(12_000), people: size(3500), visits: size(300_000)}
	for len(c.words) < 30_000 {
		var word []byte
		for range 2 + c.random.IntN(3) {
			word = append(word, "bcdfghklmnprstvz"[c.random.IntN(16)], "aeiou"[c.random.IntN(5)])
		}
		c.words = append(c.words, string(word))
	}
	c.common = rand.NewZipf(c.random, 1.1, 4, uint64(len(c.words)-1))
	for isTaken := map[string]bool{}; len(c.tables) < size(200_000); {
		name := c.words[c.random.IntN(400)] + "." + []string{"dim_", "fct_", "stg_", "agg_", "", ""}[c.random.IntN(6)] + c.some(2+c.random.IntN(2), "_")
		if !isTaken[name] {
			isTaken[name], c.tables = true, append(c.tables, name)
		}
	}
	return c
}

func (c *company) word() string { return c.words[c.common.Uint64()] }

func (c *company) some(count int, between string) string {
	words := make([]string, count)
	for i := range words {
		words[i] = c.word()
	}
	return strings.Join(words, between)
}

func (c *company) sentence(words int) string {
	return "The " + c.some(words/2, " ") + " of " + c.some(words/2, " ") + "."
}

// popular picks one of some things, the first far more often.
func (c *company) popular(count int) int {
	share := c.random.Float64()
	return int(share * share * share * share * float64(count))
}

func (c *company) person() string { return fmt.Sprintf("p%d@example.com", c.random.IntN(c.people)) }

func (c *company) tableID(i int) string { return "table:trino/hive." + c.tables[i] }

// write makes a project with the metrics, a dbt manifest with the tables, and lists of all else.
func (c *company) write(dir string) error {
	var err error
	for _, file := range []struct {
		name  string
		write func(io.Writer) error
	}{
		{"noctua.yaml", c.writeProject}, {"events.csv", c.writeEvents}, {"manifest.json", c.writeManifest},
		{"lists/people.csv", c.writePeople}, {"lists/dashboards.csv", c.writeDashboards}, {"lists/usage.csv", c.writeUsage},
	} {
		err = errors.Join(err, writeBuffered(filepath.Join(dir, file.name), file.write))
	}
	return err
}

func writeBuffered(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file) // it keeps its first error for Flush
	return errors.Join(write(w), w.Flush(), file.Close())
}

const metricsPerSource = 60

func (c *company) writeProject(w io.Writer) error {
	fmt.Fprintln(w, "sources:")
	for i := range c.metrics/metricsPerSource + 1 {
		fmt.Fprintf(w, "  events%d: {file: events.csv, time: day, dimensions: [channel]}\n", i)
	}
	fmt.Fprintln(w, "metrics:")
	for i := range c.metrics {
		fmt.Fprintf(w, "  m%d: {source: events%d, agg: sum, of: amount, label: %q, description: %q, owner: %s, tags: [%s]}\n",
			i, i/metricsPerSource, c.some(3, " "), c.sentence(14), c.person(), c.words[c.random.IntN(100)])
	}
	return nil
}

func (c *company) writeEvents(w io.Writer) error {
	_, err := fmt.Fprint(w, "day,channel,amount\n2026-03-01,web,10\n2026-03-02,app,20\n")
	return err
}

// writeManifest gives each table a description, SQL, an owner and up to three inputs, and half of its columns a description.
func (c *company) writeManifest(w io.Writer) error {
	type object = map[string]any
	fmt.Fprint(w, `{"metadata": {"adapter_type": "trino", "project_name": "company"}, "nodes": {`)
	for i, table := range c.tables {
		schema, name, _ := strings.Cut(table, ".")
		columns, inputs := object{}, []string{}
		for len(columns) < columnsPerTable {
			column := object{"data_type": "varchar"}
			if len(columns)%2 == 0 {
				column["description"] = c.sentence(6)
			}
			columns[c.some(1+c.random.IntN(3), "_")] = column
		}
		for range min(c.random.IntN(4), i) {
			inputs = append(inputs, fmt.Sprint("model.company.t", c.popular(i)))
		}
		if i > 0 {
			fmt.Fprint(w, ",")
		}
		fmt.Fprintf(w, `"model.company.t%d": `, i)
		err := json.NewEncoder(w).Encode(object{
			"resource_type": "model", "database": "hive", "schema": schema, "name": name, "description": c.sentence(16), "columns": columns,
			"raw_code": "select " + c.some(20, ", ") + " from " + c.word(), "tags": []string{c.words[c.random.IntN(100)]}, "meta": object{"owner": c.person()},
			"depends_on": object{"nodes": inputs},
		})
		if err != nil {
			return err
		}
	}
	_, err := fmt.Fprint(w, "}}")
	return err
}

func writeRows(w io.Writer, header string, count int, row func(i int) []string) error {
	rows := csv.NewWriter(w)
	_ = rows.Write(strings.Fields(header)) // Error tells
	for i := range count {
		_ = rows.Write(row(i))
	}
	rows.Flush()
	return rows.Error()
}

func (c *company) writePeople(w io.Writer) error {
	return writeRows(w, "email name team", c.people, func(i int) []string {
		return []string{fmt.Sprintf("p%d@example.com", i), c.words[1000+i] + " " + c.words[5000+i], fmt.Sprint("team", i/teamSize)}
	})
}

func (c *company) writeDashboards(w io.Writer) error {
	return writeRows(w, "id kind platform name description owner uses", c.dashboards, func(i int) []string {
		kind := []string{"dashboard", "chart", "chart", "chart"}[i%4]
		return []string{fmt.Sprint(i), kind, "tableau", c.some(3, " "), c.sentence(12), c.person(), c.tableID(c.popular(len(c.tables)))}
	})
}

func (c *company) writeUsage(w io.Writer) error {
	return writeRows(w, "person resource date", c.visits, func(int) []string {
		return []string{c.person(), c.tableID(c.popular(len(c.tables))), time.Now().AddDate(0, 0, -c.random.IntN(27)).Format(time.DateOnly)}
	})
}

// search returns what people type: names, words, typos, wildcards, phrases and filters.
func (c *company) search(i int) string {
	_, name, _ := strings.Cut(c.tables[c.random.IntN(len(c.tables))], ".")
	word := c.word()
	switch i % 10 {
	case 0:
		return name
	case 1:
		return c.some(2, " ")
	case 2:
		return c.some(2, "_")
	case 3:
		return name[:len(name)-2] + "q" + name[len(name)-1:]
	case 4:
		return word[:min(len(word), 3)] + "*"
	case 5:
		return `"` + c.some(2, " ") + `"`
	case 6:
		return word + " kind:table tag:" + c.words[c.random.IntN(100)]
	case 7:
		return []string{"owner:" + c.person(), "column:" + c.some(2, "_"), "database:hive " + word, "*_" + word, "kind:column " + word}[i/10%5]
	}
	return word
}
