package scaffold

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/noctua-metrics/noctua/internal/render"
)

const commentWidth = 100

// page is YAML laid out by hand, since an encoder keeps neither blank lines nor the width of comments.
type page struct{ bytes.Buffer }

func (p *page) line(depth int, text string) {
	p.WriteString(strings.Repeat("  ", depth) + text + "\n")
}

// field writes a key, unless it has no value.
func (p *page) field(depth int, key, value string) {
	if value != "" {
		p.line(depth, key+": "+value)
	}
}

func (p *page) comment(depth int, paragraphs ...string) {
	for _, text := range paragraphs {
		for line := range strings.SplitSeq(ansi.Wordwrap(render.Printable(text), commentWidth, ""), "\n") {
			p.line(depth, "# "+line)
		}
	}
}

var (
	plainText = regexp.MustCompile(`^[\pL_]([\pL\pN_ ./-]*[\pL\pN_])?$`)
	// Some reader or editor of YAML takes each of these for something other than text.
	yamlWords = vocabularyOf("null true false yes no on off y n")
)

// scalar writes text so that it loads as it is. Go's escapes are all YAML's too.
func scalar(text string) string {
	if text == "" || plainText.MatchString(text) && !yamlWords.has(strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(strings.ReplaceAll(text, "${", "$${"))
}

// columnName writes a column's name on one line. Names match however they are spaced.
func columnName(name string) string { return scalar(strings.Join(strings.Fields(name), " ")) }

func list(texts []string) string {
	if len(texts) == 0 {
		return ""
	}
	items := make([]string, len(texts))
	for i, text := range texts {
		items[i] = scalar(text)
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// mapping writes keys, each followed by its written value, leaving out those that have none.
func mapping(pairs ...string) string {
	var entries []string
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			entries = append(entries, scalar(pair[0])+": "+pair[1])
		}
	}
	if len(entries) == 0 {
		return ""
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

func (d *drafter) yaml() []byte {
	p := &page{}
	origin := "files"
	if d.Warehouse != "" {
		origin = "tables"
	}
	p.comment(0, "Drafted by `noctua init` from the "+origin+"' columns and values. These are guesses: read them, change what is wrong, and run `noctua check`.")
	p.line(0, "\ntimezone: UTC   # decides where a day ends")
	p.field(0, "engine", d.engineValue)
	p.line(0, "\nsources:")
	for i, s := range d.sources {
		if i > 0 {
			p.line(0, "")
		}
		p.source(s)
	}
	p.line(0, "\n# A metric can also have a filter, as in `where: amount > 0`, or be a `formula` over other metrics.\nmetrics:")
	for _, m := range d.metrics {
		p.metric(m)
	}
	if len(d.experiments) > 0 {
		p.line(0, "\n# Give the variants their planned weights, as in {control: 50, treatment: 50}, so that a wrong split")
		p.line(0, "# fails its check. Set `start` and `end` to the planned days, and keep as goals what you set out to move.\nexperiments:")
	}
	for _, e := range d.experiments {
		p.experiment(e)
	}
	if d.report != nil {
		p.report(d.report)
	}
	return p.Bytes()
}

func (p *page) source(s *source) {
	p.comment(1, s.comments...)
	p.line(1, scalar(s.name)+":")
	p.field(2, "file", scalar(s.files.Pattern))
	p.field(2, "table", scalar(s.stored))
	p.field(2, "encoding", scalar(s.files.Encoding))
	p.field(2, "sheet", scalar(s.files.Sheet))
	has := func(k kind) bool { return slices.ContainsFunc(s.columns, func(c *column) bool { return c.kind == k }) }
	if has(timeKind) {
		p.field(2, "date_order", s.files.DateOrder)
	}
	if has(numberKind) || has(flagKind) {
		p.field(2, "decimal", scalar(s.files.Decimal))
	}
	if s.time != nil {
		p.field(2, "time", columnName(s.time.Name))
	}
	if days, _ := s.days(); s.finished {
		p.line(2, fmt.Sprintf("complete: all   # the last row is from %s, so it seems a finished export; remove this if it still loads", days.To))
	}
	var subjects, describes, dimensions, plain []string
	for _, k := range s.keys {
		if len(k.describes) == 0 {
			subjects = append(subjects, k.subject.name(), columnName(k.Name))
		}
		for _, subject := range k.describes {
			describes = append(describes, subject, columnName(k.Name))
		}
	}
	if len(describes) > 0 {
		p.line(2, "describes: "+mapping(describes...)+"   # one row for each, so other sources can be cut by its dimensions")
	}
	p.field(2, "subjects", mapping(subjects...))
	if s.variant != nil {
		experiment := ""
		if s.experiment != nil {
			experiment = columnName(s.experiment.Name)
		}
		p.field(2, "assignments", mapping("experiment", experiment, "variant", columnName(s.variant.Name)))
	}
	for _, dim := range s.dimensions {
		if dimensions = append(dimensions, dim.name, columnName(dim.Name)); dim.name == dim.Name {
			plain = append(plain, dim.name)
		}
	}
	if len(plain) == len(s.dimensions) {
		p.field(2, "dimensions", list(plain))
	} else {
		p.field(2, "dimensions", mapping(dimensions...))
	}
}

func (p *page) metric(m *metric) {
	better := ""
	if m.lower {
		better = "lower"
	}
	p.comment(1, m.comments...)
	p.field(1, scalar(m.name), mapping("label", scalar(m.label), "source", scalar(m.source.name), "agg", m.agg,
		"of", columnName(m.of), "format", scalar(m.format), "better", better))
}

func (p *page) experiment(e *experiment) {
	p.comment(1, e.comments...)
	p.line(1, scalar(e.name)+":")
	p.field(2, "assignments", scalar(e.log.name))
	if e.key != e.name {
		p.field(2, "key", scalar(e.key))
	}
	p.field(2, "subject", scalar(e.subject))
	p.field(2, "variants", list(e.variants))
	p.field(2, "control", scalar(e.control))
	if e.end != nil {
		p.line(2, fmt.Sprintf("end: %s   # the last day of the data", e.end))
	}
	p.field(2, "goals", list(e.goals))
	p.field(2, "metrics", list(e.metrics))
	p.field(2, "dimensions", list(e.dimensions))
}

func (p *page) report(r *report) {
	p.line(0, "\nreports:\n  overview:\n    title: Overview")
	p.field(2, "periods", list(r.periods))
	p.field(2, "compare", list(r.compare))
	if len(r.by) == 0 {
		p.field(2, "metrics", list(r.totals))
		return
	}
	p.line(2, "sections:")
	p.line(3, "- metrics: "+list(r.totals))
	p.line(3, "- title: "+scalar("By "+strings.Join(wordsOf(r.by[0]), " ")))
	p.field(4, "metrics", list(r.cut))
	p.field(4, "by", list(r.by))
}
