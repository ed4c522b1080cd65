package ingest

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/noctua-metrics/noctua/internal/catalog"
)

// loggedQuery is an entry of any warehouse's history.
type loggedQuery struct {
	sql, user, client, state, at string
	home                         Home
	// resolved is set where the warehouse says itself which tables it read and wrote.
	resolved *Statement
}

// The names that each field goes by: in Trino's system.runtime.queries, PostgreSQL's logs and pg_stat_statements, and the usual exports.
var (
	queryFields    = []string{"query", "query_text", "sql", "statement"}
	userFields     = []string{"user", "user_name", "username", "usename", "rolname", "user_email"}
	timeFields     = []string{"created", "create_time", "start_time", "started", "query_start", "creation_time", "timestamp", "log_time", "time", "at", "date"}
	stateFields    = []string{"state", "query_state", "execution_status", "status"}
	databaseFields = []string{"catalog", "database", "database_name", "dbname", "datname"}
)

func queryOf(field func(names ...string) string) loggedQuery {
	query := loggedQuery{
		sql: field(queryFields...), user: field(userFields...), at: field(timeFields...), state: field(stateFields...),
		client: field("source", "application_name"), home: Home{Database: field(databaseFields...), Schema: field("schema", "schema_name")},
	}
	if field("query_id") != "" && field("created") != "" { // as only system.runtime.queries has them
		query.home.Platform = "trino"
	}
	return query
}

type queryLog struct {
	*batch
	tables map[catalog.ID]*catalog.Node
	// inputs are what each table was written from.
	inputs map[catalog.ID]map[catalog.ID]bool
	remade map[catalog.ID]bool
	// temporary are those of each person's temporary tables, through which lineage passes.
	temporary map[[2]string][]catalog.ID
}

func extractQueryLog(b *batch) error {
	paths, err := b.files(".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx")
	q := &queryLog{b, map[catalog.ID]*catalog.Node{}, map[catalog.ID]map[catalog.ID]bool{}, map[catalog.ID]bool{}, map[[2]string][]catalog.ID{}}
	for i := 0; i < len(paths) && err == nil; i++ {
		// PostgreSQL can log each statement in both forms.
		twin, isCSV := strings.CutSuffix(strings.TrimSuffix(paths[i], ".gz"), ".csv")
		if !isCSV || !slices.Contains(paths, twin+".json") && !slices.Contains(paths, twin+".json.gz") {
			err = b.open(paths[i], func(s *stream) error { return q.readFile(paths[i], s) })
		}
	}
	if err != nil {
		return err
	}
	if b.found["queries"] == 0 {
		b.notef("%s holds no query that ran. PostgreSQL logs them only with log_statement or log_min_duration_statement.", b.label(b.request.Path))
	}
	for _, id := range slices.Sorted(maps.Keys(q.tables)) {
		b.Nodes = append(b.Nodes, *q.tables[id])
		for _, input := range slices.Sorted(maps.Keys(q.inputs[id])) {
			b.edge(id, catalog.DerivedFrom, input)
		}
	}
	return nil
}

var (
	postgresLogLine = regexp.MustCompile(`^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3} \S+?,`)
	postgresMessage = regexp.MustCompile(`^(?:duration: \S+ ms +)?(?:statement|execute [^:]*): `)
)

func (q *queryLog) readFile(path string, s *stream) error {
	text := bufio.NewReader(s.text)
	start, _ := text.Peek(64) // reading meets the same fault
	s.text = text
	switch first := strings.TrimSpace(string(start)); {
	case first == "" && len(start) < 64: // a log that has just been started
		return nil
	case strings.HasPrefix(first, "{") || strings.HasPrefix(first, "[") && strings.Contains(filepath.Base(path), ".json"):
		j := s.json()
		return j.entries(func() error {
			entry, err := j.object()
			if err != nil {
				return err
			}
			return q.readEntry(entry.Map())
		})
	case postgresLogLine.MatchString(first):
		return q.readPostgresCSV(s)
	}
	return q.records(path, func(r record) error {
		if !r.has(queryFields...) {
			return fmt.Errorf("there is no column named %s; export the history with a header row", strings.Join(queryFields, " or "))
		}
		return q.add(queryOf(r.get))
	})
}

func (q *queryLog) readEntry(entry map[string]gjson.Result) error {
	field := func(names ...string) string {
		for _, name := range names {
			if value := cmp.Or(text(entry[name]), text(entry[strings.ToUpper(name)])); value != "" {
				return value
			}
		}
		return ""
	}
	switch metadata, context := entry["metadata"], entry["context"]; {
	case entry["error_severity"].Exists():
		return q.addPostgres(queryOf(field), field("message"))
	case metadata.IsObject(): // from Trino's event listener
		query := loggedQuery{
			sql: text(metadata.Get("query")), state: text(metadata.Get("queryState")), at: field("createTime", "endTime"), user: text(context.Get("user")),
			client: text(context.Get("source")), home: Home{"trino", text(context.Get("catalog")), text(context.Get("schema"))},
		}
		if entry["createTime"].Type == gjson.Number {
			query.at = time.Unix(entry["createTime"].Int(), 0).UTC().Format(time.RFC3339)
		}
		name := func(table gjson.Result) string {
			return catalog.Quote(text(table.Get("catalogName")), text(table.Get("schema")), text(table.Get("table")))
		}
		if used := entry["ioMetadata"]; used.IsObject() {
			query.resolved = &Statement{Writes: name(used.Get("output"))}
			for _, input := range used.Get("inputs").Array() {
				query.resolved.Reads = append(query.resolved.Reads, name(input))
			}
		}
		return q.add(query)
	case field(queryFields...) == "" && !entry["query"].Exists():
		return fmt.Errorf("the entry that ends here has no field named %s", strings.Join(queryFields, " or "))
	}
	return q.add(queryOf(field))
}

// readPostgresCSV reads a csvlog, which has no header.
func (q *queryLog) readPostgresCSV(s *stream) error {
	const logTime, userName, databaseName, message, applicationName = 0, 1, 2, 13, 22
	rows := csv.NewReader(s)
	for rows.ReuseRecord = true; ; s.entryStart = s.read {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if broken, ok := errors.AsType[*csv.ParseError](err); ok {
			return &Fault{fmt.Sprintf("%s:%d", s.label, broken.StartLine), fmt.Errorf("%w; it may be cut short or still being written", broken.Err)}
		} else if err != nil {
			return &Fault{s.label, err}
		}
		if len(row) <= applicationName {
			err = fmt.Errorf("it has %d fields, and PostgreSQL's csvlog has at least %d; give any other table a header row", len(row), applicationName+1)
		} else {
			err = q.addPostgres(loggedQuery{at: row[logTime], user: row[userName], client: row[applicationName], home: Home{Database: strings.Clone(row[databaseName])}}, row[message])
		}
		if line, _ := rows.FieldPos(0); err != nil {
			return &Fault{fmt.Sprintf("%s:%d", s.label, line), err}
		}
	}
}

func (q *queryLog) addPostgres(query loggedQuery, message string) error {
	prefix := postgresMessage.FindString(message)
	if prefix == "" || strings.Contains(prefix, "execute fetch from") {
		return nil
	}
	query.sql, query.home.Platform = message[len(prefix):], "postgres"
	return q.add(query)
}

var unfinishedStates = []string{"failed", "fail", "error", "canceled", "cancelled", "aborted", "queued", "incident"}

func (q *queryLog) add(query loggedQuery) (err error) {
	if slices.Contains(unfinishedStates, strings.ToLower(query.state)) {
		q.found["failed queries"]++
		return nil
	}
	q.found["queries"]++
	at := q.Now
	if query.at == "" {
		q.found["queries with no time, taken as today's"]++
	} else if at, err = moment(query.at, q.Zone); err != nil {
		return err
	}
	statements := Statements(query.sql)
	if query.resolved != nil {
		// The warehouse sees through views and macros, and the text still names the views.
		if len(statements) == 1 {
			query.resolved.Writes = cmp.Or(query.resolved.Writes, statements[0].Writes)
			query.resolved.Reads, query.resolved.IsNew = append(query.resolved.Reads, statements[0].Reads...), statements[0].IsNew
		}
		statements = []Statement{*query.resolved}
	}
	for _, statement := range statements {
		q.addStatement(query, statement, at)
	}
	if len(q.reads) > maxEntries {
		return fmt.Errorf("it holds more than %d million days of a person's reading of a table, %w; split it", maxEntries/1_000_000, ErrTooLarge)
	}
	return nil
}

// systemTable takes pg_ for PostgreSQL's own only in a bare name, since people call their copies of its tables so too.
var systemTable = regexp.MustCompile(`(?i)(^|\.)"?(information_schema|pg_catalog|pg_toast|pg_temp[_\d]*)"?\.|^"?pg_[^.]*$|^"?(system|jmx)"?\.|\$\w+"$`)

func (q *queryLog) addStatement(query loggedQuery, statement Statement, at time.Time) {
	var inputs []catalog.ID
	for _, name := range statement.Reads {
		if behind, ok := q.temporary[[2]string{query.user, plainName(name)}]; ok {
			inputs = append(inputs, behind...)
		} else if !systemTable.MatchString(name) {
			inputs = append(inputs, q.note(query.home, name).ID)
		}
	}
	inputs = slices.Compact(slices.Sorted(slices.Values(inputs)))
	// A load uses a table but is no reader of it, and Noctua logs its own readers by name.
	var person catalog.ID
	if (statement.Writes == "" || statement.IsTemporary) && !strings.EqualFold(query.client, "noctua") && query.user != "" {
		person = catalog.PersonID(query.user)
	}
	for _, input := range inputs {
		q.read(readKey{node: input, person: person}, at, 1)
	}
	written := [2]string{strings.Clone(query.user), strings.Clone(plainName(statement.Writes))}
	switch behind, isTemporary := q.temporary[written]; {
	case statement.IsTemporary:
		q.temporary[written] = inputs
	case statement.Writes == "":
	case isTemporary:
		q.temporary[written] = slices.Compact(slices.Sorted(slices.Values(append(behind, inputs...))))
	default:
		table := q.note(query.home, statement.Writes)
		if query.at != "" && at.After(table.Updated) {
			table.Updated = at
		}
		// A table that is only added to still holds the rows of its earlier inputs, which may be closed to some.
		if statement.IsNew && len(inputs) > 0 && !q.remade[table.ID] {
			q.remade[table.ID], q.Relink = true, append(q.Relink, table.ID)
		}
		if q.inputs[table.ID] == nil {
			q.inputs[table.ID] = map[catalog.ID]bool{}
		}
		for _, input := range inputs {
			q.inputs[table.ID][input] = true
		}
	}
}

// note returns a table's node. Where the warehouse lists its own tables, a log adds none: they may be long gone.
func (q *queryLog) note(home Home, name string) *catalog.Node {
	id := q.table(home, name)
	if q.tables[id] == nil {
		q.tables[id] = &catalog.Node{ID: id, Supplement: q.Engine.Platform != "" && q.Engine.Platform == q.home(home).Platform}
	}
	return q.tables[id]
}
