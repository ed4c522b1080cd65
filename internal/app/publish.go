package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sort"
	"sync"
	"syscall"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/schedule"
	"github.com/noctua-metrics/noctua/internal/store"
	"github.com/noctua-metrics/noctua/reports"
	"github.com/noctua-metrics/noctua/scorecard"
)

func openStore(ctx context.Context, projectDir string) (*store.Store, error) {
	dir, err := makeStateDir(projectDir)
	var s *store.Store
	if err == nil {
		s, err = store.Open(ctx, dir)
	}
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		return nil, fmt.Errorf("this command keeps its records in %s, which cannot be written; run it as that folder's owner, or make %s a link to a folder that can be", dir, StateDir)
	}
	return s, err
}

func withStore(ctx context.Context, projectDir string, use func(*store.Store) error) error {
	s, err := openStore(ctx, projectDir)
	if err != nil {
		return err
	}
	return errors.Join(use(s), s.Close())
}

// RunDue does all that is due in the project at or above dir, and returns what went wrong.
func RunDue(ctx context.Context, dir string, options Options) error {
	dir, err := configs.Find(dir)
	if err != nil {
		return err
	}
	return withStore(ctx, dir, func(s *store.Store) error {
		err := errors.Join(runThenBuild(ctx, dir, s, options), fillOnce(ctx, dir, s, options))
		if project, _ := definitions(ctx, dir, s); project != nil && ctx.Err() == nil { // tick has told of their faults
			err = errors.Join(err, lookAtSources(ctx, project, s, options), watchMetrics(ctx, project, s, options), notifyOnce(ctx, project, s, options))
		}
		return err
	})
}

// pollTime is how soon an edit, or a run that is ready for another try, is noticed.
const pollTime = 5 * time.Second

// RunSchedules keeps doing what is due, and noting when sources arrive, until ctx ends.
func (s *Service) RunSchedules(ctx context.Context) {
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { s.watchSources(ctx) })
	watching.Go(func() { s.watchMetrics(ctx) })
	watching.Go(func() { s.keepNotifying(ctx) })
	k := s.newKeeper()
	watching.Go(func() { s.keepFilling(ctx) })
	defer k.running.Wait()
	watching.Go(func() { s.keepBuilding(ctx, k) })
	options := s.options
	options.Log.Info("running the schedules", "project", s.dir)
	for logged := map[string]bool{}; ; {
		next, err := tick(ctx, s.dir, s.store, options, k, false)
		logged = s.logNew(ctx, err, logged)
		pause := pollTime
		if !next.IsZero() {
			pause = max(min(pause, next.Sub(options.Clock())), pollTime/50)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// logNew logs the faults that were not there the last time, and returns all.
func (s *Service) logNew(ctx context.Context, err error, logged map[string]bool) map[string]bool {
	current := map[string]bool{}
	for _, fault := range Faults(err) {
		if current[fault] = true; !logged[fault] && ctx.Err() == nil {
			s.options.Log.Error(fault)
		}
	}
	return current
}

// tick loads the project afresh and runs what is due. It returns the time of the next slot.
func tick(ctx context.Context, dir string, s *store.Store, options Options, k *keeper, eager bool) (time.Time, error) {
	project, loadErr := definitions(ctx, dir, s)
	if project == nil {
		return time.Time{}, loadErr
	}
	p := &publisher{project: project, store: s, options: options}
	defer p.close()
	scheduler := p.scheduler()
	scheduler.Eager, scheduler.Prepare = eager, k.preparer(project, eager)
	next := schedule.NextSlot(scheduler.Jobs, options.Clock())
	return next, errors.Join(loadErr, scheduler.Tick(ctx))
}

// definitions returns the project or, with the faults of one that is broken, the last that was sound.
func definitions(ctx context.Context, dir string, s *store.Store) (*configs.Project, error) {
	if project, ok := served.Load(dir); ok && project.(*configs.Project).IsCurrent() {
		return project.(*configs.Project), nil
	}
	project, loadErr := configs.Load(dir)
	if loadErr == nil {
		snapshot, err := json.Marshal(project.Snapshot)
		if err == nil {
			err = s.SaveDefinitions(ctx, snapshot)
		}
		return project, err
	}
	var snapshot configs.Snapshot
	stored, err := s.Definitions(ctx)
	if err != nil || stored == nil || json.Unmarshal(stored, &snapshot) != nil {
		return nil, errors.Join(loadErr, err)
	}
	if project, err = configs.Restore(dir, snapshot); err != nil {
		return nil, loadErr
	}
	return project, errors.Join(loadErr, errors.New("the definitions have errors, so the last sound ones are being run"))
}

func (a *App) publishing(ctx context.Context, use func(*publisher) error) error {
	return withStore(ctx, a.Project().Dir, func(s *store.Store) error {
		return use(&publisher{project: a.Project(), store: s, options: a.options, app: a})
	})
}

func noDestinations(kind, name string) error {
	return fmt.Errorf("%s %q has nowhere to be delivered; add `deliver` to it", kind, name)
}

func (p *publisher) deliver(ctx context.Context, job *schedule.Job, asOf calendar.Date, outcome schedule.Outcome, force bool) error {
	if outcome.Err != nil {
		return outcome.Err
	}
	// It would stand in the way of every slot until then.
	if asOf > calendar.DateOf(p.options.Now, p.project.Timezone) {
		return fmt.Errorf("%s %q cannot be delivered as of %s, which is in the future; correct --as-of", job.Kind, job.Name, asOf)
	}
	_, err := p.scheduler().Deliver(ctx, job, schedule.Request{AsOf: asOf, Result: outcome.Result, Force: force})
	return err
}

// DeliverReport works out a report and publishes it now. The report is returned even if a delivery fails.
func (a *App) DeliverReport(ctx context.Context, name string, asOf *calendar.Date, force bool) (report *reports.Report, err error) {
	definition, err := a.report(name)
	if err != nil {
		return nil, err
	}
	if len(definition.Deliver) == 0 {
		return nil, noDestinations(reportJob, definition.Name)
	}
	err = a.publishing(ctx, func(p *publisher) (err error) {
		job := p.reportJob(definition)
		if report, err = p.report(ctx, job, asOf); err != nil {
			return err
		}
		return p.deliver(ctx, job, report.AsOf, reportOutcome(report), force)
	})
	return report, err
}

// DeliverScorecards works out the named experiments, or all that have destinations, and publishes them now.
func (a *App) DeliverScorecards(ctx context.Context, names []string, asOf *calendar.Date, force bool) ([]*scorecard.Scorecard, error) {
	experiments, err := a.experiments(names)
	if err != nil {
		return nil, err
	}
	var delivered []*configs.Experiment
	for _, e := range experiments {
		if len(e.Deliver) > 0 {
			delivered = append(delivered, e)
		} else if len(names) > 0 {
			return nil, noDestinations(experimentJob, e.Name)
		}
	}
	if len(delivered) == 0 {
		return nil, errors.New("no experiment has anywhere to be delivered; add `deliver` to one")
	}
	var scorecards []*scorecard.Scorecard
	err = a.publishing(ctx, func(p *publisher) (faults error) {
		byDay := map[calendar.Date][]*configs.Experiment{}
		for _, e := range delivered {
			day, err := dayToDeliver(ctx, p.experimentJob(e), asOf, a.model.Today())
			if faults = errors.Join(faults, err); err == nil {
				byDay[day] = append(byDay[day], e)
			}
		}
		for _, day := range slices.Sorted(maps.Keys(byDay)) {
			together, err := scorecard.Run(ctx, a.model, byDay[day], scorecard.Options{AsOf: &day})
			scorecards, faults = append(scorecards, together...), errors.Join(faults, err)
			for _, s := range together {
				definition, _ := a.Project().Experiments.Get(s.Experiment)
				faults = errors.Join(faults, p.deliver(ctx, p.experimentJob(definition), day, scorecardOutcome(s), force))
			}
		}
		return faults
	})
	return scorecards, err
}

// dayToDeliver returns the day asked for, or else the latest for which a job's sources are complete.
func dayToDeliver(ctx context.Context, job *schedule.Job, asked *calendar.Date, today calendar.Date) (calendar.Date, error) {
	if asked != nil {
		return *asked, nil
	}
	const searchedDays = 50 * 365
	var lacks string
	var err error
	back := sort.Search(searchedDays, func(back int) bool {
		lacking, fault := job.Lacks(ctx, today-1-calendar.Date(back))
		lacks, err = cmp.Or(lacking, lacks), cmp.Or(err, fault)
		return lacking == ""
	})
	if err == nil && back == searchedDays {
		err = fmt.Errorf("%s %q has no complete day to deliver: %s", job.Kind, job.Name, lacks)
	}
	return today - 1 - calendar.Date(back), err
}
