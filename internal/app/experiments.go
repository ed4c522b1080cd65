package app

import (
	"cmp"
	"context"
	"slices"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/metrics"
	"github.com/noctua-metrics/noctua/scorecard"
)

// ExperimentState says where an experiment is in its life.
type ExperimentState string

// The states. A closing experiment is past its end, and waits for windows to close or data to land.
const (
	ExperimentRunning  ExperimentState = "running"
	ExperimentClosing  ExperimentState = "closing"
	ExperimentUpcoming ExperimentState = "upcoming"
	ExperimentFinished ExperimentState = "finished"
)

// ExperimentStates are in the order of a list of experiments.
var ExperimentStates = []ExperimentState{ExperimentRunning, ExperimentClosing, ExperimentUpcoming, ExperimentFinished}

// ExperimentSummary is an experiment's line in a list.
type ExperimentSummary struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Owner       string          `json:"owner,omitempty"`
	Tags        []string        `json:"tags,omitempty"`
	Subject     string          `json:"subject,omitempty"`
	Metrics     []string        `json:"metrics"`
	Start       *calendar.Date  `json:"start"`
	End         *calendar.Date  `json:"end"`
	State       ExperimentState `json:"state"`

	// These come from the scorecard. Health is the worst status of its checks, and empty before the start.
	AsOf       *calendar.Date     `json:"as_of"`
	Subjects   int64              `json:"subjects"`
	Health     scorecard.Status   `json:"health,omitempty"`
	Decision   scorecard.Decision `json:"decision,omitempty"`
	Reason     string             `json:"reason,omitempty"`
	Winner     *string            `json:"winner"`
	DaysNeeded *int               `json:"days_needed"`
	// Error says why the experiment cannot be scored.
	Error string `json:"error,omitempty"`
	// Failures say what its scorecard lacks.
	Failures metrics.Failures `json:"failures,omitempty"`
	// Scorecard has only the overall results, with no history. It is nil with an Error.
	Scorecard *scorecard.Scorecard `json:"-"`
}

// Summarise describes an experiment as of a day. With no scorecard, its state goes by its dates alone.
func Summarise(e *configs.Experiment, s *scorecard.Scorecard, day calendar.Date) ExperimentSummary {
	summary := ExperimentSummary{
		Name: e.Name, Description: e.Description, Owner: e.Owner, Tags: e.Tags, Subject: e.Subject, Metrics: []string{},
		Start: e.Start, End: e.End, State: ExperimentRunning, Scorecard: s,
	}
	for _, use := range e.Metrics {
		summary.Metrics = append(summary.Metrics, use.Name)
	}
	switch ended := e.End != nil && *e.End < day; {
	case s != nil && s.Final, s == nil && ended:
		summary.State = ExperimentFinished
	case e.Start != nil && *e.Start > day:
		summary.State = ExperimentUpcoming
	case ended:
		summary.State = ExperimentClosing
	}
	if s != nil {
		summary.Start, summary.AsOf, summary.Health, summary.Failures = s.Start, s.AsOf, s.Health(), s.Failures
		summary.Decision, summary.Reason, summary.Winner, summary.DaysNeeded = s.Decision, s.Reason, s.Winner, s.DaysNeeded
		for _, variant := range s.Variants {
			summary.Subjects += variant.Subjects
		}
	}
	return summary
}

// ExperimentSearch picks experiments. Each field that is set narrows it.
type ExperimentSearch struct {
	// Words must each be in the name, description, owner, tags or metrics.
	Words string
	State ExperimentState
}

// Check refuses a state that no experiment can have.
func (s ExperimentSearch) Check() error {
	if s.State != "" && !slices.Contains(ExperimentStates, s.State) {
		return Errorf(Invalid, "state: unknown state %q; choose from running, closing, upcoming and finished", s.State)
	}
	return nil
}

// Among returns those of the summaries that match, in their order.
func (s ExperimentSearch) Among(summaries []ExperimentSummary) []ExperimentSummary {
	return slices.DeleteFunc(slices.Clone(summaries), func(e ExperimentSummary) bool {
		return s.State != "" && s.State != e.State || !holdsWords(s.Words, slices.Concat([]string{e.Name, e.Description, e.Owner}, e.Tags, e.Metrics)...)
	})
}

// inListOrder sorts by state, and then puts first the latest to start or, of those that have finished, to end.
func inListOrder(summaries []ExperimentSummary) []ExperimentSummary {
	day := func(e ExperimentSummary) int {
		if e.State == ExperimentFinished && e.End != nil {
			return int(*e.End)
		}
		return int(*cmp.Or(e.Start, new(calendar.Date)))
	}
	slices.SortStableFunc(summaries, func(a, b ExperimentSummary) int {
		if a.State != b.State {
			return slices.Index(ExperimentStates, a.State) - slices.Index(ExperimentStates, b.State)
		}
		return day(b) - day(a)
	})
	return summaries
}

// Experiment returns an experiment's definition.
func (v *View) Experiment(name string) (*configs.Experiment, error) {
	experiment, ok := v.Project.Experiments.Get(name)
	if !ok {
		return nil, unknown("experiment", name, v.Project.Experiments.Names())
	}
	return experiment, nil
}

// ExperimentDefinitions lists the experiments without their results. It reads no data.
func (v *View) ExperimentDefinitions() []ExperimentSummary {
	summaries := []ExperimentSummary{}
	for _, experiment := range v.Project.Experiments.All() {
		summaries = append(summaries, Summarise(experiment, nil, v.Today()))
	}
	return inListOrder(summaries)
}

// Experiments lists the experiments with their results, from one pass over the data.
func (v *View) Experiments(ctx context.Context) (Computed[[]ExperimentSummary], error) {
	experiments := v.Project.Experiments.All()
	if len(experiments) == 0 {
		return Computed[[]ExperimentSummary]{[]ExperimentSummary{}, v.Now}, nil
	}
	return compute(ctx, v, analysisWork, "experiments", nil, func(ctx context.Context, a *App) ([]ExperimentSummary, error) {
		var summaries []ExperimentSummary
		for i, outcome := range scorecard.RunEach(ctx, a.model.Sparing(), experiments, scorecard.Options{NoHistory: true}) {
			if engine.IsOutage(outcome.Err) {
				return nil, outcome.Err
			}
			summary := Summarise(experiments[i], outcome.Scorecard, a.model.Today())
			if outcome.Err != nil {
				summary.Error = Message(outcome.Err)
			} else {
				keepOverall(summary.Scorecard)
			}
			summaries = append(summaries, summary)
		}
		return inListOrder(summaries), nil
	})
}

// keepOverall drops the bulk of a scorecard that only a list will show.
func keepOverall(s *scorecard.Scorecard) {
	var overall []scorecard.Result
	for _, r := range s.Results {
		if r.Dimension == nil {
			overall = append(overall, r)
		}
	}
	s.Results = overall
}

// ExperimentSQL returns the one statement that gives the moments behind an experiment's scorecard.
func (v *View) ExperimentSQL(ctx context.Context, name string, asOf *calendar.Date) (Computed[string], error) {
	experiment, err := v.Experiment(name)
	if err != nil {
		return Computed[string]{}, err
	}
	return compute(ctx, v, queryWork, "experiment sql", []any{experiment.Name, asOf}, func(ctx context.Context, a *App) (string, error) {
		return a.ExplainScorecards(ctx, []string{experiment.Name}, scorecard.Options{AsOf: asOf})
	})
}

// ExperimentMetricSQL is ExperimentSQL for the experiment with only one of its metrics, and no segments.
func (v *View) ExperimentMetricSQL(ctx context.Context, name, metric string, asOf *calendar.Date) (Computed[string], error) {
	experiment, err := v.Experiment(name)
	if err != nil {
		return Computed[string]{}, err
	}
	names := Summarise(experiment, nil, v.Today()).Metrics
	i := slices.Index(names, metric)
	if i < 0 {
		return Computed[string]{}, unknown("metric", metric, names)
	}
	return compute(ctx, v, queryWork, "experiment metric sql", []any{experiment.Name, metric, asOf}, func(ctx context.Context, a *App) (string, error) {
		return scorecard.ExplainMetric(ctx, a.model, experiment, i, scorecard.Options{AsOf: asOf})
	})
}

// InteractionScan is a scan of all the experiments that can be scored.
type InteractionScan struct {
	*scorecard.Interactions
	// Errors are those of the experiments that were left out.
	Errors []string `json:"errors"`
}

// Interactions scans the experiments for pairs that change each other's effects.
func (v *View) Interactions(ctx context.Context, asOf *calendar.Date) (Computed[InteractionScan], error) {
	return compute(ctx, v, analysisWork, "interactions", asOf, func(ctx context.Context, a *App) (InteractionScan, error) {
		scan, err := scorecard.FindInteractions(ctx, a.model, a.Project().Experiments.All(), scorecard.Options{AsOf: asOf})
		if scan == nil {
			return InteractionScan{}, err
		}
		return InteractionScan{scan, append([]string{}, Faults(err)...)}, nil
	})
}
