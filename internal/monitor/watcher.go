package monitor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/cache"
	"github.com/noctua-metrics/noctua/internal/store"
	"github.com/noctua-metrics/noctua/metrics"
)

// Watcher judges a metric's days as they become complete, and tells of each incident once. All that it
// knows is in the store, so any process can carry on from any other.
type Watcher struct {
	Store  *store.Store
	Metric *configs.Metric
	// Definition differs whenever the metric's does, and Inputs whenever its data may.
	Definition, Inputs string
	// SeesChanges is set where Inputs differ only when the data or the day do, as on files. A day that has changed is then judged again.
	SeesChanges bool
	Today       calendar.Date
	// Model opens the data, which a look at unchanged inputs does not need.
	Model func(context.Context) (*metrics.Model, error)
	// Alerters send to each destination, by its name.
	Alerters map[string]Alerter
	Now      time.Time
	Log      *slog.Logger
}

// Alerter makes one attempt to send an alert, whose id is the same on each.
type Alerter func(ctx context.Context, id, title, text string) error

const (
	// A new incident is told of if it reaches into the last lateDays, as when late rows reveal it. After
	// downtime, so is one in the days since the last look, up to catchUpDays.
	lateDays, catchUpDays = 3, 14
	// faultPause is how long a metric that could not be judged is left alone, unless its inputs change.
	faultPause = 15 * time.Minute
	// againPause is the least time before the same last day is judged again, for files that change all the time.
	againPause  = time.Hour
	maxRetrying = 24 * time.Hour
)

// Look does what is due, and returns what went wrong. A metric that another process is looking at is left to it.
func (w *Watcher) Look(ctx context.Context) error {
	release, err := w.Store.TryLease("watch " + w.Metric.Name)
	if release == nil {
		return err
	}
	defer release()
	if err := errors.Join(w.advance(ctx), w.sendAlerts(ctx)); err != nil {
		return fmt.Errorf("watching metric %q: %w", w.Metric.Name, err)
	}
	return nil
}

func (w *Watcher) advance(ctx context.Context) error {
	last, err := w.Store.Watch(ctx, w.Metric.Name)
	if err != nil {
		return err
	}
	definition := cache.Key(w.Definition, w.Metric.Watch.Only, w.Metric.Watch.MinChange, joined(slices.Concat(w.Metric.Watch.By...)))
	inputs := cache.Key(definition, w.Inputs)
	if last.Inputs == inputs && last.Fault == "" {
		return nil
	}
	if last.Inputs == inputs && w.Now.Sub(last.At.Time) < faultPause {
		return errors.New(last.Fault)
	}
	hasJudged := func(day calendar.Date) bool {
		return last.Through != nil && *last.Through == day && last.Definition == definition && last.Fault == ""
	}
	if hasJudged(w.Today-1) && !w.SeesChanges {
		return nil
	}
	next, news := last, store.News{}
	model, day, fault := w.lastDay(ctx)
	switch {
	case fault != nil || day == nil || hasJudged(*day) && !w.SeesChanges:
	case hasJudged(*day) && w.Now.Sub(last.At.Time) < againPause:
		return nil
	default:
		// The past is no news on a first look, or under a new definition.
		since := *day
		if last.Through != nil && last.Definition == definition {
			since = max(min(*last.Through+1, *day+1-lateDays), *day+1-catchUpDays)
		}
		if news, fault = w.judge(ctx, model, calendar.Range{From: since, To: *day}); fault == nil {
			next.Through, next.Definition = day, definition
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if next.Inputs, next.Fault, next.At.Time = inputs, "", w.Now; fault != nil {
		next.Fault = fault.Error()
	}
	return errors.Join(fault, w.Store.SaveWatch(ctx, next, news))
}

// lastDay returns the latest day that can be judged, if there is one.
func (w *Watcher) lastDay(ctx context.Context) (*metrics.Model, *calendar.Date, error) {
	model, err := w.Model(ctx)
	if err != nil {
		return nil, nil, err
	}
	d, err := newDaily(ctx, model, configs.Text{Value: w.Metric.Name})
	if err != nil || d.isEmpty {
		return nil, nil, err
	}
	return model, &d.last, nil
}

// judge returns what there is to record, with alerts for the incidents that are new and reach into some days.
func (w *Watcher) judge(ctx context.Context, model *metrics.Model, days calendar.Range) (news store.News, _ error) {
	a, err := Detect(ctx, model, Request{Metric: configs.Text{Value: w.Metric.Name}})
	if err != nil {
		return news, err
	}
	known, err := w.Store.Departures(ctx, w.Metric.Name, days.To-ShownDays-nearDays)
	if err != nil {
		return news, err
	}
	var untold []story
	for _, incident := range a.Incidents {
		departures := incident.stored()
		isNew := !slices.ContainsFunc(departures, func(d store.Departure) bool { return isKnown(d, known) })
		if isNew && (incident.To >= days.From || incident.State == Ongoing) {
			untold = append(untold, story{a.Headline(incident), a.Details(incident)})
		}
		news.Departures = append(news.Departures, departures...)
	}
	outages, err := a.daily.outages(ctx, days)
	if err != nil {
		return store.News{}, err
	}
	for _, o := range outages {
		if news.Departures = append(news.Departures, o.stored()); !isKnown(o.stored(), known) && w.Metric.Watch.Only != string(Rise)+"s" {
			untold = append(untold, o.story(a.Label))
		}
	}
	if len(untold) > 0 {
		news.Alerts = w.alerts(a, untold, w.failedChecks(ctx, model, days.To))
	}
	return news, nil
}

func (i *Incident) stored() (all []store.Departure) {
	for _, d := range i.Departures {
		all = append(all, store.Departure{Series: strings.ToLower(fmt.Sprint(d.Direction, " ", d.Label)), Days: calendar.Range{From: d.From, To: d.To}})
	}
	return all
}

// isKnown goes by overlap, since restated data can move a departure's first day.
func isKnown(d store.Departure, known []*store.Departure) bool {
	return slices.ContainsFunc(known, func(k *store.Departure) bool {
		return k.Series == d.Series && d.Days.From <= k.Days.To+nearDays && k.Days.From <= d.Days.To+nearDays
	})
}

// failedChecks says what is wrong with the data behind the metric. A check that cannot be run keeps no alert back.
func (w *Watcher) failedChecks(ctx context.Context, model *metrics.Model, day calendar.Date) (failures []string) {
	for _, source := range model.Lineage(ctx).AddMetric(configs.Text{Value: w.Metric.Name}).Sources {
		findings, _ := Check(ctx, model, source, Scope{Through: &day})
		failures = append(failures, Failures(findings)...)
	}
	return failures
}

// story is what an alert says of one incident.
type story struct {
	headline string
	details  []string
}

// alerts words one message for all of a look's new incidents, latest first.
func (w *Watcher) alerts(a *Anomalies, incidents []story, failedChecks []string) (alerts []store.WatchAlert) {
	title := "Noctua: " + incidents[len(incidents)-1].headline
	var passages []string
	for _, incident := range slices.Backward(incidents) {
		w.Log.Warn(incident.headline, "metric", a.Metric, "owner", a.Owner)
		passages = append(passages, incident.headline+".\n"+strings.Join(incident.details, "\n"))
	}
	for _, failure := range failedChecks {
		passages = append(passages, "The data may be at fault: "+failure+".")
	}
	passages = append(passages, fmt.Sprintf("You will not be told again while it lasts. `noctua anomalies %s` and the metric's page show more.", a.Metric))
	for destination := range w.Alerters {
		alerts = append(alerts, store.WatchAlert{Destination: destination, Title: title, Text: strings.Join(passages, "\n\n"), Raised: store.Moment{Time: w.Now}})
	}
	return alerts
}

// sendAlerts sends those that are stored. One that cannot be sent is tried at each look for a day.
func (w *Watcher) sendAlerts(ctx context.Context) error {
	alerts, faults := w.Store.WatchAlerts(ctx, w.Metric.Name)
	for _, alert := range alerts {
		if send, listed := w.Alerters[alert.Destination]; listed {
			if fault := send(ctx, alert.Token, alert.Title, alert.Text); fault != nil {
				faults = errors.Join(faults, fmt.Errorf("an alert did not reach %s: %w", alert.Destination, fault))
				if ctx.Err() != nil || w.Now.Sub(alert.Raised.Time) < maxRetrying {
					continue
				}
			}
		}
		if err := w.Store.CloseWatchAlert(ctx, alert); err != nil {
			return errors.Join(faults, err)
		}
	}
	return faults
}
