// Package scorecard works out experiments' results: it plans the step from logs to moments, has the
// kernel run it, and draws inferences and health checks from the moments.
package scorecard

import (
	"context"
	"errors"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/metrics"
)

// Scorecard is one experiment's results as of a day.
type Scorecard struct {
	Experiment  string `json:"experiment"`
	Description string `json:"description,omitempty"`
	Subject     string `json:"subject,omitempty"`
	// Start and AsOf are null where nothing has a time.
	Start *calendar.Date `json:"start"`
	End   *calendar.Date `json:"end"`
	AsOf  *calendar.Date `json:"as_of"`
	Final bool           `json:"final"`
	// FinalOn is the day whose data the final test needs. It is null with no end.
	FinalOn *calendar.Date `json:"final_on"`

	Decision Decision `json:"decision"`
	Reason   string   `json:"reason"`
	// Winner is the variant to ship, and DaysNeeded how long a running experiment has to go.
	Winner     *string `json:"winner"`
	DaysNeeded *int    `json:"days_needed"`
	// Alpha is the overall rate of false results, and Method says how the limits keep to it.
	Alpha  float64  `json:"alpha"`
	Method []string `json:"method,omitempty"`

	Control     string        `json:"control"`
	Variants    []Variant     `json:"variants"`
	Checks      []Check       `json:"checks"`
	Results     []Result      `json:"results"`
	Differences []SegmentTest `json:"segment_tests"`
	Notes       []string      `json:"notes"`
	// Failures say what has no values because a source failed.
	Failures metrics.Failures `json:"failures,omitempty"`

	bayesian bool
}

// Variant is an arm and its size.
type Variant struct {
	Name     string `json:"name"`
	Subjects int64  `json:"subjects"`
}

// Verdict says whether a variant moved a metric, in the direction of the metric's `better`.
type Verdict string

// The verdicts.
const (
	Better  Verdict = "better"
	Worse   Verdict = "worse"
	Unclear Verdict = "unclear"
)

// Safety says whether a guardrail's harm is within its margin.
type Safety string

// The safeties.
const (
	Safe    Safety = "safe"
	Harmed  Safety = "harmed"
	Unknown Safety = "unknown"
)

// Result compares one variant with the control, on one metric, overall or in one segment.
type Result struct {
	Metric  string       `json:"metric"`
	Role    configs.Role `json:"role"`
	Variant string       `json:"variant"`
	// Dimension is null overall. Segment is null there too, and for the dimension's blank value.
	Dimension *string `json:"dimension"`
	Segment   *string `json:"segment"`
	Comparison
	Guardrail Safety   `json:"guardrail,omitempty"`
	Margin    *float64 `json:"margin,omitempty"`
	// VarianceReduction is the share of the variance that CUPED took away, where it was on.
	VarianceReduction *grid.Float `json:"variance_reduction,omitempty"`
	Plain             Plain       `json:"plain"`
	Bayes             *Bayes      `json:"bayes,omitempty"`

	// These are on overall rows.
	Caps          []Cap    `json:"caps,omitempty"`
	Impact        *Impact  `json:"impact,omitempty"`
	History       []Day    `json:"history,omitempty"`
	SinceExposure []Offset `json:"since_exposure,omitempty"`

	Notes []string `json:"notes"`

	measure *measure
}

// Comparison is a variant's estimate against the control's. The two means are as measured. The rest
// include variance reduction, and the limits and the p-value the corrections for peeking and many tests.
type Comparison struct {
	ControlSubjects int64      `json:"control_subjects"`
	Subjects        int64      `json:"subjects"`
	ControlMean     grid.Float `json:"control_mean"`
	Mean            grid.Float `json:"mean"`
	Delta           grid.Float `json:"delta"`
	DeltaLow        grid.Float `json:"delta_low"`
	DeltaHigh       grid.Float `json:"delta_high"`
	StdError        grid.Float `json:"std_error"`
	Lift            grid.Float `json:"lift"`
	LiftLow         grid.Float `json:"lift_low"`
	LiftHigh        grid.Float `json:"lift_high"`
	PValue          grid.Float `json:"p_value"`
	Verdict         Verdict    `json:"verdict"`
}

// Bayes is the lift after a normal prior, or a flat one. It has no corrections.
type Bayes struct {
	ChanceToWin grid.Float `json:"chance_to_win"`
	// ExpectedLoss is the lift that shipping the variant can be expected to lose, counting gains as 0.
	ExpectedLoss grid.Float `json:"expected_loss"`
	Lift         grid.Float `json:"lift"`
	LiftLow      grid.Float `json:"lift_low"`
	LiftHigh     grid.Float `json:"lift_high"`
}

// Cap is the limit on the subjects' totals of one part of a metric, and how many it lowered.
type Cap struct {
	Part     string     `json:"part"`
	Value    grid.Float `json:"value"`
	Subjects int64      `json:"subjects"`
}

// Plain is Welch's test on the two means, which any statistics package reproduces.
type Plain struct {
	Delta    grid.Float `json:"delta"`
	StdError grid.Float `json:"std_error"`
	PValue   grid.Float `json:"p_value"`
}

// Day is a comparison as the scorecard would have read on one day.
type Day struct {
	Date calendar.Date `json:"date"`
	Comparison
	Notes []string `json:"notes,omitempty"` // why a number is null
}

// Offset is a comparison of what subjects did so many days after the day of their exposure.
type Offset struct {
	Day int `json:"day"`
	Comparison
	Notes []string `json:"notes,omitempty"` // why a number is null
}

// Options say what a run works out.
type Options struct {
	// AsOf is the day at whose end the results are wanted. Nil means now.
	AsOf *calendar.Date
	// SinceExposure adds each metric's effect by days since exposure.
	SinceExposure bool
	// NoHistory leaves out the results of earlier days, which on a warehouse are half of the work.
	NoHistory bool
}

// Run returns the experiments' scorecards, from one read of each source. An experiment that cannot be
// scored adds to the error, and the others are still returned.
func Run(ctx context.Context, model *metrics.Model, experiments []*configs.Experiment, options Options) ([]*Scorecard, error) {
	p, err := runPass(ctx, model, experiments, options)
	faults := p.faults
	if err != nil {
		return nil, errors.Join(faults, err)
	}
	var scorecards []*Scorecard
	for _, a := range p.analyses {
		scorecard, err := a.score()
		if faults = errors.Join(faults, err); err == nil {
			scorecards = append(scorecards, scorecard)
		}
	}
	return scorecards, faults
}

// pass is one run over the data: the analyses that took part, and the faults of the other experiments.
type pass struct {
	planner  *planner
	analyses []*analysis
	faults   error
}

func runPass(ctx context.Context, model *metrics.Model, experiments []*configs.Experiment, options Options) (pass, error) {
	return metrics.Retry(model, func(model *metrics.Model) (pass, error) {
		// Planning reads the data too, and a source that fails then need not fail a whole experiment either.
		p, _ := metrics.Retry(model, func(model *metrics.Model) (p pass, met error) {
			p.planner = newPlanner(ctx, model, options)
			p.analyses, p.faults = p.planner.analyseAll(experiments)
			for _, experiment := range experiments {
				if fault := p.planner.faults[experiment]; model.Spared(fault) != nil {
					met = errors.Join(met, fault)
				}
			}
			return p, met
		})
		return p, p.planner.run(p.analyses)
	})
}

// Outcome is an experiment's scorecard, or why it has none.
type Outcome struct {
	Scorecard *Scorecard
	Err       error
}

// RunEach is Run with an outcome for each experiment, in order. Where a fault in the data stops the one
// pass, each experiment gets a pass of its own, so that only those that rest on the fault fail.
func RunEach(ctx context.Context, model *metrics.Model, experiments []*configs.Experiment, options Options) []Outcome {
	if len(experiments) == 0 {
		return nil
	}
	p, err := runPass(ctx, model, experiments, options)
	analyses := p.analyses
	outcomes := make([]Outcome, len(experiments))
	for i, definition := range experiments {
		switch o := &outcomes[i]; {
		case p.planner.faults[definition] != nil:
			o.Err = p.planner.faults[definition]
		case err == nil:
			o.Scorecard, o.Err = analyses[0].score()
			analyses = analyses[1:]
		case len(analyses) == 1 || ctx.Err() != nil || engine.IsOutage(err):
			o.Err = err
		default:
			*o = RunEach(ctx, model, experiments[i:i+1], options)[0]
		}
	}
	return outcomes
}

// Explain returns the SQL that gives the moments behind the experiments' scorecards.
func Explain(ctx context.Context, model *metrics.Model, experiments []*configs.Experiment, options Options) (string, error) {
	p := newPlanner(ctx, model, options)
	analyses, err := p.analyseAll(experiments)
	if err != nil {
		return "", err
	}
	planned, _, err := p.plan(analyses)
	switch {
	case err != nil:
		return "", err
	case len(planned.Experiments) == 0:
		return "", errors.New("no experiment has started, so there is nothing to explain")
	}
	return planned.SQL(), nil
}

// ExplainMetric is Explain for one of an experiment's metrics, by its place, over the days of the whole scorecard.
func ExplainMetric(ctx context.Context, model *metrics.Model, experiment *configs.Experiment, metric int, options Options) (string, error) {
	whole, err := newPlanner(ctx, model, options).analyse(experiment)
	if err != nil {
		return "", err
	}
	alone := *experiment
	alone.Metrics, alone.Dimensions = experiment.Metrics[metric:metric+1], nil
	// The other metrics' sources have a say in the days. A metric that waits for windows keeps its own horizon.
	if days := whole.main.Days; whole.timed && !whole.upcoming {
		if alone.Start = &days.From; options.AsOf == nil && whole.measures[metric].track == whole.main && (alone.End == nil || days.To < *alone.End) {
			options.AsOf = &days.To
		}
	}
	return Explain(ctx, model, []*configs.Experiment{&alone}, options)
}
