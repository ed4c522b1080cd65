package scorecard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/metrics"
	"github.com/noctua-metrics/noctua/scorecard/plan"
)

// Trial is an experiment that is made up from the past, to learn how a real one would go.
type Trial struct {
	Metrics []configs.Text
	// Subject may be unset where the first metric's source has only one.
	Subject configs.Text
	// Among names the source whose subjects take part, each from its first row that passes Where. By
	// default it is the one with the most rows.
	Among, Where configs.Text
	Within       time.Duration
	Cap          *configs.Cap
	configs.Inference
	// Variants give the split. By default there are two, of one size.
	Variants []configs.Variant
	// Days is how many of the last complete days, through AsOf if it is set, are wanted.
	Days int
	AsOf *calendar.Date
}

// Population says who took part in a trial.
type Population struct {
	Subject string        `json:"subject"`
	Among   string        `json:"among"`
	From    calendar.Date `json:"from"`
	To      calendar.Date `json:"to"`
	Notes   []string      `json:"notes"`

	enters string
}

func (p Population) describe() string {
	return fmt.Sprintf("Each %s in %s, %s, %s", p.Subject, p.Among, p.enters, calendar.Range{From: p.From, To: p.To})
}

// trial is a Trial, resolved against the data.
type trial struct {
	Trial
	Population Population
	model      *metrics.Model
	among      *configs.Source
	// wait is how many days after the last exposure are kept for windows to close.
	wait int
	// thresholds, if set, turns each percentile into the share of events at or below its value.
	thresholds map[string]float64
}

// newTrial resolves a trial. One that finishes ends early enough for its last window to close.
func newTrial(ctx context.Context, model *metrics.Model, request Trial, finishes bool) (*trial, error) {
	t := &trial{Trial: request, model: model, Population: Population{Notes: []string{}}}
	if len(t.Variants) == 0 {
		t.Variants = []configs.Variant{{Name: "control", Weight: 0.5}, {Name: "treatment", Weight: 0.5}}
	}
	var rows []metrics.Aggregate
	for _, name := range t.Metrics {
		metric, err := model.Metric(name)
		if err != nil {
			return nil, err
		}
		rows = append(rows, metric.Aggregates...)
	}
	for _, aggregate := range rows {
		if finishes {
			t.wait = max(t.wait, int((t.Within+aggregate.Delay+plan.Day-1)/plan.Day))
		}
	}
	if err := t.chooseSubject(rows[0].Source); err != nil {
		return nil, err
	}
	if err := t.chooseSource(ctx); err != nil {
		return nil, err
	}
	return t, t.chooseDays(ctx, append(rows, metrics.Aggregate{Source: t.among}))
}

func (t *trial) chooseSubject(first *configs.Source) error {
	t.Population.Subject = strings.ToLower(strings.TrimSpace(t.Subject.Value))
	switch names := metrics.SubjectNames(first); {
	case t.Subject.IsSet():
	case len(names) == 1:
		t.Population.Subject = names[0]
	case len(names) == 0:
		return fmt.Errorf("source %q has no `subjects`, so there is nobody to split; give it some", first.Name)
	default:
		return fmt.Errorf("which subject would be randomised? Add --subject with one of: %s", strings.Join(names, ", "))
	}
	return nil
}

func (t *trial) chooseSource(ctx context.Context) error {
	sources, subject := &t.model.Project.Sources, t.Population.Subject
	var known, able []string
	most := int64(-1)
	for _, source := range sources.All() {
		names := metrics.SubjectNames(source)
		if known = append(known, names...); !slices.Contains(names, subject) {
			continue
		}
		able = append(able, source.Name)
		var rows int64
		if !t.Among.IsSet() && source.Time.IsSet() && source.Assignments == nil {
			coverage, err := t.model.Coverage(ctx, metrics.Aggregate{Source: source})
			if err != nil {
				return err
			}
			rows = coverage.Rows()
		}
		if rows > most && (!t.Among.IsSet() || strings.EqualFold(t.Among.Value, source.Name)) {
			t.among, most = source, rows
		}
	}
	switch {
	case len(able) == 0:
		return t.Subject.Problem(0, fmt.Sprintf("no source has the subject %q", subject), configs.Suggest(subject, "subjects", slices.Compact(slices.Sorted(slices.Values(known)))))
	case t.among == nil:
		return t.Among.Problem(0, fmt.Sprintf("there is no source %q with the subject %s", t.Among.Value, subject), configs.Suggest(t.Among.Value, "sources with it", able))
	}
	t.Population.Among, t.Population.enters = t.among.Name, "from its first row"
	if !t.among.Time.IsSet() {
		t.Population.enters = "from the first day"
	}
	if t.Where.IsSet() {
		t.Population.enters += " where " + t.Where.Value
	}
	return nil
}

// chooseDays takes the last days that every source has, and leaves a pre-period before them if there is room.
func (t *trial) chooseDays(ctx context.Context, rows []metrics.Aggregate) error {
	var loaded *calendar.Range
	for _, aggregate := range rows {
		if aggregate.Of = (configs.Text{}); !aggregate.Source.Time.IsSet() && (aggregate.Agg == "" || !aggregate.IsDaily()) {
			continue
		}
		coverage, err := t.model.Coverage(ctx, aggregate)
		if err != nil {
			return err
		}
		loaded = new(cmp.Or(loaded, &coverage.Loaded).Intersection(coverage.Loaded))
		loaded.To = min(loaded.To, t.model.Today()-1)
	}
	if loaded == nil {
		return fmt.Errorf("no source of %s has a `time`, so there is no history to go by", t.Metrics[0].Value)
	}
	if t.AsOf != nil {
		loaded.To = min(loaded.To, *t.AsOf)
	}
	loaded.To -= calendar.Date(t.wait)
	available, before := loaded.Days(), int(t.PrePeriod/plan.Day)
	if t.wait > 0 && available < 1 && loaded.From <= loaded.To+calendar.Date(t.wait) {
		return fmt.Errorf("the history, %s, is too short for a window of %dd to close; shorten the window", calendar.Range{From: loaded.From, To: loaded.To + calendar.Date(t.wait)}, t.wait)
	}
	if available < 1 {
		return fmt.Errorf("there is no complete day that %s and the metrics' sources all have; check --as-of, and their days with `noctua check`", t.among.Name)
	}
	if available >= 2*before {
		available -= before
	} else {
		t.Population.Notes = append(t.Population.Notes, "The history is too short for a whole pre-period, so CUPED will do better than it does here.")
	}
	if available < t.Days {
		t.Population.Notes = append(t.Population.Notes, fmt.Sprintf("The history has room for %d of the %d days.", available, t.Days))
	}
	t.Population.From, t.Population.To = loaded.To-calendar.Date(min(available, t.Days))+1, loaded.To
	return nil
}

// run puts the subjects in so many groups by a hash of their ids, and analyses those as variants.
func (t *trial) run(ctx context.Context, groups int, seed uint64) (*analysis, error) {
	d := &configs.Experiment{Subject: t.Population.Subject, Start: &t.Population.From, End: &t.Population.To, Where: t.Where, Inference: t.Inference}
	d.Name, d.Assignments = "trial", configs.Text{Value: t.among.Name}
	for group := range groups {
		d.Variants = append(d.Variants, configs.Variant{Name: fmt.Sprint(group)})
	}
	for _, name := range t.Metrics {
		d.Metrics = append(d.Metrics, configs.ExperimentMetric{Metric: name, Name: name.Value, Role: configs.Other, Within: t.Within, Cap: t.Cap})
	}
	p := newPlanner(ctx, t.model, Options{AsOf: new(*d.End + calendar.Date(t.wait))})
	a := p.newAnalysis(d)
	a.trial = t
	var err error
	if a.log, err = a.use(metrics.Aggregate{Source: t.among}); err != nil {
		return nil, err
	}
	log := &a.main.Log
	if log.Feed, err = a.feed(a.main, a.log, d.Assignments); err != nil {
		return nil, err
	}
	log.Variant = "CAST(" + t.model.Engine.Group(log.ID, groups, seed) + " AS VARCHAR)"
	if clock := a.log.clock; clock != nil { // earlier rows are no exposures, or they would end the pre-period
		log.Variant = fmt.Sprintf("CASE WHEN %s >= %s THEN %s END", clock.SQL, clock.DayStart(*d.Start, t.model.Project.Timezone), log.Variant)
	}
	if err := a.planFilter(); err != nil {
		return nil, err
	}
	if log.Filter != "" {
		log.Variant, log.Filter = fmt.Sprintf("CASE WHEN %s THEN %s END", log.Filter, log.Variant), ""
	}
	if err := a.planResults(); err != nil {
		return nil, err
	}
	if err := p.run([]*analysis{a}); err != nil {
		return nil, err
	}
	return a, t.check(a)
}

func (t *trial) check(a *analysis) error {
	if subjectsIn(a.main.result.Overall) == 0 {
		return fmt.Errorf("source %q has no %s from %s; check --among and --where", t.among.Name, t.Population.Subject, a.main.Days)
	}
	join := a.join()
	if join.Status == Fail {
		return errors.New(join.Message)
	}
	if join.Status == Warn {
		t.Population.Notes = grid.AppendNew(t.Population.Notes, join.Message)
	}
	for _, r := range a.used {
		t.Population.Notes = grid.AppendNew(t.Population.Notes, r.notes()...)
	}
	return a.usable()
}
