// Package reports builds executive reports: metrics over periods, against earlier periods and targets.
package reports

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/metrics"
)

// Report is a report as of a day.
type Report struct {
	Report      string        `json:"report"`
	Title       string        `json:"title"`
	Description string        `json:"description,omitempty"`
	AsOf        calendar.Date `json:"as_of"`
	Cells       []Cell        `json:"cells"`
	Trends      []Trend       `json:"trends,omitempty"`
	Experiments []*Roundup    `json:"experiments,omitempty"`
	Restated    []Restatement `json:"restated,omitempty"`
	Notes       []string      `json:"notes"`
	// Failures say what has no values because a source failed.
	Failures metrics.Failures `json:"failures,omitempty"`
	// QuietSources may be complete beyond their latest rows, which the as-of day would then lag.
	QuietSources []string `json:"-"`

	sections []*section // of metrics
	defined  []configs.Section
}

// Segment gives a value for each dimension of a cut. A blank value is null.
type Segment map[string]*string

// Other labels the segment that holds all those without a row of their own.
const Other = "(other)"

// Target is the comparison with a metric's target.
const Target calendar.Comparison = "target"

// Cell is a metric's value for one segment and period.
type Cell struct {
	Section string   `json:"section,omitempty"`
	Where   []string `json:"where,omitempty"`
	Metric  string   `json:"metric"`
	// Segment is empty for the total.
	Segment Segment         `json:"segment"`
	IsOther bool            `json:"other,omitempty"`
	Period  calendar.Period `json:"period"`
	calendar.Range
	Value   grid.Float                     `json:"value"`
	Compare map[calendar.Comparison]Change `json:"compare"`
	Notes   []string                       `json:"notes"`

	valueNotes []string
}

// Change is a value against that of an earlier range, or against a target.
type Change struct {
	calendar.Range
	Base   grid.Float `json:"base"`
	Change grid.Float `json:"change"`
	// Growth is the change over the base's absolute value.
	Growth grid.Float `json:"growth"`
	// WhatMoved splits a total's change by each of the cuts.
	WhatMoved []Breakdown `json:"what_moved,omitempty"`

	notes []string
}

// Build works out a report. A nil asOf means the last day for which all its sources are complete.
func Build(ctx context.Context, model *metrics.Model, definition *configs.Report, asOf *calendar.Date) (*Report, error) {
	return metrics.Retry(model, func(model *metrics.Model) (*Report, error) { return build(ctx, model, definition, asOf) })
}

func build(ctx context.Context, model *metrics.Model, definition *configs.Report, asOf *calendar.Date) (*Report, error) {
	r, batch, err := plan(ctx, model, definition, asOf)
	if err != nil {
		return nil, err
	}
	if err := batch.Run(); err != nil {
		return nil, err
	}
	// A distinct count or a percentile of "(other)" can only be asked for once the largest segments are known.
	rest := model.NewBatch(ctx)
	cells := 0
	for _, s := range r.sections {
		if err := s.chooseLines(rest); err != nil {
			return nil, err
		}
		if cells += len(s.lines) * len(s.periods); cells > metrics.MaxRows {
			return nil, fmt.Errorf("report %q would have more than %s; lower its `top`, or use fewer cuts", r.Report, grid.Plural(metrics.MaxRows, "cell"))
		}
	}
	if err := rest.Run(); err != nil {
		return nil, err
	}
	for _, s := range r.sections {
		r.Cells, r.Trends = append(r.Cells, s.fill()...), append(r.Trends, s.fillTrends()...)
	}
	r.Notes = grid.AppendNew(r.Notes, batch.Notes()...)
	if err := r.fillRoundups(ctx, model); err != nil {
		return nil, err
	}
	r.Notes = append(r.Failures.Notes(), r.Notes...)
	return r, nil
}

// Explain returns what building a report would first ask of each source.
func Explain(ctx context.Context, model *metrics.Model, definition *configs.Report, asOf *calendar.Date) ([]metrics.Statement, error) {
	r, batch, err := plan(ctx, model, definition, asOf)
	if err != nil {
		return nil, err
	}
	statements, err := batch.Explain()
	if err != nil {
		return nil, err
	}
	return append(statements, r.explainExperiments(ctx, model)...), ctx.Err()
}

func plan(ctx context.Context, model *metrics.Model, definition *configs.Report, asOf *calendar.Date) (*Report, *metrics.Batch, error) {
	if definition.Broken {
		return nil, nil, metrics.ErrBroken
	}
	r := &Report{Report: definition.Name, Title: definition.Title, Description: definition.Description, Cells: []Cell{}, Notes: []string{}, defined: definition.Sections}
	var faults []error
	var shown []*metrics.Metric
	var wantsTargets configs.Text
	hasTargets := false
	for _, defined := range definition.Sections {
		if defined.Experiments != nil {
			continue
		}
		s, err := newSection(model, defined)
		r.sections, faults = append(r.sections, s), append(faults, err)
		for _, m := range s.measures {
			shown = append(shown, m.metric)
		}
		if hasTargets = hasTargets || s.hasTargets; defined.CompareTarget.IsSet() {
			wantsTargets = defined.CompareTarget
		}
	}
	if err := errors.Join(faults...); err != nil {
		return nil, nil, err
	}
	if wantsTargets.IsSet() && !hasTargets {
		return nil, nil, wantsTargets.Problem(0, "none of the metrics has a target", "give one `target: METRIC`, or remove this comparison")
	}
	model.Expect(shown)
	if asOf == nil && len(shown) == 0 {
		shown = freshestGoal(ctx, model, definition)
	}
	if asOf != nil {
		r.AsOf = *asOf
	} else if err := r.settleAsOf(ctx, model, shown, definition.AsOf); err != nil {
		return nil, nil, err
	}
	r.Experiments = planRoundups(model, definition, r.AsOf)
	batch := model.NewBatch(ctx)
	for _, s := range r.sections {
		faults = append(faults, s.ask(batch, model.Project.Calendar, r.AsOf))
	}
	if err := errors.Join(faults...); err != nil {
		return nil, nil, err
	}
	return r, batch, r.noteFailures()
}

// noteFailures fails a report that has tables, and no figure left in them.
func (r *Report) noteFailures() error {
	hasFigures := false
	for _, s := range r.sections {
		for _, m := range s.measures {
			hasFigures = hasFigures || m.series[0].Faults == nil
			for _, all := range [][]*metrics.Series{m.series, m.targets} {
				for cut, series := range all {
					switch {
					case series == nil:
					case cut == 0:
						r.Failures.Add(series.Metric.Name, series.Faults...)
					case all[0] == nil || all[0].Faults == nil:
						r.Failures.Add(series.Metric.Name+" by "+cutName(s.cuts[cut]), series.Faults...)
					}
				}
			}
		}
	}
	if hasFigures {
		return nil
	}
	return r.Failures.Err()
}

// settleAsOf finds the default day. A source that fails cannot say how far it has loaded, so it holds the
// report where it last was, as one that is late would.
func (r *Report) settleAsOf(ctx context.Context, model *metrics.Model, shown []*metrics.Metric, grain calendar.Grain) error {
	readable, failed := model.Readable(ctx, shown)
	if err := r.findAsOf(ctx, model, readable, grain); err != nil {
		return err
	}
	key := fmt.Sprint("day of report ", r.Report, " by ", grain)
	for _, metric := range shown {
		key += " " + metric.Name
	}
	var last calendar.Date
	switch {
	case failed == nil:
		model.Engine.Keep(ctx, key, r.AsOf)
	case !model.Engine.Recall(key, &last):
		r.Notes = append(r.Notes, "The as-of day goes by the sources that can be read, and may be earlier once all can.")
	case last < r.AsOf:
		r.Notes = []string{fmt.Sprintf("The report stays as of %s, its day when all its sources could last be read. The others reach %s.", last, r.AsOf)}
		r.AsOf = last
	}
	return nil
}

func (r *Report) findAsOf(ctx context.Context, model *metrics.Model, shown []*metrics.Metric, grain calendar.Grain) error {
	coverages, err := model.Coverages(ctx, shown)
	if r.AsOf = model.Today() - 1; err != nil || len(coverages) == 0 {
		return err
	}
	for _, c := range coverages {
		if c.IsEmpty() {
			return fmt.Errorf("report %q: source %q has no complete day yet; load its rows or, if it is a finished export, give it `complete: all`", r.Report, c.Source.Name)
		}
		if c.IsGuessed() {
			r.QuietSources = grid.AppendNew(r.QuietSources, c.Source.Name)
		}
	}
	slowest, furthest := slices.MinFunc(coverages, byReach), slices.MaxFunc(coverages, byReach)
	if r.AsOf = slowest.Loaded.To; slowest.Source.Grain != "" { // its rows may run into the future
		r.AsOf = model.Project.Calendar.Range(calendar.Period(slowest.Source.Grain), min(r.AsOf, model.Today()-1)).To
	}
	if slowest.Loaded.To < min(furthest.Loaded.To, model.Today())-1 {
		r.Notes = append(r.Notes, fmt.Sprintf("%s is complete only through %s, which holds the report back; %s reaches %s.", slowest.Of, slowest.Loaded.To, furthest.Of, furthest.Loaded.To))
	}
	if grain != "" {
		r.AsOf = model.Project.Calendar.Range(calendar.Period(grain), r.AsOf).To
	}
	return nil
}

func byReach(a, b *metrics.Coverage) int { return int(a.Loaded.To - b.Loaded.To) }
