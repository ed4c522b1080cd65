package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/expr"
)

// pipeline is a chain of tables that serves several experiments of one kind of subject, from one scan
// of each log and each feed. Its rows hold an experiment's number, from 1.
type pipeline struct {
	*statement
	experiments []*Experiment
	// enrolled adds those that are there only for the others to be cut by.
	enrolled []*Experiment
	days     days

	// Inputs and cuts that several experiments have are here once. Cuts are numbered from 1.
	inputs     []*input
	inputsOf   map[*Experiment][]*input
	inputNames names
	cuts       []Cut
	cutLabels  labels[int]

	// own lists, where each row of the log is its own subject, the columns that hold its one event.
	own []string
}

// input is a column or a percentile.
type input struct {
	Percentile
	name  string
	users []*Experiment
}

// as returns the name of a column that holds something of the input.
func (in *input) as(prefix string) string { return engine.Identifier(prefix + "_" + in.name) }

func (s *statement) newPipeline(experiments []*Experiment) *pipeline {
	p := &pipeline{statement: s, experiments: experiments, enrolled: slices.Clone(experiments), inputsOf: map[*Experiment][]*input{}, inputNames: names{}}
	for _, e := range experiments {
		for _, cut := range e.SubjectCuts() {
			if p.cutNumber(cut) == 0 {
				p.cuts = append(p.cuts, cut)
			}
			if cut.Other != nil && !slices.Contains(p.enrolled, cut.Other) {
				p.enrolled = append(p.enrolled, cut.Other)
			}
		}
	}
	p.days = newDays(s.plan, p.enrolled)
	return p
}

func (p *pipeline) addInput(e *Experiment, wanted Percentile) {
	at := slices.IndexFunc(p.inputs, func(in *input) bool { return in.Share == wanted.Share && in.sameAs(wanted.Column) })
	if at < 0 {
		at, p.inputs = len(p.inputs), append(p.inputs, &input{Percentile: wanted, name: p.inputNames.add(wanted.Name)})
	}
	in := p.inputs[at]
	if p.inputsOf[e] = append(p.inputsOf[e], in); !slices.Contains(in.users, e) {
		in.users = append(in.users, e)
	}
}

func (c Column) sameAs(other Column) bool {
	if c.Balance.Days != nil && other.Balance.Days != nil && slices.Equal(*c.Balance.Days, *other.Balance.Days) {
		c.Balance.Days = other.Balance.Days
	}
	c.Name = other.Name
	return c == other
}

// cutNumber returns 0 for a cut that the pipeline lacks.
func (p *pipeline) cutNumber(cut Cut) int {
	return 1 + slices.IndexFunc(p.cuts, func(c Cut) bool {
		return c.Name == cut.Name && c.Kind == cut.Kind && c.Other == cut.Other && slices.Equal(c.Labels, cut.Labels)
	})
}

func (p *pipeline) cutColumn(cut Cut) string { return fmt.Sprint("cut_", p.cutNumber(cut)) }

// cutsOf returns the cuts of the given kinds.
func (p *pipeline) cutsOf(kinds ...CutKind) []Cut {
	return slices.DeleteFunc(slices.Clone(p.cuts), func(c Cut) bool { return !slices.Contains(kinds, c.Kind) })
}

func (p *pipeline) cutColumns(kinds ...CutKind) []string {
	var columns []string
	for _, cut := range p.cutsOf(kinds...) {
		columns = append(columns, p.cutColumn(cut))
	}
	return columns
}

func (p *pipeline) number(e *Experiment) int { return 1 + slices.Index(p.enrolled, e) }

func (p *pipeline) subject() string { return p.experiments[0].Subject }

func (p *pipeline) rowsAreSubjects() bool { return p.experiments[0].Log.RowsAreSubjects }

// among returns SQL for whether a column holds the number of one of some experiments.
func (p *pipeline) among(column string, experiments []*Experiment) string {
	numbers := make([]string, len(experiments))
	for i, e := range experiments {
		numbers[i] = fmt.Sprint(p.number(e))
	}
	return column + " IN (" + strings.Join(numbers, ", ") + ")"
}

// choose returns the SQL of whichever of some experiments a column holds the number of.
func (p *pipeline) choose(column string, experiments []*Experiment, sql func(*Experiment) string) string {
	var cases []string
	for _, alike := range groupBy(experiments, sql) {
		cases = append(cases, p.among(column, alike), sql(alike[0]))
	}
	return choice(cases)
}

// each returns the SQL of the experiment that the row s is of.
func (p *pipeline) each(sql func(*Experiment) string) string {
	return p.choose("s.experiment", p.enrolled, sql)
}

func (p *pipeline) lastDay() string {
	return p.each(func(e *Experiment) string { return number(e.Span().To) })
}

func (p *pipeline) isPlanned() string {
	return p.each(func(e *Experiment) string {
		quoted := make([]string, len(e.Variants))
		for i, variant := range e.Variants {
			quoted[i] = expr.Quote(FoldName(variant))
		}
		return "s.variant IN (" + wrapped(quoted) + ")"
	})
}

// Views say what a cell of results is of. Those above these are cuts' numbers.
const (
	viewHistory = -1
	viewOverall = 0
)

// described adds the cuts that come from sources with a row for each subject.
func (p *pipeline) described(t table) table {
	var items []item
	joins := ""
	for i, cuts := range groupBy(p.cutsOf(OfSubject), func(c Cut) Feed { return c.Labels[0].Feed }) {
		feed, alias := cuts[0].Labels[0].Feed, fmt.Sprint("d", i+1)
		r := newScan(feed.Source)
		profile := []item{{"id", p.id(r, feed, p.subject())}}
		for _, cut := range cuts {
			name := p.cutColumn(cut)
			profile, items = append(profile, item{name, "min(" + r.column(cut.Labels[0].SQL, cut.Name) + ")"}), append(items, item{name, alias + "." + name})
		}
		profiles := p.table(feed.Source.Name+"_profiles", "one row for each subject, even if the source repeats it", profile, p.read(r, "what describes the subjects")+groupedBy(profile[:1]))
		joins += fmt.Sprintf("\n  LEFT JOIN %s AS %s ON %[2]s.id = s.id", profiles.name, alias)
	}
	return p.extend(t, "described", "with the subjects' dimensions", items, joins)
}

// cellKeys returns what puts the row s in a cell of the view v.
func (p *pipeline) cellKeys(eventSegment func(Cut) string) []item {
	var segments []string
	for i, cut := range p.cuts {
		segment := "coalesce(s." + p.cutColumn(cut) + ", '')"
		if cut.Kind.CutsEvents() {
			segment = eventSegment(cut)
		}
		segments = append(segments, fmt.Sprint("v.kind = ", i+1), segment)
	}
	stratum := p.choose("s.experiment", p.experiments, func(e *Experiment) string {
		if e.Strata == nil {
			return "''"
		}
		return "coalesce(s." + p.cutColumn(*e.Strata) + ", '')"
	})
	return []item{{"experiment", "s.experiment"}, {"kind", "v.kind"}, {"segment", cast(choice(append(segments, "", "''")), sqlText)}, {"stratum", cast(stratum, sqlText)}, {"period", p.period()}}
}

// cellValues returns the outputs that name the cell of the row s.
func (p *pipeline) cellValues() map[string]string {
	var dimensions []string
	for i, cut := range p.cuts {
		dimensions = append(dimensions, fmt.Sprint("s.kind = ", i+1), expr.Quote(p.cutLabels.of(i+1, cut.Name)))
	}
	return map[string]string{
		"experiment": p.choose("s.experiment", p.experiments, func(e *Experiment) string { return expr.Quote(p.label(e)) }),
		"dimension":  choice(append(dimensions, "", null(sqlText))), "segment": when("s.segment", "s.kind > 0"),
		"period": cast("s.period", sqlInteger), "stratum": "s.stratum", "variant": "s.variant", "subjects": "count(*)",
	}
}

// viewParts begins a choice of the part that the row s is in.
var viewParts = []string{fmt.Sprint("s.kind = ", viewHistory), expr.Quote(partHistory), "s.kind > 0", expr.Quote(partSegment)}
