package app

import (
	"context"
	"slices"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/monitor"
	"github.com/noctua-metrics/noctua/metrics"
	"github.com/noctua-metrics/noctua/reports"
)

// MetricOverview is what the definitions say of a metric.
type MetricOverview struct {
	metrics.Entry
	// HasDays is false for a metric with no time, which has no periods.
	HasDays bool `json:"has_days"`
	// HasBands is set where it has daily values to look for anomalies in, and Watched where its owner is told of them.
	HasBands      bool   `json:"has_bands"`
	Watched       bool   `json:"watched"`
	LowerIsBetter bool   `json:"lower_is_better"`
	Target        string `json:"target,omitempty"`
	DefinedAt     string `json:"defined_at"`
	// ConvertsWithin is a conversion's window, which opens ConvertsAfter its event.
	ConvertsWithin string `json:"converts_within,omitempty"`
	ConvertsAfter  string `json:"converts_after,omitempty"`
	// Parts are the metrics that its definition names, and Dependents those that name it.
	Parts       []string       `json:"parts"`
	Dependents  []string       `json:"dependents"`
	Reads       []MetricSource `json:"reads"`
	Experiments []MetricUse    `json:"experiments"`
	Reports     []MetricUse    `json:"reports"`
}

// MetricSource is a source that a metric reads.
type MetricSource struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Owner       string `json:"owner,omitempty"`
}

// MetricUse is an experiment or a report that uses a metric.
type MetricUse struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	Role  string `json:"role,omitempty" doc:"goal, guardrail, metric or activation in an experiment, and target in a report"`
	// Through is the metric that rests on this one, where the use is not direct.
	Through string `json:"through,omitempty"`
}

func (v *View) metric(name string) (*metrics.Model, *metrics.Metric, error) {
	if _, ok := v.Project.Metrics.Get(name); !ok {
		return nil, nil, unknown("metric", name, v.Project.Metrics.Names())
	}
	model := metrics.NewModel(v.Project, nil, v.Now)
	metric, err := model.Metric(configs.Text{Value: name})
	return model, metric, err
}

func (v *View) metricWithDays(name string) (*metrics.Metric, error) {
	_, metric, err := v.metric(name)
	if err == nil && !metric.HasDays() {
		err = Errorf(Invalid, "%s has no time, so it has no periods; query it over all time", metric.Name)
	}
	return metric, err
}

// MetricOverview describes a metric and its uses. It reads no data.
func (v *View) MetricOverview(name string) (*MetricOverview, error) {
	model, metric, err := v.metric(name)
	if err != nil {
		return nil, err
	}
	o := &MetricOverview{
		HasDays: metric.HasDays(), LowerIsBetter: metric.LowerIsBetter, Target: metric.Target.Value, DefinedAt: metric.At.String(),
		Parts: []string{}, Dependents: []string{}, Experiments: []MetricUse{}, Reports: []MetricUse{},
	}
	o.HasBands, o.Watched = monitor.CanJudge(metric) == nil, metric.Watch != nil
	o.Entry, _ = describeMetric(model, metric.Metric)
	if c := metric.Conversion; c != nil {
		o.ConvertsWithin, o.ConvertsAfter = windowInWords(c.Within), windowInWords(c.After)
	}
	for _, part := range v.partsOf(metric.Metric) {
		o.Parts = append(o.Parts, part.Name)
	}
	for _, other := range v.Project.Metrics.All() {
		if slices.Contains(v.partsOf(other), metric.Metric) {
			o.Dependents = append(o.Dependents, other.Name)
		}
	}
	for _, aggregate := range metric.Aggregates {
		if o.addSource(aggregate.Source); aggregate.Converts != nil {
			o.addSource(aggregate.Converts.To.Source)
		}
	}
	v.findUses(o, metric.Metric)
	return o, nil
}

func windowInWords(length time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case length == 0:
		return ""
	case length%day == 0:
		return grid.Plural(int(length/day), "day")
	case length%time.Hour == 0:
		return grid.Plural(int(length/time.Hour), "hour")
	}
	return length.String()
}

func (o *MetricOverview) addSource(source *configs.Source) {
	if read := (MetricSource{source.Name, source.Description, source.Owner}); !slices.Contains(o.Reads, read) {
		o.Reads = append(o.Reads, read)
	}
}

// partsOf returns the metrics that a definition names.
func (v *View) partsOf(metric *configs.Metric) (parts []*configs.Metric) {
	var names []string
	if metric.Conversion != nil {
		names = []string{metric.Conversion.From.Value, metric.Conversion.To.Value}
	} else if metric.Parsed != nil {
		for _, name := range expr.Names(metric.Parsed) {
			names = append(names, name.String())
		}
	}
	for _, name := range names {
		if part, ok := v.Project.Metrics.Get(name); ok && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	return parts
}

func (v *View) findUses(o *MetricOverview, metric *configs.Metric) {
	rests := map[*configs.Metric]bool{metric: true}
	var restsOn func(*configs.Metric) bool
	restsOn = func(other *configs.Metric) bool {
		if _, known := rests[other]; !known {
			rests[other] = false // which ends a cycle
			rests[other] = slices.ContainsFunc(v.partsOf(other), restsOn)
		}
		return rests[other]
	}
	// add lists each experiment or report once, by its most direct use.
	add := func(uses []MetricUse, use MetricUse, name configs.Text) []MetricUse {
		used, ok := v.Project.Metrics.Get(name.Value)
		if !ok || !restsOn(used) {
			return uses
		}
		if used != metric {
			use.Through = used.Name
		}
		if last := len(uses) - 1; last < 0 || uses[last].Name != use.Name {
			return append(uses, use)
		} else if uses[last].Through != "" && use.Through == "" {
			uses[last] = use
		}
		return uses
	}
	for _, e := range v.Project.Experiments.All() {
		for _, used := range e.Metrics {
			o.Experiments = add(o.Experiments, MetricUse{Name: e.Name, Title: e.Name, Role: string(used.Role)}, used.Metric)
		}
		o.Experiments = add(o.Experiments, MetricUse{Name: e.Name, Title: e.Name, Role: "activation"}, e.Activation)
	}
	for _, r := range v.Project.Reports.All() {
		for _, section := range r.Sections {
			for _, name := range section.Metrics {
				o.Reports = add(o.Reports, MetricUse{Name: r.Name, Title: r.Title}, name)
				if shown, ok := v.Project.Metrics.Get(name.Value); ok && section.CompareTarget.IsSet() {
					o.Reports = add(o.Reports, MetricUse{Name: r.Name, Title: r.Title, Role: "target"}, shown.Target)
				}
			}
		}
	}
}

// The range and the length of a metric's cuts.
const (
	CutPeriod = "28d"
	CutTop    = 5
)

// MetricReport is a report on one metric: its headline periods and trends or, given a dimension, the
// largest segments of that. A nil asOf means the last day for which its sources are complete.
func (v *View) MetricReport(ctx context.Context, name, dimension string, asOf *calendar.Date) (Computed[*reports.Report], error) {
	metric, err := v.metricWithDays(name)
	if err != nil {
		return Computed[*reports.Report]{}, err
	}
	section := configs.Section{
		Metrics: Texts("metric", metric.Name), Periods: []calendar.Period{"week", "mtd", "qtd", "ytd"}, Top: CutTop, CompareTarget: metric.Target,
		Compare: []calendar.Comparison{calendar.WoW, calendar.MoM, calendar.QoQ, calendar.YoY}, Trend: &configs.Trend{Weeks: 26, Months: 12},
	}
	if dimension != "" {
		section = configs.Section{
			Metrics: section.Metrics, By: [][]configs.Text{Texts("by", dimension)}, Periods: []calendar.Period{CutPeriod}, Compare: []calendar.Comparison{calendar.YoY}, Top: CutTop,
		}
	}
	definition := &configs.Report{Definition: configs.Definition{Name: metric.Name}, Title: metric.Title(), Sections: []configs.Section{section}}
	return visited[*reports.Report](ctx, v, queried(section.Metrics, slices.Concat(section.By...))...)(compute(ctx, v, queryWork, "metric report", []any{metric.Name, dimension, asOf}, func(ctx context.Context, a *App) (*reports.Report, error) {
		return reports.Build(ctx, a.model.Sparing(), definition, asOf)
	}))
}
