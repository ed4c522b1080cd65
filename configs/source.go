package configs

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/noctua-metrics/noctua/calendar"
)

var (
	sourceKeys = definitionKeys("file", "table", "sql", "time", "partition", "grain", "subjects", "describes", "valid", "links",
		"dimensions", "assignments", "complete", "checks", "changes", "materialize", "sample_by", "access", "encoding", "date_order", "decimal", "sheet", "timezone")
	dimensionKeys = definitionKeys("expr")
	rollupKeys    = definitionKeys("source", "dimensions")
)

func readSource(entry value) {
	s := &Source{}
	f := define(&entry.project.Sources, s, "source", entry.keyText(), entry).definitionFields("{file: orders.csv, time: ordered_at}", sourceKeys)

	switch origin := f.oneOf("a source is one file or pattern, one table, or one query", "file", "table", "sql"); origin {
	case "file":
		s.Dir = f.file.dir
		s.File, s.Pattern = f.get("file").path()
		s.Encoding = f.get("encoding").encoding()
		s.DateOrder = f.get("date_order").keyword("order of dates", "mdy", "dmy").Value
		s.Decimal = f.get("decimal").decimalMark()
		s.Sheet = f.get("sheet").literal().Value
	case "table", "sql":
		s.Table, s.SQL = f.get("table").text(), f.get("sql").text()
		f.forbid(origin, "it says how to read a `file`; remove it", "encoding", "date_order", "decimal", "sheet")
	}
	s.Timezone = f.get("timezone").zone(f.project.Timezone)

	s.Time = f.get("time").text()
	s.Grain = calendar.Grain(f.get("grain").keyword("grain", "day", "week", "month", "quarter", "year").Value)
	if f.has("grain") {
		f.need("time", "`grain` describes the column that `time` names")
	}
	if s.Partition = f.get("partition").partition(); f.has("partition") {
		f.need("time", "`partition` says where the rows of each `time` are filed")
	}
	s.Valid = f.get("valid").validity()
	s.Complete = f.get("complete").completeness()
	if s.Changes = f.get("changes").changes(); s.Changes.Within != nil {
		f.need("time", "`changes: {within: …}` goes by the age of each row's `time`")
	}
	if s.Materialize = f.get("materialize").materialize(); s.Materialize != nil {
		f.need("sql", "`materialize` keeps a copy of a query's rows; for a file or a table, add a rollup")
	}
	if s.Materialize != nil && s.Materialize.ByDay {
		f.need("time", "a source that is materialised by day needs the column that holds each row's day")
	}
	s.Access = f.get("access").words()

	s.Subjects = f.get("subjects").subjects(0)
	s.Describes = f.get("describes").subjects(0)
	s.SampleBy = f.get("sample_by").text()
	s.Links = f.get("links").subjects(2)
	if f.has("assignments") {
		log := f.get("assignments").fields("assignments: {experiment: test_name, variant: arm}", "experiment", "variant")
		s.Assignments = &Assignments{
			Experiment: log.get("experiment").text(),
			Variant:    log.need("variant", "name the column that holds each subject's variant").text(),
		}
	}
	f.get("dimensions").readDimensions(&s.Dimensions)
	s.Checks = f.get("checks").checks(s)
}

// path reads a path on this machine, and returns it made absolute and as written.
func (v value) path() (Text, string) {
	t := v.text()
	if !t.IsSet() {
		return t, ""
	}
	if strings.Contains(t.Value, "://") {
		v.faultAt(t.At, fmt.Sprintf("`%s` takes a path, not a URL", v.key), "use a file on this machine")
		return Text{}, ""
	}
	return t.with(absolute(v.file.dir, t.Value)), t.Value
}

func (v value) encoding() string {
	t := v.text()
	if !t.IsSet() {
		return ""
	}
	// The index maps the encodings that it cannot decode to one that yields a single U+FFFD.
	if found, err := htmlindex.Get(t.Value); err != nil || found == encoding.Replacement {
		common := []string{"utf-8", "utf-16le", "utf-16be", "windows-1252", "windows-1251", "windows-1250", "latin1", "macintosh", "shift_jis", "gbk", "big5", "euc-kr"}
		v.fault(t, 0, fmt.Sprintf("unknown encoding %q", shorten(t.Value)), Suggest(t.Value, "common encodings", common))
		return ""
	}
	return fold(t.Value)
}

func (v value) decimalMark() string {
	t := v.text()
	mark, ok := map[string]string{"": "", ".": ".", "point": ".", ",": ",", "comma": ","}[fold(t.Value)]
	if !ok {
		v.invalid(t, "a decimal mark", `write "." or ",", in quotes`)
	}
	return mark
}

func (v value) validity() *Validity {
	if !v.given() {
		return nil
	}
	items := v.items()
	if len(items) != 2 {
		v.refuse("`valid` takes two columns", "for example: valid: [valid_from, valid_to]")
		return nil
	}
	valid := &Validity{From: items[0].text(), To: items[1].text()}
	if valid.From.IsSet() && fold(valid.From.Value) == fold(valid.To.Value) {
		v.fault(valid.To, 0, "an interval that ends where it starts is empty", "name the column that holds its end")
	}
	return valid
}

func (v value) completeness() Completeness {
	const hint = "write `all`, `{through: 2026-03-31}` or `{lag: 2h}`"
	if !v.is(yaml.MappingNode) {
		t := v.text()
		if t.IsSet() && fold(t.Value) != "all" {
			v.invalid(t, "a way to be complete", hint)
		}
		return Completeness{All: fold(t.Value) == "all"}
	}
	f := v.fields(hint, "through", "lag")
	switch f.oneOf(hint, "through", "lag") {
	case "through":
		return Completeness{Through: f.get("through").date()}
	case "lag":
		lag, _ := f.get("lag").duration()
		return Completeness{Lag: &lag}
	}
	return Completeness{}
}

func (v value) changes() Changes {
	const hint = "write `{within: 7d}` or `{at: updated_at}`"
	if !v.given() {
		return Changes{}
	}
	f := v.fields(hint, "within", "at")
	switch f.oneOf(hint, "within", "at") {
	case "within":
		return Changes{Within: new(f.get("within").wholeDays())}
	case "at":
		return Changes{At: f.get("at").text()}
	}
	return Changes{}
}

// subjects reads a map from subjects to the columns of their ids.
func (v value) subjects(fewest int) []Key {
	entries, ok := v.entries(v.key + ": {customer: customer_id, store: store_id}")
	if v.given() && ok && len(entries) < fewest {
		v.refuse(fmt.Sprintf("`%s` needs at least %d subjects", v.key, fewest), "for example: links: {visitor: cookie_id, customer: customer_id}")
	}
	var keys []Key
	seen := firstPlaces{}
	for _, entry := range entries {
		if name := entry.keyText(); v.checkName("subject", name) && seen.add(v.scope, name, "the subject %q is given twice") {
			keys = append(keys, Key{Subject: fold(name.Value), Column: entry.text()})
		}
	}
	return keys
}

func (v value) readDimensions(set *Set[*Dimension]) {
	const example = "dimensions: {size: quantity > 10}"
	for _, item := range v.items() {
		if !item.is(yaml.MappingNode) {
			if column := item.text(); column.IsSet() {
				d := &Dimension{Expr: column}
				d.Expr.Owner = define(set, d, "dimension", column, item).owner
			}
			continue
		}
		entries, _ := item.entries(example)
		if v.is(yaml.SequenceNode) && len(entries) != 1 {
			item.refuse("an item of `dimensions` is a column, or one name with its expression", "for example: - size: quantity > 10")
			continue
		}
		for _, entry := range entries {
			d := &Dimension{Expr: entry.keyText()}
			body := define(set, d, "dimension", d.Expr, entry)
			d.Expr.Owner, d.Expr.Key = body.owner, v.key
			if body.is(yaml.MappingNode) {
				body = body.definitionFields(example, dimensionKeys).get("expr")
			}
			if !body.isEmpty() {
				d.Expr = body.text()
			} else if body.given() {
				body.intact(body.written())
			}
		}
	}
}

func readRollup(entry value) {
	r := &Rollup{}
	f := define(&entry.project.Rollups, r, "rollup", entry.keyText(), entry).definitionFields("{source: orders, dimensions: [channel]}", rollupKeys)
	r.Source = f.need("source", "name the source to aggregate").text()
	refer(f.scope, &f.project.Sources, "source", r.Source)
	r.Dimensions = f.get("dimensions").texts()
}
