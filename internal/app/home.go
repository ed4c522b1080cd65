package app

import (
	"context"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/metrics"
	"github.com/noctua-metrics/noctua/reports"
)

// KeyMetric is a headline figure, with its changes and its trend.
type KeyMetric struct {
	Metric string   `json:"metric"`
	Label  string   `json:"label"`
	Where  []string `json:"where,omitempty"`
	// Report has the metric's one cell and one trend. It is nil where there is an Error.
	Report *reports.Report `json:"report"`
	Error  string          `json:"error,omitempty"`
}

const (
	// defaultKeyMetrics is the most that are shown of a project that names none.
	defaultKeyMetrics = 8
	keyTrendPoints    = 13
)

// KeyMetrics returns those of `key_metrics` or, with none, of the first report. Each is a report of its own,
// so that one that fails, or whose source is late, holds no other back.
func (v *View) KeyMetrics(ctx context.Context) (Computed[[]KeyMetric], error) {
	return v.keyMetrics(ctx, v.Project.KeyMetrics)
}

// KeyMetric returns any metric that has days as a key metric would show.
func (v *View) KeyMetric(ctx context.Context, name string) (KeyMetric, error) {
	metric, err := v.metricWithDays(name)
	if err != nil {
		return KeyMetric{}, err
	}
	found, err := v.keyMetrics(ctx, Texts("metric", metric.Name))
	if err != nil {
		return KeyMetric{}, err
	}
	return found.Value[0], nil
}

func (v *View) keyMetrics(ctx context.Context, names []configs.Text) (Computed[[]KeyMetric], error) {
	return compute(ctx, v, analysisWork, "key metrics", names, func(ctx context.Context, a *App) ([]KeyMetric, error) {
		all := []KeyMetric{}
		for _, definition := range keyReports(a.model, names) {
			section := definition.Sections[0]
			metric, _ := a.Project().Metrics.Get(section.Metrics[0].Value)
			key := KeyMetric{Metric: metric.Name, Label: metric.Name}
			if lowered, err := a.model.Metric(section.Metrics[0]); err == nil {
				key.Label = lowered.Title()
			}
			for _, filter := range section.Where {
				key.Where = append(key.Where, filter.Value)
			}
			report, err := reports.Build(ctx, a.model.Sparing(), definition, nil)
			if engine.IsOutage(err) {
				return nil, err
			}
			key.Report, key.Error = report, Message(err)
			all = append(all, key)
		}
		return all, nil
	})
}

func keyReports(model *metrics.Model, names []configs.Text) (all []*configs.Report) {
	project := model.Project
	add := func(name configs.Text, from *configs.Report, section configs.Section) {
		metric, visible := project.Metrics.Get(name.Value)
		if !visible || slices.ContainsFunc(all, func(r *configs.Report) bool { return strings.EqualFold(r.Name, metric.Name) }) {
			return
		}
		one := configs.Section{Metrics: []configs.Text{name}, Where: section.Where, Periods: section.Periods[:1], Compare: section.Compare, Trend: &configs.Trend{Weeks: keyTrendPoints}}
		if metric.Target.IsSet() {
			one.CompareTarget = section.CompareTarget
		}
		if slices.Contains([]calendar.Period{"month", "mtd", "quarter", "qtd", "year", "ytd"}, one.Periods[0]) {
			one.Trend = &configs.Trend{Months: keyTrendPoints}
		}
		all = append(all, &configs.Report{Definition: configs.Definition{Name: metric.Name}, AsOf: from.AsOf, Sections: []configs.Section{one}})
	}
	addAlone := func(name configs.Text) {
		section := configs.Section{Periods: []calendar.Period{"week"}, Compare: []calendar.Comparison{calendar.WoW, calendar.MoM, calendar.QoQ, calendar.YoY}}
		if metric, err := model.Metric(name); err == nil {
			for _, source := range metric.Sources() {
				if source.Grain != "" && source.Grain != calendar.Day {
					section.Periods = []calendar.Period{calendar.Period(source.Grain)}
				}
			}
		}
		add(name, &configs.Report{}, section)
	}
	for _, name := range names {
		addAlone(name)
	}
	if len(all) > 0 {
		return all
	}
	for _, report := range project.Reports.All() {
		for _, section := range report.Sections {
			for i := 0; section.Experiments == nil && i < len(section.Metrics); i++ {
				add(section.Metrics[i], report, section)
			}
		}
		if len(all) > 0 {
			return all[:min(len(all), defaultKeyMetrics)]
		}
	}
	for _, name := range project.Metrics.Names() {
		metric, err := model.Metric(configs.Text{Value: name})
		if err == nil && !model.IsTarget(name) && !slices.ContainsFunc(metric.Sources(), func(s *configs.Source) bool { return !isDated(s) }) {
			addAlone(configs.Text{Value: name})
		}
	}
	return all[:min(len(all), defaultKeyMetrics)]
}

// Troubles is all that is late or failing.
type Troubles struct {
	Runs    []Run          `json:"runs"`
	Sources []SourceStatus `json:"sources"`
}

// Troubles returns the troubled runs, and the sources that are late or cannot be read.
func (v *View) Troubles(ctx context.Context) (t Troubles, err error) {
	if t.Runs, err = v.TroubledRuns(ctx); err != nil {
		return t, err
	}
	t.Sources, err = v.Sources(ctx)
	t.Sources = slices.DeleteFunc(t.Sources, func(s SourceStatus) bool { return !s.Late && s.Error == "" })
	return t, err
}
