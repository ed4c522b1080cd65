package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/noctua-metrics/noctua/internal/catalog"
)

// LineageOrigin is the origin of the events that are pushed.
const LineageOrigin = "openlineage"

// Memory keeps what one push has told and a later one takes for granted.
type Memory interface {
	Recall(key string, value any) error
	Keep(values map[string]any) error
}

type dataset struct{ Namespace, Name string }

// run is a job's latest run. Its events add up: one that ends it need not repeat its datasets.
type run struct {
	// ID is that of the last run to name any dataset.
	ID              string
	Seen, Completed time.Time
	Inputs, Outputs []dataset
}

type lineage struct {
	*batch
	memory   Memory // nil for files
	runs     map[catalog.ID]*run
	jobs     map[catalog.ID]*catalog.Node
	datasets map[dataset]*datasetState
	// homes are those of namespaces that are no URL, and aliases the tables that files stand for.
	homes   map[string]*Home
	aliases map[dataset]*dataset
}

type datasetState struct {
	catalog.Node
	described time.Time
	isDropped bool
}

func newLineage(b *batch, memory Memory) *lineage {
	return &lineage{b, memory, map[catalog.ID]*run{}, map[catalog.ID]*catalog.Node{}, map[dataset]*datasetState{}, map[string]*Home{}, map[dataset]*dataset{}}
}

func extractLineage(b *batch) error {
	paths, err := b.files(".json", ".jsonl", ".ndjson")
	l := newLineage(b, nil)
	for i := 0; i < len(paths) && err == nil; i++ {
		err = b.open(paths[i], l.readEvents)
	}
	if b.usualName = filepath.Base(b.request.Path); err != nil {
		return err
	}
	return l.finish()
}

// PushLineage takes an OpenLineage event or a list of them, gzipped or not. Pushes with one memory must not overlap.
func (im *Importer) PushLineage(ctx context.Context, body io.Reader, memory Memory) (*Result, error) {
	b := im.newBatch(ctx, Request{})
	b.Origin, b.Precedence = LineageOrigin, jobPrecedence
	l := newLineage(b, memory)
	s, err := newStream(ctx, pushLabel, body, maxPushBytes)
	if err == nil {
		err = l.readEvents(s)
	}
	if err == nil {
		err = l.finish()
	}
	if err != nil {
		return nil, err
	}
	result, err := b.publish(false)
	if err != nil {
		return nil, err
	}
	learned := map[string]any{}
	gather(learned, "run", l.runs)
	gather(learned, "namespace", l.homes)
	gather(learned, "link", l.aliases)
	return result, memory.Keep(learned)
}

func gather[K comparable, V any](into map[string]any, what string, values map[K]*V) {
	for key, value := range values {
		if zero := new(V); fmt.Sprint(*value) != fmt.Sprint(*zero) {
			into[fmt.Sprintf("%s %q", what, any(key))] = value
		}
	}
}

// recalled returns what is known under a key: from these events, or else from earlier pushes.
func recalled[K comparable, V any](l *lineage, what string, values map[K]*V, key K) *V {
	if values[key] == nil {
		if values[key] = new(V); l.memory != nil && l.lookupFault == nil {
			l.lookupFault = l.memory.Recall(fmt.Sprintf("%s %q", what, any(key)), values[key])
		}
	}
	return values[key]
}

func (l *lineage) readEvents(s *stream) error {
	j, before := s.json(), l.found["events"]
	err := j.entries(func() error {
		event, err := j.object()
		if l.found["events"]++; err == nil {
			if err = l.readEvent(event.Map()); err != nil {
				err = fmt.Errorf("event %d, which ends here: %w", l.found["events"]-before, err)
			}
		}
		return err
	})
	if err == nil && l.found["events"] == 0 {
		err = j.fault(errors.New("it holds no event"))
	}
	return err
}

func (l *lineage) readEvent(event map[string]gjson.Result) error {
	if !event["eventTime"].Exists() {
		return errors.New("it has no `eventTime`, so it is not an OpenLineage event")
	}
	at, err := moment(event["eventTime"].String(), time.UTC)
	if err != nil {
		return fmt.Errorf("`eventTime`: %w", err)
	}
	if event["dataset"].IsObject() {
		_, err := l.readDataset(event["dataset"], at)
		return err
	}
	job := event["job"].Map()
	namespace, name := namespaceOf(job), nameIn(job["name"])
	if name == "" {
		return errors.New("it has no `job` with a `name`")
	}
	var ends [2][]dataset
	for i, key := range []string{"inputs", "outputs"} {
		for _, item := range event[key].Array() {
			d, err := l.readDataset(item, at)
			if err != nil {
				return fmt.Errorf("`%s`: %w", key, err)
			}
			ends[i] = append(ends[i], d)
		}
	}
	id := catalog.NewID(catalog.Job, "openlineage", namespace, name)
	r, runID, state := recalled(l, "run", l.runs, id), text(event["run"].Get("runId")), text(event["eventType"])
	if l.jobs[id] == nil {
		l.jobs[id] = &catalog.Node{ID: id, Name: name}
	}
	node, isLatest := l.jobs[id], !at.Before(r.Seen)
	if isSame := runID == r.ID && runID != ""; len(ends[0])+len(ends[1]) > 0 && (isSame || isLatest || r.Inputs == nil && r.Outputs == nil) {
		if !isSame {
			r.ID, r.Inputs, r.Outputs = runID, nil, nil
		}
		r.Inputs, r.Outputs = union(r.Inputs, ends[0]), union(r.Outputs, ends[1])
	}
	if state == "COMPLETE" && at.After(r.Completed) {
		r.Completed = at
	}
	facets := job["facets"].Map()
	described := describe(facets)
	described.Definition, described.URL = text(facets["sql"].Get("query")), text(facets["sourceCodeLocation"].Get("url"))
	described.Platform = strings.ToLower(text(facets["jobType"].Get("integration")))
	if overlay(node, described, isLatest); isLatest {
		r.Seen = at
		if said := runStates[state]; said != "" {
			node.Properties = properties("Namespace", namespace, "Last run", said+" "+at.Format("2006-01-02 15:04 UTC"))
		}
	}
	return nil
}

var runStates = map[string]string{"START": "started", "RUNNING": "running", "COMPLETE": "completed", "FAIL": "failed", "ABORT": "aborted"}

func union(all, more []dataset) []dataset {
	return slices.Compact(slices.SortedFunc(slices.Values(append(all, more...)), compareDatasets))
}

func compareDatasets(a, b dataset) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// describe reads the facets that jobs and datasets share.
func describe(facets map[string]gjson.Result) (node catalog.Node) {
	node.Description = text(facets["documentation"].Get("description"))
	for _, owner := range texts(facets["ownership"].Get("owners.#.name")) {
		node.Owners = append(node.Owners, people(owner[strings.IndexByte(owner, ':')+1:])...) // user:ana or team:growth
	}
	for _, tag := range facets["tags"].Get("tags").Array() {
		if key, value := text(tag.Get("key")), text(tag.Get("value")); value == "" || value == "true" || value == key {
			node.Tags = append(node.Tags, key)
		} else {
			node.Tags = append(node.Tags, key+"="+value)
		}
	}
	return node
}

// overlay takes what an event says. One that comes out of order only fills gaps.
func overlay(node *catalog.Node, said catalog.Node, isLatest bool) {
	first, second := said, *node
	if !isLatest {
		first, second = second, first
	}
	node.Description, node.Definition, node.URL = cmp.Or(first.Description, second.Description), cmp.Or(first.Definition, second.Definition), cmp.Or(first.URL, second.URL)
	node.Platform, node.Rows = cmp.Or(first.Platform, second.Platform), cmp.Or(first.Rows, second.Rows)
	node.Owners, node.Tags, node.Columns = filled(first.Owners, second.Owners), filled(first.Tags, second.Tags), filled(first.Columns, second.Columns)
}

func filled[T any](first, second []T) []T {
	if len(first) > 0 {
		return first
	}
	return second
}

// addressOptions start at a ? or, in JDBC's form, a semicolon.
var addressOptions = regexp.MustCompile(`[?;][\w. -]+=.*`)

// namespaceOf leaves a URL's login and options out, since a namespace shows in IDs and clusters.
func namespaceOf(field map[string]gjson.Result) string {
	scheme, rest, isURL := strings.Cut(catalog.WithoutSecrets(nameIn(field["namespace"])), "://")
	if !isURL {
		return scheme
	}
	scheme, rest = strings.TrimPrefix(scheme, "jdbc:"), addressOptions.ReplaceAllString(rest, "")
	if scheme != "abfss" && scheme != "wasbs" { // which have a container before the @
		rest = rest[strings.LastIndexByte(rest, '@')+1:]
	}
	return scheme + "://" + rest
}

func nameIn(value gjson.Result) string { return strings.TrimSpace(text(value)) }

func (l *lineage) readDataset(entry gjson.Result, at time.Time) (dataset, error) {
	field := entry.Map()
	d, facets := dataset{namespaceOf(field), catalog.WithoutSecrets(nameIn(field["name"]))}, field["facets"].Map()
	if strings.Trim(d.Name, " .") == "" {
		return d, errors.New("a dataset has no `name`")
	}
	if source, err := url.Parse(strings.TrimPrefix(text(facets["dataSource"].Get("uri")), "jdbc:")); err == nil && source.Host != "" {
		database, _, _ := strings.Cut(strings.TrimPrefix(source.Path, "/"), "/")
		l.homes[d.Namespace] = &Home{Platform: source.Scheme, Database: database}
	}
	if link := facets["symlinks"].Get(`identifiers.#(type=="TABLE")`); nameIn(link.Get("name")) != "" {
		l.aliases[d] = &dataset{namespaceOf(link.Map()), nameIn(link.Get("name"))}
	}
	said := describe(facets)
	for _, column := range facets["schema"].Get("fields").Array() {
		if name := text(column.Get("name")); name != "" {
			said.Columns = append(said.Columns, catalog.Column{Name: name, Type: text(column.Get("type")), Description: text(column.Get("description"))})
		}
	}
	for _, group := range []string{"facets", "inputFacets"} { // producers differ
		if count, err := strconv.ParseFloat(text(field[group].Get("dataQualityMetrics.rowCount")), 64); err == nil && count >= 0 && count < 1<<62 {
			said.Rows = new(int64(count))
		}
	}
	state := l.state(d)
	isLatest := !at.Before(state.described)
	if overlay(&state.Node, said, isLatest); isLatest && len(facets) > 0 {
		state.described, state.isDropped = at, facets["lifecycleStateChange"].Get("lifecycleStateChange").Str == "DROP"
	}
	return d, nil
}

func (l *lineage) state(d dataset) *datasetState {
	if l.datasets[d] == nil {
		l.datasets[d] = &datasetState{}
	}
	return l.datasets[d]
}

// identify follows OpenLineage's naming: the namespace is the system's URL, and the name is the table's in it.
func (l *lineage) identify(d dataset) (id catalog.ID, cluster string) {
	if table := recalled(l, "link", l.aliases, d); table.Name != "" {
		d = *table
	}
	stated := *recalled(l, "namespace", l.homes, d.Namespace)
	scheme, host, isURL := strings.Cut(d.Namespace, "://")
	switch {
	case scheme == "file":
		return FileID(l.Dir, d.Name), ""
	case catalog.NamesFiles(scheme):
		return catalog.TableID(scheme, host+"/"+strings.TrimPrefix(d.Name, "/")), ""
	case strings.HasPrefix(scheme, "arn:aws:glue:"):
		stated, d.Name = Home{Platform: "hive"}, strings.ReplaceAll(strings.TrimPrefix(d.Name, "table/"), "/", ".")
	case isURL || scheme == "bigquery":
		cluster, _, _ = strings.Cut(host, "/")
		stated.Platform = scheme
	case stated.Platform == "":
		stated.Platform = cmp.Or(l.Engine.Platform, scheme)
	}
	return l.looseTable(stated, d.Name), cluster
}

func (l *lineage) finish() error {
	identify := func(d dataset) *datasetState {
		state := l.state(d)
		if state.ID == "" {
			var cluster string
			if state.ID, cluster = l.identify(d); cluster != "" {
				state.Clusters = []string{cluster}
			}
		}
		return state
	}
	for _, id := range slices.Sorted(maps.Keys(l.jobs)) {
		r, job := l.runs[id], l.jobs[id]
		for _, input := range r.Inputs {
			if !slices.Contains(r.Outputs, input) { // a merge reads what it writes
				l.edge(id, catalog.DerivedFrom, identify(input).ID)
			}
		}
		for _, output := range r.Outputs {
			table := identify(output)
			if l.edge(id, catalog.Produces, table.ID); r.Completed.After(table.Updated) {
				table.Updated = r.Completed
			}
		}
		job.Updated, l.Relink = r.Seen, append(l.Relink, id)
		l.Nodes = append(l.Nodes, *job)
	}
	l.found["jobs"] = len(l.jobs)
	l.entries += len(l.jobs)
	for _, d := range slices.SortedFunc(maps.Keys(l.datasets), compareDatasets) {
		state := identify(d)
		if state.isDropped {
			l.Remove = append(l.Remove, state.ID)
			for _, r := range l.runs {
				r.Outputs = slices.DeleteFunc(r.Outputs, func(output dataset) bool { return output == d })
			}
		} else if err := l.add(state.Node); err != nil {
			return err
		}
		l.found["datasets"]++
	}
	return nil
}
