// Package ingest fills the catalog from other tools' files and pushes.
//
// An extractor reads one format into a batch. The batch's names are then turned into the catalog's IDs, and
// only a batch that is whole is published, so a fault leaves the catalog as it was.
package ingest

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/internal/catalog"
)

// Request says what to import.
type Request struct {
	Kind, Path string
	// Name tells the import from others of its kind, and it replaces the last of that name. Each kind has a default.
	Name string
	// CatalogFile is dbt's catalog.json, where that is not beside the manifest.
	CatalogFile string
	// URL is where the tool's pages are.
	URL string
	// Home says where the tables are, in place of what the files say or leave out.
	Home  Home
	Force bool
}

// Importer publishes to one project's catalog.
type Importer struct {
	Catalog *catalog.Catalog
	// Engine is where the project's own tables are, if on a warehouse.
	Engine Home
	// Dir is the project's folder, and Zone that of times which name none.
	Dir      string
	Zone     *time.Location
	Now      time.Time
	Progress func(task string, done, total int64)
}

// Result is what an import found and did.
type Result struct {
	catalog.Outcome
	// Found counts the input in its own tool's terms, such as models or events.
	Found map[string]int `json:"found"`
	Notes []string       `json:"notes"`
}

// Whose description shows where origins differ: the more that a person had to do with it, the sooner.
const (
	GuessedPrecedence = iota
	jobPrecedence
	WarehousePrecedence
	modelPrecedence
	writtenPrecedence
)

type extractor struct {
	extract    func(*batch) error
	precedence int
	// isHistory is set where each import brings only what has happened lately, and so adds to the last.
	isHistory bool
}

var extractors = map[string]extractor{
	"dbt":         {extractDbt, modelPrecedence, false},
	"openlineage": {extractLineage, jobPrecedence, false},
	"superset":    {extractSuperset, jobPrecedence, false},
	"querylog":    {extractQueryLog, GuessedPrecedence, true},
	"posts":       {extractPosts, writtenPrecedence, false},
	"csv":         {extractCSV, writtenPrecedence, false},
}

// Origin returns the name that an import's entries go by.
func Origin(kind, name string) string {
	if name == "" {
		return kind
	}
	return kind + ":" + name
}

// Import reads a file or a folder into the catalog, whole or not at all.
func (im *Importer) Import(ctx context.Context, r Request) (*Result, error) {
	e, ok := extractors[r.Kind]
	if !ok {
		return nil, fmt.Errorf("unknown kind of import %q", r.Kind)
	}
	b := im.newBatch(ctx, r)
	if err := e.extract(b); err != nil {
		return nil, err
	}
	b.Origin, b.Precedence = Origin(r.Kind, cmp.Or(r.Name, b.usualName)), e.precedence
	return b.publish(!e.isHistory)
}

// Limits on what one import holds, set above real use.
const (
	maxEntries = 20_000_000
	maxNotes   = 10
)

// batch is what has been extracted so far.
type batch struct {
	catalog.Update
	*Importer
	ctx       context.Context
	request   Request
	usualName string

	found   map[string]int
	notes   []string
	entries int
	reads   map[readKey]int
	links   []link
	names
}

func (im *Importer) newBatch(ctx context.Context, r Request) *batch {
	return &batch{Importer: im, ctx: ctx, request: r, found: map[string]int{}, reads: map[readKey]int{}}
}

func (b *batch) notef(format string, args ...any) {
	b.notes = append(b.notes, fmt.Sprintf(format, args...))
}

// add takes a node in. It fails only past the limit.
func (b *batch) add(node catalog.Node) error {
	b.Nodes = append(b.Nodes, node)
	if b.entries += 1 + len(node.Columns); b.entries > maxEntries {
		return fmt.Errorf("it holds more than %d million entries and columns, %w; split it", maxEntries/1_000_000, ErrTooLarge)
	}
	return nil
}

func (b *batch) edge(from catalog.ID, relation catalog.Relation, to catalog.ID) {
	if from != to && from != "" && to != "" {
		b.Edges = append(b.Edges, catalog.Edge{From: from, Relation: relation, To: to})
	}
}

// link is an edge to something that is known only by name.
type link struct {
	from     catalog.ID
	relation catalog.Relation
	to       reference
	place    string
}

type readKey struct {
	node   catalog.ID // or else named
	named  reference
	person catalog.ID
	day    time.Time
}

// read counts reads by the day, so that a long log takes little memory.
func (b *batch) read(key readKey, at time.Time, count int) {
	key.day = at.UTC().Truncate(24 * time.Hour)
	b.reads[key] += count
}

// transform settles what could not be until all was read.
func (b *batch) transform() error {
	for _, l := range b.links {
		to, err := b.resolve(l.to, l.place)
		if err != nil {
			return err
		}
		if to == "" && l.relation == catalog.DerivedFrom { // it may yet appear, and be closed to some
			to = b.presumed(l.to)
		}
		b.edge(l.from, l.relation, to)
	}
	for key, count := range b.reads {
		if key.node == "" {
			var err error
			if key.node, err = b.resolve(key.named, ""); err != nil {
				return err
			}
		}
		if key.node != "" {
			b.Reads = append(b.Reads, catalog.Read{Node: key.node, Person: key.person, At: key.day, Count: count})
		}
	}
	return b.lookupFault
}

func (b *batch) publish(replaces bool) (*Result, error) {
	err := b.transform()
	if err != nil {
		return nil, err
	}
	result := &Result{Found: b.found, Notes: append([]string{}, b.notes[:min(len(b.notes), maxNotes)]...)}
	if more := len(b.notes) - maxNotes; more > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("And %d more notes.", more))
	}
	if b.progress("Writing the catalog", 0, 0); replaces {
		result.Outcome, err = b.Catalog.Replace(b.ctx, b.Snapshot, b.request.Force)
	} else {
		result.Outcome, err = b.Catalog.Upsert(b.ctx, b.Update)
	}
	if err != nil {
		return nil, err
	}
	return result, nil
}

func (b *batch) progress(task string, done, total int64) {
	if b.Progress != nil {
		b.Progress(task, done, total)
	}
}

// Expires reports whether an origin only ever adds, so that age alone can tell which of its entries are stale.
func Expires(origin string) bool {
	kind, _, _ := strings.Cut(origin, ":")
	return origin == LineageOrigin || kind == PushKind || extractors[kind].isHistory
}
