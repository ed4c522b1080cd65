// Package plan describes the step from logs to moments: who is in each experiment, what each of
// them did, and how those totals are summarised. Package kernel runs a plan in Go, and
// Plan.Run runs it inside an engine, as SQL that gives the same results.
package plan

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/dialect"
	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/stats"
)

// Plan is the experiments of one run.
type Plan struct {
	Dialect     *dialect.Dialect
	Zone        *time.Location
	Experiments []*Experiment
}

// Source is rows to read. The SQL of every feed, column and cut that points to it is over From.
type Source struct {
	Name, From string
	// Where spares the engine rows that no experiment uses. Results never depend on it.
	Where string
	// Time is microseconds since 1970, or "" where rows have no time.
	Time string
	// Stamp, if set, is a timestamp that holds the same number, and costs nothing to work out.
	Stamp     string
	DatesOnly bool
	// Choices has some filters in another form, by their SQL.
	Choices map[string]expr.Choice
}

// Choose notes that a filter is a choice among a key's values.
func (s *Source) Choose(filter string, choice expr.Choice) {
	if s.Choices == nil {
		s.Choices = map[string]expr.Choice{}
	}
	s.Choices[filter] = choice
}

// Feed is a source's rows, keyed by a subject.
type Feed struct {
	Source *Source
	ID     engine.ID
}

// Experiment is the columns of a scorecard that share a population. Metrics that wait for different
// windows to close have different ones, so a scorecard can take several.
type Experiment struct {
	Name string
	// Subject names what the ids of the feeds identify.
	Subject string
	Log     Log
	// Variants are matched with the log's by FoldName. The results follow their order.
	Variants []string
	Control  int
	// Activation, if set, makes a subject enter at the first of these events from its exposure on.
	Activation *Column
	// Strata, if set, is a cut of subjects. With Splits, the times at which the split changed, it gives a subject's Stratum.
	Strata *Cut
	Splits []int64

	// Days bound exposures, conflicts, and events that have no window. A log with no time exposes everyone as they begin.
	Days calendar.Range
	// Earliest is the first day of any pre-period. Complete is the last by whose end a window can have closed.
	Earliest, Complete calendar.Date
	History            bool
	// SizesOnly says that of the history only the numbers of subjects will be read, so the rest may be left out.
	SizesOnly bool

	Columns     []Column
	Shape       *stats.Shape
	Percentiles []Percentile
	Cuts        []Cut
	// Company lists the columns to total over every row too, whoever's it is. Their Op is Count, Sum or Any.
	Company []int
}

// Span returns the days that have results.
func (e *Experiment) Span() calendar.Range {
	return calendar.Range{From: e.Days.From, To: max(e.Days.To, e.Complete)}
}

// HasDailyTotals reports whether the columns are wanted as they stood on each day.
func (e *Experiment) HasDailyTotals() bool { return e.History && !e.SizesOnly }

// Waits reports whether a subject counts only once its windows have closed. Then every input has a
// window that closes.
func (e *Experiment) Waits() bool {
	return slices.ContainsFunc(e.Inputs(), func(c Column) bool { return c.Window.Within > 0 })
}

// Percentile is a percentile of the values of a column's events, and not of the subjects' totals.
type Percentile struct {
	Column
	Share float64 // from 0 to 1
}

// Log is an experiment's exposures.
type Log struct {
	Feed
	Variant string
	// Experiment is SQL for which experiment a row is of, matched with Key by FoldName. It is "" where the log holds one.
	Experiment, Key string
	Filter          string
	// RowsAreSubjects is set where the feed has no ids but its rows' own. Then there is no other feed.
	RowsAreSubjects bool
}

// CutKind says what a cut's values belong to.
type CutKind int

// The kinds of cut.
const (
	// OfExposure takes a subject's value from its first row in the log, and the least of them in a tie.
	OfExposure CutKind = iota
	// OfSubject takes it from a feed with one row for each subject.
	OfSubject
	// OfEvent splits the events and keeps every subject. Columns of feeds with no label are 0.
	OfEvent
	// SinceEntry is OfEvent by the days from the subject's first to the event's. It has no labels.
	SinceEntry
	// OfExperiment takes a subject's folded variant in another experiment of the plan, and has no labels.
	OfExperiment
)

// CutsEvents reports whether a subject can be in several segments.
func (k CutKind) CutsEvents() bool { return k == OfEvent || k == SinceEntry }

// Cut splits results by a dimension.
type Cut struct {
	Name   string
	Kind   CutKind
	Labels []Label // one, unless the cut is of events
	Other  *Experiment
}

// Label is SQL for a dimension's value in one feed. Null and the empty text are the same segment.
type Label struct {
	Feed Feed
	SQL  string
}

// Label returns the cut's value in a feed.
func (c Cut) Label(feed Feed) (string, bool) {
	for _, label := range c.Labels {
		if label.Feed == feed {
			return label.SQL, true
		}
	}
	return "", false
}

// SubjectCuts returns the cuts and then the strata's, if there are any.
func (e *Experiment) SubjectCuts() []Cut {
	if e.Strata == nil {
		return e.Cuts
	}
	return append(slices.Clip(e.Cuts), *e.Strata)
}

// Inputs returns the columns, and then those of the percentiles.
func (e *Experiment) Inputs() []Column {
	columns := slices.Clip(e.Columns)
	for _, p := range e.Percentiles {
		columns = append(columns, p.Column)
	}
	return columns
}

// EventFeeds returns the feeds of the experiment's inputs and of its activation, each once.
func (e *Experiment) EventFeeds() []Feed {
	columns := e.Inputs()
	if e.Activation != nil {
		columns = append(columns, *e.Activation)
	}
	var feeds []Feed
	for _, column := range columns {
		if !slices.Contains(feeds, column.Feed) {
			feeds = append(feeds, column.Feed)
		}
	}
	return feeds
}

// Feeds returns all that the experiment reads, the log first. A feed may come more than once.
func (e *Experiment) Feeds() []Feed {
	feeds := append([]Feed{e.Log.Feed}, e.EventFeeds()...)
	for _, cut := range e.SubjectCuts() {
		if cut.Kind == OfSubject {
			feeds = append(feeds, cut.Labels[0].Feed)
		}
	}
	return feeds
}

// HasTextIDs reports whether the ids of a kind of subject must be compared as text.
func (p *Plan) HasTextIDs(subject string) bool {
	return slices.ContainsFunc(p.Experiments, func(e *Experiment) bool {
		return e.Subject == subject && slices.ContainsFunc(e.Feeds(), func(f Feed) bool { return !f.ID.Integer })
	})
}

// DayStart returns a day's first instant, as sources give times.
func (p *Plan) DayStart(day calendar.Date) int64 { return day.Start(p.Zone).UnixMicro() }

const wholeNumber = `^(-?\d+)\.0+$`

var wholeNumberPattern = regexp.MustCompile(wholeNumber)

// FoldName returns the form in which a log's names of variants and experiments are compared, so
// that Control is control and 1.0 is 1.
func FoldName(name string) string {
	return wholeNumberPattern.ReplaceAllString(strings.ToLower(strings.Trim(name, " ")), "$1")
}

// FoldNameSQL is FoldName in SQL. Where the result is only to be compared with some names, and none of
// them is a number, it spares the engine a regular expression.
func FoldNameSQL(d *dialect.Dialect, name string, comparedWith ...string) string {
	lower := d.Lower.Of("trim(" + name + ", ' ')")
	if len(comparedWith) > 0 && !slices.ContainsFunc(comparedWith, func(other string) bool { return strings.Trim(FoldName(other), "-0123456789") == "" }) {
		return lower
	}
	return d.KeepGroup.Of(lower, wholeNumber)
}
