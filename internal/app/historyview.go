package app

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/store"
	"github.com/noctua-metrics/noctua/reports"
	"github.com/noctua-metrics/noctua/scorecard"
)

// Run is a run as a visitor may see it.
type Run struct {
	*store.Run
	// Tries counts all attempts. A retry names it, so that asking twice tries once.
	Tries int `json:"tries"`
	// Late is set for an open run that is past its deadline.
	Late     bool `json:"late"`
	CanRetry bool `json:"can_retry"`
	// Withheld is set where its result and errors may hold what the visitor must not see.
	Withheld bool `json:"withheld"`
	// Redefined is set where the definition has changed since.
	Redefined bool `json:"redefined"`
}

// RunSearch picks runs. Each field that is set narrows it.
type RunSearch struct {
	Kind, Name string
	Status     store.Status
	// Editions keeps those that were published somewhere.
	Editions bool
	// Before is a RunList's Older.
	Before int64
	Limit  int
}

// RunList is a page of runs, newest first, and the next slot of each schedule.
type RunList struct {
	Runs []Run      `json:"runs"`
	Next []Upcoming `json:"next"`
	// Older is set where there are more: ask for those before it.
	Older int64 `json:"older,omitempty"`
}

// How many runs are listed at once.
const (
	defaultRuns = 50
	MaxRuns     = 500
)

// Statuses are those that a run can have.
var Statuses = []store.Status{store.Pending, store.Waiting, store.Held, store.Retrying, store.Published, store.Superseded, store.Failed, store.Cancelled}

// publisher returns one that reads no data.
func (v *View) publisher() *publisher {
	return &publisher{project: v.Project, store: v.service.store, options: v.service.options}
}

func (v *View) jobs() (jobs []store.Job) {
	for _, name := range v.Project.Reports.Names() {
		jobs = append(jobs, store.Job{Kind: reportJob, Name: name})
	}
	for _, name := range v.Project.Experiments.Names() {
		jobs = append(jobs, store.Job{Kind: experimentJob, Name: name})
	}
	return jobs
}

// Runs returns the history of the project's reports and experiments.
func (v *View) Runs(ctx context.Context, search RunSearch) (*RunList, error) {
	isOther := func(j store.Job) bool {
		return search.Kind != "" && search.Kind != j.Kind || search.Name != "" && !strings.EqualFold(search.Name, j.Name)
	}
	jobs, limit := slices.DeleteFunc(v.jobs(), isOther), cmp.Or(search.Limit, defaultRuns)
	switch {
	case search.Kind != "" && search.Kind != reportJob && search.Kind != experimentJob:
		return nil, unknownKind(search.Kind)
	case search.Name != "" && len(jobs) == 0:
		return nil, unknown("name", search.Name, slices.Concat(v.Project.Reports.Names(), v.Project.Experiments.Names()))
	case search.Status != "" && !slices.Contains(Statuses, search.Status):
		return nil, Errorf(Invalid, "unknown status %q; choose from %v", search.Status, Statuses)
	case limit < 1 || limit > MaxRuns:
		return nil, Errorf(Invalid, "the limit must be from 1 to %d", MaxRuns)
	}
	found, err := v.service.store.Find(ctx, store.Search{Jobs: jobs, Status: search.Status, Editions: search.Editions, Before: search.Before, Limit: limit + 1})
	list := &RunList{Runs: []Run{}, Next: slices.DeleteFunc(v.publisher().upcoming("", v.Now), func(u Upcoming) bool { return isOther(u.Job) })}
	if len(found) > limit {
		found, list.Older = found[:limit], found[limit-1].ID
	}
	for _, run := range found {
		list.Runs = append(list.Runs, v.shown(run))
	}
	return list, err
}

func unknownKind(kind string) error {
	return Errorf(Invalid, "unknown kind %q; choose report or experiment", kind)
}

type finishedAs struct{ Decision scorecard.Decision }

const withheldText = "withheld, since it may name what you cannot see"

// shown takes out of a run, of a job that the project has, what the visitor may not see. Only a run with the
// hash that the visitor's own definitions give is known to rest on nothing else.
func (v *View) shown(stored *store.Run) Run {
	job, _ := v.publisher().find(stored.Job)
	run := Run{Run: stored, Tries: stored.Tries(), CanRetry: job.CanRetry(stored)}
	run.Late = stored.Scheduled && !stored.Status.IsEnd() && v.Now.Sub(stored.Slot.Time) >= job.Deadline
	differs := stored.DefinitionHash != job.Hash
	run.Withheld = differs && !v.SeesEverything()
	run.Redefined = differs && !run.Withheld && stored.DefinitionHash != ""
	withhold := func(text *string, hide bool) {
		if hide && *text != "" {
			*text = withheldText
		}
	}
	// A fault's hint can suggest any name in the whole project.
	withhold(&stored.Error, run.Withheld || !v.SeesEverything() && stored.Status != store.Waiting)
	for _, d := range stored.Deliveries {
		withhold(&d.Error, run.Withheld)
	}
	return run
}

// Run returns a run by its id.
func (v *View) Run(ctx context.Context, id int64) (Run, error) {
	stored, err := v.service.store.Run(ctx, id)
	if err != nil {
		return Run{}, err
	}
	if stored != nil {
		if job, _ := v.publisher().find(stored.Job); job != nil {
			return v.shown(stored), nil
		}
	}
	return Run{}, Errorf(NotFound, "there is no run %d", id)
}

// Edition is a run's result, as it was stored.
type Edition struct {
	Run       Run              `json:"run"`
	Result    json.RawMessage  `json:"result"`
	Documents []*grid.Document `json:"-"`
}

// Edition returns what a run published, or is to.
func (v *View) Edition(ctx context.Context, id int64) (*Edition, error) {
	run, err := v.Run(ctx, id)
	if err != nil {
		return nil, err
	}
	if !run.HasResult {
		return nil, Errorf(NotFound, "run %d is %s, and has no result", id, run.Status)
	}
	result, err := v.service.store.Result(ctx, id)
	if err == nil && !run.Withheld && !v.SeesEverything() {
		// A restatement quotes an earlier edition, which may have had another definition.
		var quoting struct {
			Restated    []json.RawMessage
			Experiments []struct{ Finished, Holdout []finishedAs }
		}
		if err = json.Unmarshal(result.JSON, &quoting); len(quoting.Restated) > 0 {
			run.Withheld, err = v.service.store.HasOtherResults(ctx, run.Run)
		}
		for _, roundup := range quoting.Experiments { // an unscored one comes with its fault
			run.Withheld = run.Withheld || slices.Contains(slices.Concat(roundup.Finished, roundup.Holdout), finishedAs{reports.Unscored})
		}
	}
	switch {
	case err != nil:
		return nil, err
	case run.Withheld:
		return nil, Errorf(Forbidden, "the edition of run %d may hold figures from sources that you cannot see; open %s %q as of %s instead", id, run.Kind, run.Name, run.AsOf)
	}
	return &Edition{run, result.JSON, result.Documents}, nil
}

// Awaited returns the sources that a waiting run still lacks.
func (v *View) Awaited(ctx context.Context, run Run) ([]SourceStatus, error) {
	if run.Status != store.Waiting {
		return []SourceStatus{}, nil
	}
	names, err := v.lacking(ctx, run.Job, run.AsOf)
	if err != nil || len(names) == 0 {
		return []SourceStatus{}, err
	}
	return v.Sources(ctx, names...)
}

// TroubledRuns returns the runs that are waiting, held or retrying, or have failed with nothing published since: of
// each job, the newest with each status.
func (v *View) TroubledRuns(ctx context.Context) ([]Run, error) {
	runs := []Run{}
	for _, job := range v.publisher().scheduler().Jobs {
		for _, status := range []store.Status{store.Failed, store.Retrying, store.Held, store.Waiting} {
			found, err := v.service.store.Find(ctx, store.Search{Jobs: []store.Job{job.Job}, Status: status, Troubled: true, Limit: 1})
			if err != nil {
				return nil, err
			}
			if len(found) > 0 {
				runs = append(runs, v.shown(found[0]))
			}
		}
	}
	return runs, nil
}
