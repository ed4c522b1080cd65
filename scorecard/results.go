package scorecard

import (
	"fmt"
	"math"
	"slices"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/scorecard/plan"
	"github.com/noctua-metrics/noctua/stats"
)

func (a *analysis) newScorecard() *Scorecard {
	d := a.definition
	s := &Scorecard{
		Experiment: d.Name, Description: d.Description, Subject: d.Subject, End: d.End, Final: a.final(), Alpha: d.Alpha,
		Control: d.Variants[d.Control].Name, Checks: []Check{}, Results: []Result{}, Differences: []SegmentTest{}, Notes: []string{},
		bayesian: d.Prior != nil,
	}
	if days := a.days(); a.timed {
		s.Start, s.AsOf = &days.From, &days.To
	}
	if day, _ := a.finalDay(); d.End != nil && !a.upcoming {
		s.FinalOn = new(max(day, *d.End))
	}
	for _, variant := range d.Variants {
		s.Variants = append(s.Variants, Variant{Name: variant.Name})
	}
	return s
}

func (a *analysis) emptyScorecard() *Scorecard {
	s := a.newScorecard()
	s.Start, s.AsOf = a.definition.Start, &a.main.Days.To
	s.Decision, s.Reason = KeepRunning, fmt.Sprintf("The experiment starts on %s.", s.Start)
	return s
}

func (a *analysis) score() (*Scorecard, error) {
	if a.upcoming {
		return a.emptyScorecard(), nil
	}
	if err := a.usable(); err != nil {
		return nil, err
	}
	if err := a.noteLinks(); err != nil {
		return nil, err
	}
	freshness := a.freshness() // which can hold back the final test
	s := a.newScorecard()
	for i, arm := range a.main.Whole(a.main.result.Overall) {
		s.Variants[i].Subjects = int64(arm.N)
	}
	overall := a.contrasts((*measure).overall, a.days().To)
	for _, c := range overall {
		r := a.result(c)
		r.Notes = append(r.Notes, c.measure.notes...)
		a.addCaps(&r)
		a.addImpact(&r, c, overall)
		s.Results = append(s.Results, r)
	}
	a.addHistory(s.Results)
	a.addCurves(s.Results)
	a.addLostResults(s)
	a.addSegments(s)
	s.Checks = append(a.checks(overall), freshness)
	a.addFailures(s)
	s.Method = a.method(overall)
	a.decide(s, overall)
	s.Notes = grid.AppendNew(s.Notes, slices.Concat(a.caveats(), a.notes)...)
	return s, nil
}

func (a *analysis) treatments() []int {
	var treatments []int
	for i := range a.definition.Variants {
		if i != a.definition.Control {
			treatments = append(treatments, i)
		}
	}
	return treatments
}

// contrasts returns each metric's overall contrast for each treatment, judged as on a day.
func (a *analysis) contrasts(in func(*measure) cell, day calendar.Date) []*contrast {
	var contrasts []*contrast
	for _, m := range a.measures {
		for _, variant := range a.treatments() {
			contrasts = append(contrasts, compare(m, in(m), a.definition.Control, variant))
		}
	}
	a.judgeOverall(contrasts, day)
	return contrasts
}

func (a *analysis) result(c *contrast) Result {
	m := c.measure
	r := Result{
		Metric: m.Name, Role: m.Role, Variant: a.definition.Variants[c.variant].Name,
		Comparison: c.comparison(), Plain: c.plain(), Bayes: a.bayes(c), Notes: c.notes(), measure: m,
	}
	if m.Role == configs.Guardrail {
		r.Guardrail, r.Margin = c.guardrail(), &m.Margin
	}
	if c.Adjustment == stats.Adjusted && c.enough {
		r.VarianceReduction = new(grid.Float(c.Reduction))
	}
	return r
}

func (a *analysis) bayes(c *contrast) *Bayes {
	lift, prior := c.normalLift(c.lift.Value), stats.Effect{}
	if math.IsNaN(c.lift.Low) || !(lift.StdError > 0) || math.IsInf(lift.StdError, 0) {
		return nil
	}
	if p := a.definition.Prior; p != nil {
		prior = stats.Effect{Value: p.Mean, StdError: p.Deviation}
	}
	lift = lift.Posterior(prior)
	chance, loss := stats.Effect{Value: c.measure.direction() * lift.Value, StdError: lift.StdError}.Gamble()
	limits := stats.Difference{Delta: lift.Value, StdError: lift.StdError}.Interval(stats.NormalMultiplier(a.definition.Alpha))
	return &Bayes{grid.Float(chance), grid.Float(loss), grid.Float(limits.Value), grid.Float(limits.Low), grid.Float(limits.High)}
}

func (a *analysis) addCaps(r *Result) {
	m := r.measure
	for _, column := range m.outcome.columns {
		applied, ok := m.track.result.Caps[column]
		if !ok {
			continue
		}
		part := m.metric.Aggregates[slices.IndexFunc(m.outcome.inputs, func(in input) bool { return m.outcome.columns[in.value] == column })].Name
		r.Caps = append(r.Caps, Cap{part, grid.Float(applied.Value), applied.Touched})
		value := grid.Format{}.Or(applied.Value).WithDigits(significantDigits, applied.Value).Apply(applied.Value)
		r.Notes = append(r.Notes, fmt.Sprintf("A subject's %s is capped at %s, which lowered it for %s.", part, value, grid.Plural(applied.Touched, "subject")))
	}
}

// addHistory gives the overall results each day's, as the scorecard would have read then.
func (a *analysis) addHistory(overall []Result) {
	from := make([]calendar.Date, len(overall))
	for i := range overall {
		var why string
		if from[i], why = a.historyFrom(overall[i].measure); why != "" {
			overall[i].Notes = append(overall[i].Notes, why)
		}
	}
	for days, date := a.days(), a.days().From; a.main.History && !a.NoHistory && date <= days.To; date++ {
		for i, c := range a.contrasts(func(m *measure) cell { return m.onDay(int(date - days.From)) }, date) {
			if date >= from[i] {
				overall[i].History = append(overall[i].History, Day{date, c.comparison(), c.nullNotes()})
			}
		}
	}
}

// historyFrom returns the first day whose result can be told from the rows as they are now, and why, if it is not the first of all.
func (a *analysis) historyFrom(m *measure) (from calendar.Date, why string) {
	from = a.days().From
	if timeless := m.timelessSource(); a.timed && timeless != "" {
		return a.days().To + 1, fmt.Sprintf("%s has no `time`, so all of a subject's rows count, even any from before its exposure, and there is no history.", timeless)
	}
	for _, feed := range (&plan.Experiment{Columns: m.columns(), Activation: m.track.Activation}).EventFeeds() {
		if l := a.linkOf(feed); l != nil && l.settled > from {
			from, why = l.settled, fmt.Sprintf("The history begins on %s, when %s last linked events of an earlier day; --as-of shows the days before as they were.", l.settled, l.pairs.Source().Name)
		}
	}
	return from, why
}

// usable refuses a result that could only make an empty or a meaningless scorecard.
func (a *analysis) usable() error {
	for _, t := range a.tracks {
		for _, arm := range t.Whole(t.result.Overall) {
			for column, squares := range arm.Co[:len(arm.Mean)] {
				if math.IsNaN(squares) || math.IsInf(squares, 0) {
					return a.problem(fmt.Sprintf("the values of %s are too large to add up, or not numbers", t.Columns[column].Name), "check the metric's `of` and its data")
				}
			}
		}
	}
	result := a.main.result
	if subjectsIn(result.Overall) > 0 || result.Inactive > 0 || len(result.Conflicts) > 0 && len(result.Unknown) == 0 {
		return nil
	}
	if len(result.Unknown) > 0 {
		return a.problem(a.variantMismatch(), "name the variants as the log does")
	}
	return a.noExposures()
}

func (a *analysis) noExposures() error {
	log, blank := a.main.Log, a.main.result.Blank
	message, hint := fmt.Sprintf("source %q has no exposures for it", log.Source.Name), "check the source's file, and the experiment's `start`, `end` and `where`"
	switch days := a.main.Days; {
	case a.log.clock == nil:
	case a.definition.Start == nil:
		message += " through " + days.To.String()
	case days.Days() == 1:
		message += " on " + days.To.String()
	default:
		message += " from " + days.String()
	}
	if blank > 0 {
		return a.problem(fmt.Sprintf("it has %s in source %q, and none with both an id and a variant", grid.Plural(blank, "row"), log.Source.Name), "check the source's `subjects` and `assignments`")
	}
	if log.Experiment != "" {
		names, err := a.log.rows.Values(log.Experiment, maxSegments)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(names, func(name string) bool { return plan.FoldName(name) == plan.FoldName(log.Key) }) {
			hint = "set `key` to its name in the log; " + configs.Suggest(log.Key, "experiments there", names)
		}
	}
	return a.problem(message, hint)
}
