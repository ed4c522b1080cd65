package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/cache"
	"github.com/noctua-metrics/noctua/internal/monitor"
	"github.com/noctua-metrics/noctua/internal/store"
	"github.com/noctua-metrics/noctua/metrics"
)

// AnomalyRequest narrows a look at a metric's anomalies.
type AnomalyRequest struct {
	// By names dimensions, each a cut of its own, in place of those that the metric is watched by.
	By       []configs.Text
	From, To *calendar.Date
}

func (r AnomalyRequest) of(metric configs.Text) monitor.Request {
	request := monitor.Request{Metric: metric, From: r.From, To: r.To}
	for _, dimension := range r.By {
		request.By = append(request.By, []configs.Text{dimension})
	}
	return request
}

func watched(project *configs.Project) []*configs.Metric {
	return slices.DeleteFunc(slices.Clone(project.Metrics.All()), func(m *configs.Metric) bool { return m.Watch == nil || m.Broken })
}

// Anomalies returns the bands and incidents of the named metrics, or of all that are watched.
func (a *App) Anomalies(ctx context.Context, names []configs.Text, request AnomalyRequest) (all []*monitor.Anomalies, _ error) {
	if len(names) == 0 {
		for _, metric := range watched(a.Project()) {
			names = append(names, configs.Text{Value: metric.Name})
		}
	}
	if len(names) == 0 {
		return nil, errors.New("no metric is watched; name one, or give one `watch: true`")
	}
	for _, name := range names {
		if slices.ContainsFunc(all, func(have *monitor.Anomalies) bool { return strings.EqualFold(have.Metric, name.Value) }) {
			continue
		}
		found, err := monitor.Detect(ctx, a.model, request.of(name))
		if err != nil {
			return nil, err
		}
		all = append(all, found)
	}
	return all, nil
}

// Anomalies returns a metric's bands and incidents. They are worked out anew, so they hold nothing that the visitor may not see.
func (v *View) Anomalies(ctx context.Context, name string, asked AnomalyRequest) (Computed[*monitor.Anomalies], error) {
	model, metric, err := v.metric(name)
	if err != nil {
		return Computed[*monitor.Anomalies]{}, err
	}
	if err := monitor.CanJudge(metric); err != nil {
		return Computed[*monitor.Anomalies]{}, &Error{Invalid, err}
	}
	request := asked.of(configs.Text{Value: metric.Name})
	if request.By == nil && metric.Watch != nil && !v.SeesEverything() {
		request.By = slices.DeleteFunc(append([][]configs.Text{}, metric.Watch.By...), func(cut []configs.Text) bool { return !canCut(model, metric, cut) })
	}
	return compute(ctx, v, analysisWork, "anomalies", request, func(ctx context.Context, a *App) (*monitor.Anomalies, error) {
		return monitor.Detect(ctx, a.model, request)
	})
}

func canCut(model *metrics.Model, metric *metrics.Metric, cut []configs.Text) bool {
	for _, source := range metric.Sources() {
		for _, name := range cut {
			if _, found, err := model.FindDimension(source, name); !found || err != nil {
				return false
			}
		}
	}
	return true
}

// checkWatches proves that each watched metric can be judged, and that somebody would hear of it.
func (a *App) checkWatches(ctx context.Context, c *Checkup) (faults error) {
	for _, metric := range watched(a.Project()) {
		_, err := monitor.Detect(ctx, a.model, monitor.Request{Metric: configs.Text{Value: metric.Name}})
		if faults = errors.Join(faults, err); metric.Watch.Alerts == nil {
			c.warn(fmt.Sprintf("metric %q is watched, but nobody would be told; make its `owner` an e-mail address or one of `owners`, or give `watch` its own `alerts`.", metric.Name))
		}
	}
	return faults
}

func (s *Service) watchMetrics(ctx context.Context) {
	for logged := map[string]bool{}; ; {
		if current, err := s.definitions(ctx); err == nil { // the scheduler tells of their faults
			logged = s.logNew(ctx, watchMetrics(ctx, current.project, s.store, s.options), logged)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(watchTime):
		}
	}
}

// watchMetrics judges the watched metrics' new days, and sends their alerts.
func watchMetrics(ctx context.Context, project *configs.Project, s *store.Store, options Options) (faults error) {
	all := watched(project)
	if len(all) == 0 {
		return nil
	}
	p, view := &publisher{project: project, store: s, options: options}, &View{Project: project, Now: options.Clock()}
	defer p.close()
	inputs := []any{view.clocks()}
	if project.Engine.IsSet() {
		inputs = append(inputs, view.Now.Truncate(tableWatchTime).Unix())
	}
	for _, source := range project.Sources.All() {
		if source.File.IsSet() {
			inputs = append(inputs, metrics.Files(source).Fingerprint())
		}
	}
	for _, metric := range all {
		w := monitor.Watcher{
			Store: s, Metric: metric, Definition: project.Hash(&configs.Definition{}, []configs.Text{{Value: metric.Name}}), Inputs: cache.Key(inputs...),
			SeesChanges: !project.Engine.IsSet(), Today: view.Today(), Now: view.Now, Log: options.Log, Model: p.model, Alerters: map[string]monitor.Alerter{},
		}
		for _, alerter := range p.alerters(metric.Watch.Alerts) {
			w.Alerters[alerter.Name] = alerter.Alert
		}
		faults = errors.Join(faults, w.Look(ctx))
	}
	return faults
}

func (p *publisher) model(ctx context.Context) (*metrics.Model, error) {
	a, err := p.data(ctx)
	if err != nil {
		return nil, err
	}
	return a.model, nil
}
