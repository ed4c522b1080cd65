package scorecard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/metrics"
	"github.com/noctua-metrics/noctua/scorecard/kernel"
	"github.com/noctua-metrics/noctua/scorecard/plan"
)

// planner turns experiments' definitions into one plan, in which they share each source.
type planner struct {
	Options
	ctx   context.Context
	model *metrics.Model
	reads map[readKey]*read
	// lastStart is the latest of the experiments' starts, before which exposures can be early.
	lastStart calendar.Date
	// interactions is set where the run is a scan for them, and no scorecard.
	interactions bool
	// faults says why an experiment has no analysis.
	faults map[*configs.Experiment]error
}

// analysis is an experiment's plan, with what it takes to read the plan's result.
type analysis struct {
	*planner
	definition *configs.Experiment
	// main is the track that waits for nothing, so it has every subject. The others take their subjects' definition from it.
	main     *track
	tracks   []*track
	log      *read
	used     []*read
	measures []*measure
	links    []*link
	notes    []string

	timed    bool // whether the log or any metric's source has a time
	upcoming bool
	// trial is set where the log is made up, from past events.
	trial *trial
	// unloaded says which sources are known to lack some of the days.
	unloaded []string
	losses
}

func newPlanner(ctx context.Context, model *metrics.Model, options Options) *planner {
	return &planner{Options: options, ctx: ctx, model: model, reads: map[readKey]*read{}, faults: map[*configs.Experiment]error{}}
}

// analyseAll returns the analyses of the sound experiments, with the faults of the others.
func (p *planner) analyseAll(experiments []*configs.Experiment) ([]*analysis, error) {
	for _, definition := range experiments {
		if definition.Start != nil {
			p.lastStart = max(p.lastStart, *definition.Start)
		}
	}
	var analyses []*analysis
	var faults []error
	for _, definition := range experiments {
		a, err := p.analyse(definition)
		if faults = append(faults, err); err == nil {
			analyses = append(analyses, a)
		} else {
			p.faults[definition] = err
		}
	}
	return analyses, errors.Join(faults...)
}

// plan completes the plan of the analyses that have started, and returns its tracks in order.
func (p *planner) plan(analyses []*analysis) (*plan.Plan, []*track, error) {
	planned := &plan.Plan{Dialect: p.model.Engine.Dialect, Zone: p.model.Project.Timezone}
	var tracks []*track
	var links []*link
	for _, a := range analyses {
		if !a.upcoming {
			tracks, links = append(tracks, a.tracks...), append(links, a.links...)
		}
	}
	for _, t := range tracks {
		planned.Experiments = append(planned.Experiments, t.Experiment)
	}
	for _, r := range p.reads {
		if err := r.finish(planned); err != nil {
			return nil, nil, err
		}
	}
	for _, l := range links {
		if err := l.join(); err != nil {
			return nil, nil, err
		}
	}
	return planned, tracks, nil
}

// run gives every track of the analyses its result, from one read of each source.
func (p *planner) run(analyses []*analysis) error {
	planned, tracks, err := p.plan(analyses)
	if err != nil {
		return err
	}
	results, err := p.results(planned)
	if repeated, ok := errors.AsType[*plan.RepeatedKeyError](err); ok {
		return p.explainRepeatedKey(repeated, planned)
	}
	for i, result := range results {
		tracks[i].result = result
	}
	return err
}

// results runs a plan where its rows are: in the kernel, or inside a warehouse.
func (p *planner) results(planned *plan.Plan) ([]*plan.Result, error) {
	if p.model.Engine.IsEmbedded() {
		return kernel.Run(p.ctx, p.model.Engine, planned)
	}
	return planned.Run(p.ctx, p.model.Engine)
}

func (p *planner) newAnalysis(definition *configs.Experiment) *analysis {
	a := &analysis{planner: p, definition: definition}
	a.main = a.track(trackKey{})
	a.main.Subject, a.main.Control = definition.Subject, definition.Control
	for _, variant := range definition.Variants {
		a.main.Variants = append(a.main.Variants, variant.Name)
	}
	return a
}

func (p *planner) analyse(definition *configs.Experiment) (*analysis, error) {
	source, ok := p.model.Project.Sources.Get(definition.Assignments.Value)
	if !ok || definition.Broken {
		return nil, metrics.ErrBroken
	}
	// What is lost may have left columns and tracks behind, so the plan starts over without it.
	for lost := (losses{}); ; {
		a := p.newAnalysis(definition)
		if a.losses = lost; definition.Subject == "" {
			a.main.Subject = "row of " + source.Name
		}
		if err := a.planLog(source); err != nil {
			return nil, err
		}
		if err := a.planResults(); !errors.Is(err, errLost) {
			return a, err
		}
		lost = a.losses
	}
}

// planResults plans all but the log.
func (a *analysis) planResults() error {
	known := a.lossCount()
	if err := errors.Join(a.planActivation(), a.planMeasures()); err != nil {
		return err
	}
	if err := a.planCuts(); err != nil {
		return err
	}
	if err := a.checkLosses(known); err != nil {
		return err
	}
	if err := a.planDays(); err != nil {
		return err
	}
	return a.planTracks()
}

func (a *analysis) problem(message, hint string) error {
	return configs.Text{At: a.definition.At, Owner: fmt.Sprintf("experiment %q", a.definition.Name)}.Problem(-1, message, hint)
}

// use returns the run's one read of an aggregate's rows, and notes that this experiment rests on it.
func (a *analysis) use(rows metrics.Aggregate) (*read, error) {
	r, err := a.read(rows)
	if err == nil && !slices.Contains(a.used, r) {
		a.used = append(a.used, r)
	}
	return r, err
}

// feed keys a source's rows by the experiment's subject, for the definition at user.
func (a *analysis) feed(t *track, r *read, user configs.Text) (plan.Feed, error) {
	subject, source := a.definition.Subject, r.rows.Source()
	if err := r.needClock(); err != nil {
		return plan.Feed{}, err
	}
	if subject == "" && r == a.log {
		return plan.Feed{Source: r.source, ID: r.rows.RowID()}, nil
	}
	if subject == "" {
		return plan.Feed{}, user.Problem(0, fmt.Sprintf("%q comes from source %q, but the assignment log has no subject to join it by", user.Value, source.Name),
			"name the same subject under `subjects` in both sources")
	}
	id, found, err := r.rows.Subject(subject)
	if err == nil && !found {
		return a.linkedFeed(t, r, user)
	}
	return plan.Feed{Source: r.source, ID: id}, err
}

func (a *analysis) planLog(source *configs.Source) (err error) {
	if a.log, err = a.use(metrics.Aggregate{Source: source}); err != nil {
		return err
	}
	log, rows := &a.main.Log, a.log.rows
	log.RowsAreSubjects = a.definition.Subject == ""
	if log.Feed, err = a.feed(a.main, a.log, a.definition.Assignments); err != nil {
		return err
	}
	if log.Variant, err = rows.Label(source.Assignments.Variant); err != nil {
		return err
	}
	if source.Assignments.Experiment.IsSet() {
		log.Key = a.definition.Key
		if log.Experiment, err = rows.Label(source.Assignments.Experiment); err != nil {
			return err
		}
	}
	return a.planFilter()
}

func (a *analysis) planFilter() (err error) {
	log := &a.main.Log
	if a.definition.Where.IsSet() {
		log.Filter, err = a.log.rows.Filter(a.definition.Where)
	}
	var forced []string
	for _, id := range a.definition.ForcedIDs {
		forced = append(forced, expr.Quote(id))
	}
	if len(forced) > 0 && a.definition.Subject != "" {
		log.Filter = expr.And(log.Filter, fmt.Sprintf("coalesce(%s NOT IN (%s), true)", log.ID.Text(), strings.Join(forced, ", ")))
	}
	return err
}

// ownRows returns SQL for whether a row of the log is of this experiment, and "" where all are.
func (a *analysis) ownRows() string {
	if log := a.main.Log; log.Experiment != "" {
		return "(" + plan.FoldNameSQL(a.model.Engine.Dialect, log.Experiment, log.Key) + " = " + expr.Quote(plan.FoldName(log.Key)) + ")"
	}
	return ""
}

func (a *analysis) planActivation() error {
	name := a.definition.Activation
	if !name.IsSet() {
		return nil
	}
	events, err := a.model.Events(name)
	if err != nil {
		return err
	}
	events.Agg = configs.Count
	column, err := a.column(a.main, events, name)
	a.main.Activation = &column
	return err
}

func (a *analysis) readOf(feed plan.Feed) *read {
	return a.used[slices.IndexFunc(a.used, func(r *read) bool { return r.source == feed.Source })]
}

// eventFeeds returns those of all the tracks, each once.
func (a *analysis) eventFeeds() []plan.Feed {
	var feeds []plan.Feed
	for _, t := range a.tracks {
		for _, feed := range t.EventFeeds() {
			if !slices.Contains(feeds, feed) {
				feeds = append(feeds, feed)
			}
		}
	}
	return feeds
}
