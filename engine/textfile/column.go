package textfile

import (
	"fmt"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
)

// columnJudge finds which readings all of a column's values allow.
type columnJudge struct {
	index      int
	values     int64
	unreadable witness
	looks      map[Kind]int64 // an estimate, from a sample
	distinct   map[string]struct{}

	number  numberJudge
	boolean booleanJudge
	time    timeJudge
	id      idJudge
}

const (
	fullSample   = 256 // values that all count toward a column's kind
	sampleStride = 101 // after those, one in this many does
)

func newColumnJudge(index int, opts Options) *columnJudge {
	return &columnJudge{
		index: index, looks: map[Kind]int64{}, distinct: map[string]struct{}{},
		number: numberJudge{declared: opts.Decimal},
		time:   timeJudge{declared: opts.DateOrder, zone: opts.Zone},
	}
}

func (j *columnJudge) observe(b *batch, cells []cell) {
	for i, c := range cells {
		if c.text == "" {
			continue
		}
		if c.origin == unreadable {
			j.unreadable.note(b, i, c)
		} else if j.values++; j.values <= fullSample {
			j.sample(c, 1)
		} else if j.values%sampleStride == 0 {
			j.sample(c, sampleStride)
		}
	}
	if !j.unreadable.seen() {
		j.number.observe(b, cells)
		j.boolean.observe(b, cells)
		j.time.observe(b, cells)
		j.id.observe(b, cells)
	}
}

func (j *columnJudge) sample(c cell, weight int64) {
	j.looks[looksLike(c)] += weight
	if len(j.distinct) == fullSample {
		return
	}
	if _, seen := j.distinct[c.text]; !seen {
		j.distinct[strings.Clone(c.text)] = struct{}{}
	}
}

// looksLike judges one value alone.
func looksLike(c cell) Kind {
	if isMissing(c.text) {
		return Empty
	}
	for _, m := range marks {
		if _, _, ok := parseNumber(c, m); ok {
			return Number
		}
	}
	if _, ok := calendar.Scan(c.text); ok {
		return Time
	}
	if _, ok := parseBoolean(c.text); ok && len(c.text) > 1 { // F alone may as well be female
		return Boolean
	}
	return Text
}

// columnPlan turns a judged column into readings and their fields.
type columnPlan struct {
	*columnJudge
	name   string
	fields []field
}

func (p *columnPlan) column(fault string) Column {
	column := Column{Name: p.name, Kind: majority(p.looks)}
	if fault == "" && p.unreadable.seen() {
		p.unreadable.why = p.unreadable.text
		fault = p.refuse(p.unreadable).Fault
	}
	if fault != "" {
		if column.Kind == Empty && p.unreadable.seen() {
			column.Kind = Text
		}
		refused := Reading{Fault: fault}
		column.Text, column.ID, column.Number, column.Boolean, column.Time = refused, refused, refused, refused, refused
		return column
	}
	p.number.settle()
	p.time.settle()
	switch {
	case p.boolean.whole():
		column.Kind = Boolean
	case p.time.whole():
		column.Kind = Time
	case p.number.whole():
		column.Kind = Number
	}
	column.IsCode = column.Kind == Number && p.id.uncanonical && !p.id.others

	column.Boolean = p.offer("boolean", p.boolean.fault, booleanEncoder(readBoolean))
	column.Time = p.offer("time", p.time.fault, p.time.encoder())
	if p.boolean.whole() {
		column.Number = p.offer("number", witness{}, numberEncoder(readBooleanAsNumber))
	} else {
		column.Number = p.offer("number", p.number.fault, numberEncoder(p.number.read))
	}
	label, servesAsID := p.label()
	column.Text = p.offer("text", witness{}, textEncoder(label, p.repeats()))
	switch {
	case p.id.fitsInt64():
		column.ID = p.offer("id", p.id.fault, integerEncoder(readIntegerID))
	case servesAsID && !p.id.fault.seen():
		column.ID = column.Text
	default:
		column.ID = p.offer("id", p.id.fault, textEncoder(p.id.appendText, p.repeats()))
	}
	return column
}

// label returns how the Text reading is written, and whether it can stand as the ID reading too.
func (p *columnPlan) label() (label appender, servesAsID bool) {
	switch {
	case p.boolean.whole() && !p.boolean.otherWords:
		return appendBooleanLabel, true
	case p.time.whole() && !p.time.mayBeVersions:
		// Codes such as 10-11-12 must match as typed, whether or not their neighbours look like dates.
		return p.time.appendLabel, p.time.hasClock || !p.time.respelled
	case p.number.whole():
		return p.number.appendLabel, true
	}
	return appendVerbatim, !p.id.rewrites()
}

func appendVerbatim(dst []byte, c cell) ([]byte, bool) { return append(dst, c.text...), true }

// repeats reports whether the column has few enough values for a dictionary to pay.
func (p *columnPlan) repeats() bool { return len(p.distinct) < fullSample }

// majority returns the kind of more than half the values that are not missing, or else Text.
func majority(looks map[Kind]int64) Kind {
	if len(looks) == 0 {
		return Empty
	}
	for _, kind := range []Kind{Number, Time, Boolean} {
		if 2*looks[kind] > looks[Text]+looks[Number]+looks[Time]+looks[Boolean] {
			return kind
		}
	}
	return Text
}

func (p *columnPlan) offer(reading string, fault witness, e encoder) Reading {
	if fault.seen() {
		return p.refuse(fault)
	}
	name := fmt.Sprintf("c%d_%s", p.index, reading)
	e.dense = !p.repeats() && (p.number.whole() || reading == "time")
	p.fields = append(p.fields, field{name: name, column: p.index, encoder: e})
	return Reading{Field: name}
}

func (p *columnPlan) refuse(fault witness) Reading {
	return Reading{Fault: fmt.Sprintf("%s: column %q: %s", fault.in.cellPlace(fault.line, p.index), p.name, fault.why)}
}
