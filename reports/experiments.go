package reports

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/metrics"
	"github.com/noctua-metrics/noctua/scorecard"
)

// candidate is an experiment that has ended, and may have become final in a period.
type candidate struct {
	*configs.Experiment
	// closing runs from its end to the day on which its windows should close. With dates for times, they close a day sooner.
	closing calendar.Range
}

// planRoundups returns a roundup for each period of each section of experiments, with its candidates.
func planRoundups(model *metrics.Model, definition *configs.Report, asOf calendar.Date) (roundups []*Roundup) {
	c := model.Project.Calendar
	for _, defined := range definition.Sections {
		if defined.Experiments == nil {
			continue
		}
		for _, period := range defined.Periods {
			days := c.Range(period, asOf)
			u := &Roundup{Section: defined.Title, Selection: defined.Experiments.Written, Period: period, Range: days, label: c.Label(period, days), defined: defined}
			for _, e := range defined.Experiments.Ending {
				// A change of the clocks can move a window's end into the next day.
				if closing := closingDays(model, e); closing.From <= days.To && closing.To+1 >= days.From {
					u.candidates = append(u.candidates, candidate{e, closing})
				}
			}
			roundups = append(roundups, u)
		}
	}
	return roundups
}

func closingDays(model *metrics.Model, e *configs.Experiment) calendar.Range {
	days := calendar.Range{From: *e.End, To: *e.End}
	for _, use := range e.Metrics {
		metric, err := model.Metric(use.Metric)
		if err != nil || use.Role == configs.Other { // scoring reports the fault
			continue
		}
		for _, aggregate := range metric.Aggregates {
			days.To = max(days.To, *e.End+calendar.Date(math.Ceil((use.Within+aggregate.Delay).Hours()/24)))
		}
	}
	return days
}

func (r *Report) candidates() (experiments []*configs.Experiment) {
	for _, u := range r.Experiments {
		for _, c := range u.candidates {
			if !slices.Contains(experiments, c.Experiment) {
				experiments = append(experiments, c.Experiment)
			}
		}
	}
	return experiments
}

// scored is an experiment's scorecard, or why it has none.
type scored struct {
	card *scorecard.Scorecard
	err  error
}

// fillRoundups scores all the candidates in one pass.
func (r *Report) fillRoundups(ctx context.Context, model *metrics.Model) error {
	experiments, options := r.candidates(), scorecard.Options{AsOf: &r.AsOf}
	scores := map[string]scored{}
	for i, outcome := range scorecard.RunEach(ctx, model, experiments, options) {
		score := scored{outcome.Scorecard, outcome.Err}
		if score.err == nil && score.card.Decision == scorecard.Undecided {
			score.err = score.card.Failures.Err()
		}
		// Only a fault in an experiment's definition leaves a report whole.
		spared := model.Spared(score.err)
		if score.err != nil && spared == nil && (metrics.SourceFaults(score.err) != nil || model.Engine.IsOwn(ctx, score.err)) {
			return score.err
		}
		if r.Failures.Add("experiment "+experiments[i].Name, spared...); score.err == nil {
			r.Failures.Merge(score.card.Failures)
		}
		scores[experiments[i].Name] = score
	}
	for _, u := range r.Experiments {
		if err := u.fill(model, scores); err != nil {
			return err
		}
		for _, f := range u.Finished {
			if f.Decision == Unscored || f.Decision == AwaitingData {
				r.Notes = grid.AppendNew(r.Notes, fmt.Sprintf("Experiment %s is missing from the sums. %s", f.Experiment, f.Reason))
			}
		}
	}
	return nil
}

// whyUnscored words a fault on one line.
func whyUnscored(err error) string {
	message, _, _ := strings.Cut(err.Error(), "\n")
	if problem, ok := errors.AsType[*configs.Problem](err); ok && problem.Hint != "" {
		message += "; " + strings.Join(strings.Fields(problem.Hint), " ")
	}
	return "It cannot be scored: " + strings.TrimRight(message, ".?") + "."
}

// explainExperiments returns one statement for the experiments that can be scored, and a comment on each other.
func (r *Report) explainExperiments(ctx context.Context, model *metrics.Model) (statements []metrics.Statement) {
	explain := func(experiments ...*configs.Experiment) (metrics.Statement, error) {
		s := metrics.Statement{Joins: []string{}}
		var logs []string
		for _, e := range experiments {
			logs, s.Totals = grid.AppendNew(logs, e.Assignments.Value), append(s.Totals, "experiment "+e.Name)
		}
		sql, err := scorecard.Explain(ctx, model, experiments, scorecard.Options{AsOf: &r.AsOf})
		if s.Source, s.SQL = strings.Join(logs, ", "), strings.TrimRight(sql, ";\n"); err != nil {
			s.SQL = "-- " + whyUnscored(err)
		}
		return s, err
	}
	var sound []*configs.Experiment
	for _, e := range r.candidates() {
		if s, err := explain(e); err != nil {
			statements = append(statements, s)
		} else {
			sound = append(sound, e)
		}
	}
	if len(sound) > 0 {
		s, _ := explain(sound...)
		statements = append(statements, s)
	}
	return statements
}

// awaitedDays is how long after its last window an experiment's late data holds a report back. One log
// that stops early must not block every edition for the rest of the year.
const awaitedDays = 7

// Awaited says which sources lack data for the experiments that a report would list as of a day.
func Awaited(ctx context.Context, model *metrics.Model, definition *configs.Report, asOf calendar.Date) (lacking []metrics.Lack) {
	for _, u := range planRoundups(model, definition, asOf) {
		for _, c := range u.candidates {
			log, ok := model.Project.Sources.Get(c.Assignments.Value)
			if !ok || c.closing.To-1 > u.To || c.closing.To+awaitedDays < model.Today() {
				continue
			}
			// A fault holds nothing back: the report shows it beside the experiment.
			events, _ := model.Incomplete(ctx, c.MetricNames(), nil, min(c.closing.To, u.To))
			exposures, _ := model.Incomplete(ctx, nil, []*configs.Source{log}, *c.End)
			lacking = slices.Concat(lacking, events, exposures)
		}
	}
	return lacking
}

// freshestGoal returns the goal whose data reach furthest, to set the day of a report that has only
// experiments. The slowest would not do: an old experiment's source may have stopped for good.
func freshestGoal(ctx context.Context, model *metrics.Model, definition *configs.Report) (freshest []*metrics.Metric) {
	var furthest calendar.Date
	for _, defined := range definition.Sections {
		for _, name := range goalsOf(defined.Experiments.Ending) {
			metric, err := model.Metric(name)
			if err != nil {
				continue
			}
			coverages, err := model.Coverages(ctx, []*metrics.Metric{metric})
			if err != nil || len(coverages) == 0 || slices.ContainsFunc(coverages, (*metrics.Coverage).IsEmpty) {
				continue
			}
			if reach := slices.MinFunc(coverages, byReach).Loaded.To; freshest == nil || reach > furthest {
				freshest, furthest = []*metrics.Metric{metric}, reach
			}
		}
	}
	return freshest
}

// goalsOf returns the metrics that the experiments have as goals, each once.
func goalsOf(experiments []*configs.Experiment) (goals []configs.Text) {
	for _, e := range experiments {
		for _, use := range e.Metrics {
			if use.Role == configs.Goal && !slices.ContainsFunc(goals, func(goal configs.Text) bool { return strings.EqualFold(goal.Value, use.Metric.Value) }) {
				goals = append(goals, use.Metric)
			}
		}
	}
	return goals
}
