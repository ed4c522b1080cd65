// Package ledger keeps tables that are built day by day, and the record of what each day was built from.
//
// A node's rows lie in parts, which never change: Parquet files in the cache, or tables in a
// warehouse's scratch schema. Its record says which part holds each day, and is replaced in one step.
// So a reader sees whole days or none, and a builder that dies leaves only a part that nothing names.
package ledger

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/cache"
)

// DayColumn is in every part, and holds each row's day as a BIGINT of days since 1970.
const DayColumn = "noctua_day"

// Ledger is all the nodes of a project.
type Ledger struct {
	engine *engine.Engine
	shelf  shelf
}

// ErrNoScratch says that a warehouse has no place for parts.
var ErrNoScratch = errors.New("on a warehouse, built tables need a schema of their own; name one with `scratch` in noctua.yaml")

// Open returns the ledger in the engine's cache or, on a warehouse, in the scratch schema.
func Open(e *engine.Engine, scratch string) (*Ledger, error) {
	if e.IsEmbedded() {
		return &Ledger{e, folder{e}}, nil
	}
	if scratch == "" {
		return nil, ErrNoScratch
	}
	s, err := newSchema(e, scratch)
	return &Ledger{e, s}, err
}

// Node names something that is built. Its Kind is one short word, such as rollup.
type Node struct{ Kind, Name string }

var unfitForName = regexp.MustCompile(`[^a-z0-9]+`)

// prefix begins the name of everything that is stored for the node, and leaves room in PostgreSQL's 63 bytes.
func (n Node) prefix() string {
	name := strings.ToLower(n.Name)
	plain := unfitForName.ReplaceAllString(name, "_")
	return fmt.Sprintf("%s%.20s_%.8s_", kindPrefix(n.Kind), plain, cache.Key(name))
}

func kindPrefix(kind string) string { return "noctua_" + kind + "_" }

const recordEnding = "ledger"

// State is a node's record.
type State struct {
	Parts []*Part
	// Retired holds the parts that readers may still be using, and since when.
	Retired map[string]time.Time `json:",omitempty"`
	Voucher *Voucher             `json:",omitempty"`

	shelf shelf
}

// Part is some days' rows.
type Part struct {
	Name, Definition string
	Columns          []string
	// Days are all that it was built with, also those that have since been replaced.
	Days  map[calendar.Date]Entry
	Built time.Time
	// Seal tells whether the part is still as it was written.
	Seal string
}

// Entry is one day of a part.
type Entry struct {
	// Input is the fingerprint of what the day was built from, and is empty once the day has been replaced.
	Input string `json:"i,omitempty"`
	Rows  int64  `json:"n,omitempty"`
	// Origin, in a node with a voucher, changes whenever the day is built, even from the same input.
	Origin string `json:"o,omitempty"`
}

// Has reports whether the part has all the columns.
func (p *Part) Has(columns ...string) bool {
	return !slices.ContainsFunc(columns, func(column string) bool { return !slices.Contains(p.Columns, column) })
}

// Live returns the days that the part is the home of, in order.
func (p *Part) Live() []calendar.Date {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.Days)), func(day calendar.Date) bool { return p.Days[day].Input == "" })
}

// Rows counts the rows of the live days, and of all.
func (p *Part) Rows() (live, all int64) {
	for _, entry := range p.Days {
		if all += entry.Rows; entry.Input != "" {
			live += entry.Rows
		}
	}
	return live, all
}

// Rows counts the node's rows.
func (s *State) Rows() (rows int64) {
	for _, part := range s.Parts {
		live, _ := part.Rows()
		rows += live
	}
	return rows
}

// Find returns the part that holds a day, or nil.
func (s *State) Find(day calendar.Date) (*Part, Entry) {
	for _, part := range s.Parts {
		if entry := part.Days[day]; entry.Input != "" {
			return part, entry
		}
	}
	return nil, Entry{}
}

// Select returns a query for a select list over the rows of those of the days that the node has, or ""
// if it has none. Their parts must all have the columns that the list names.
func (s *State) Select(list string, days []calendar.Date) string {
	wanted := make(map[calendar.Date]bool, len(days))
	for _, day := range days {
		wanted[day] = true
	}
	var selects []string
	for _, part := range s.Parts {
		var runs []string
		held := slices.Sorted(maps.Keys(part.Days))
		for first := 0; first < len(held); first++ {
			end := first
			for end < len(held) && wanted[held[end]] && part.Days[held[end]].Input != "" {
				end++
			}
			if end > first {
				runs = append(runs, fmt.Sprintf("%s BETWEEN %d AND %d", DayColumn, held[first], held[end-1]))
				first = end
			}
		}
		if len(runs) > 0 {
			selects = append(selects, fmt.Sprintf("SELECT %s FROM %s AS part WHERE %s", list, s.shelf.table(part.Name), engine.AnyOf(runs)))
		}
	}
	return strings.Join(selects, "\n    UNION ALL ")
}

// Read returns a node's record. What is missing or damaged is left out, and so gets built again.
func (l *Ledger) Read(ctx context.Context, node Node) (*State, error) {
	names, err := l.shelf.list(ctx, node.prefix())
	state, record := &State{shelf: l.shelf}, node.prefix()+recordEnding
	if err != nil || !slices.Contains(names, record) {
		return state, err
	}
	stored, err := l.shelf.load(ctx, record)
	if l.engine.IsOwn(ctx, err) {
		return state, err
	}
	if err != nil || decode(stored, state) != nil {
		return &State{shelf: l.shelf}, nil //nolint:nilerr // a record that cannot be read says nothing
	}
	recorded := len(state.Parts)
	state.Parts = slices.DeleteFunc(state.Parts, func(p *Part) bool {
		if err != nil || !slices.Contains(names, p.Name) {
			return true
		}
		seal, sealErr := l.shelf.seal(ctx, p.Name)
		if l.engine.IsOwn(ctx, sealErr) {
			err = sealErr
		}
		return sealErr != nil || seal != p.Seal
	})
	if len(state.Parts) < recorded {
		state.Voucher = nil
	}
	return state, err
}

// encode compresses a record, which also gives it a checksum.
func encode(state *State) ([]byte, error) {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid
	err := errors.Join(json.NewEncoder(w).Encode(state), w.Close())
	return packed.Bytes(), err
}

func decode(stored []byte, state *State) error {
	r, err := gzip.NewReader(bytes.NewReader(stored))
	if err != nil {
		return err
	}
	text, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, state)
}

// Sweep removes all that is stored for the nodes of a kind, but for those to keep.
func (l *Ledger) Sweep(ctx context.Context, kind string, keep []Node) error {
	names, err := l.shelf.list(ctx, kindPrefix(kind))
	for _, name := range names {
		if err == nil && !slices.ContainsFunc(keep, func(n Node) bool { return strings.HasPrefix(name, n.prefix()) }) {
			err = l.shelf.drop(ctx, name)
		}
	}
	return err
}
