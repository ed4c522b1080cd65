package app

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/cache"
	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/store"
	"github.com/noctua-metrics/noctua/metrics"
)

// Service is a project that stays open for many people, while its definitions and data change.
type Service struct {
	dir     string
	options Options
	store   *store.Store
	catalog *catalog.Catalog
	results *results
	flags   flags
	filling filling
	logs    exposureLogs
	server  *configs.Server

	mutex sync.Mutex
	// loaded is the last attempt to load the definitions, sound or not.
	loaded *loaded
}

// loaded is the definitions in force.
type loaded struct {
	project *configs.Project
	// faults are those of the YAML as it is now. With any, project is the last that was sound.
	faults error
	at     time.Time
	// version differs whenever the definitions may.
	version int
}

// NewService opens the project at or above dir. It fails only where it has no sound definitions to start from.
func NewService(ctx context.Context, dir string, options Options, limits Limits) (*Service, error) {
	dir, err := configs.Find(dir)
	if err != nil {
		return nil, err
	}
	options.Progress = func(string, int64, int64) {}
	limits.CacheBytes = min(limits.CacheBytes, int(engine.ResultsMemory(options.Memory)))
	s := &Service{dir: dir, options: options, results: newResults(limits)}
	if s.store, err = openStore(ctx, dir); err != nil {
		return nil, err
	}
	first, err := s.definitions(ctx)
	if err == nil {
		err = s.fixServer(first)
	}
	if err == nil {
		s.catalog, err = catalog.Open(s.store, options.Clock)
	}
	if err != nil {
		_ = s.store.Close() // the first fault is the one to tell
		return nil, err
	}
	s.catalog.IsLasting = true
	return s, nil
}

// Close ends the work that is under way, and waits for it.
func (s *Service) Close() error {
	served.Delete(s.dir)
	s.results.close()
	return errors.Join(s.logs.close(), s.catalog.Close(), s.store.Close())
}

// served holds each service's sound definitions by folder, so that the work beside it loads no copies of its own:
// at 12,000 metrics, each is 50 MB.
var served sync.Map

// brokenPause is how long definitions with errors are left before they are tried again.
const brokenPause = time.Second

func (s *Service) definitions(ctx context.Context) (*loaded, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	last := s.loaded
	if last != nil && (last.faults == nil && last.project.IsCurrent() || last.faults != nil && time.Since(last.at) < brokenPause) {
		return last, nil
	}
	project, faults := definitions(context.WithoutCancel(ctx), s.dir, s.store)
	switch {
	case last == nil && project == nil:
		return nil, faults
	case last == nil:
		s.loaded = &loaded{project, faults, time.Now(), 0}
	case project == nil || reflect.DeepEqual(project.Snapshot, last.project.Snapshot):
		s.loaded = &loaded{last.project, faults, time.Now(), last.version}
	default:
		s.loaded = &loaded{project, faults, time.Now(), last.version + 1}
		if !reflect.DeepEqual(project.Server, s.server) {
			s.options.Log.Warn("the `server` settings have changed; restart to apply them")
		}
	}
	if served.Delete(s.dir); faults == nil {
		served.Store(s.dir, s.loaded.project)
	}
	return s.loaded, nil
}

// Role says what somebody may do.
type Role string

// The roles. An editor may also deliver, retry and log exposures.
const (
	Viewer Role = "viewer"
	Editor Role = "editor"
)

// Visitor is a person or a program that asks.
type Visitor struct {
	Name   string
	Role   Role
	Groups []string
	// Local is set for whoever can read the project's files anyway, and so sees everything.
	Local bool
}

// View is the project as one visitor may see it, for one request. Every use case of a door starts here.
type View struct {
	Visitor Visitor
	// Project has only what the visitor may see.
	Project *configs.Project
	// Faults are those of the YAML as it is now. With any, Project is the last that was sound.
	Faults []string
	Now    time.Time
	// Asked is when the visitor first asked. A result that was begun since then is as good as a current one.
	Asked time.Time
	// Refreshed is when the visitor last asked for new results. None that was begun before then will do.
	Refreshed time.Time
	// ComputedAt is when the oldest of the results that the view has given was begun.
	ComputedAt time.Time
	// NoRollups has results worked out from the sources themselves.
	NoRollups bool
	// Patience, if set, is how long a use case waits before it gives a *Pending and leaves the work running.
	Patience time.Duration

	service *Service
	// scope is all that results depend on, beside their request and their files.
	scope string
}

// View starts a request.
func (s *Service) View(ctx context.Context, visitor Visitor) (*View, error) {
	current, err := s.definitions(ctx)
	if err != nil {
		return nil, err
	}
	if s.server == nil && current.project.Server != nil {
		return nil, Errorf(Forbidden, "the project now asks for sign-in; restart the server to apply it")
	}
	v := &View{Visitor: visitor, Project: current.project, Faults: Faults(current.faults), Now: s.options.Clock(), Asked: time.Now(), service: s}
	v.scope = cache.Key(current.version, v.clocks())
	if err := v.restrict(ctx); err != nil {
		return nil, err
	}
	return v, nil
}

// clocks returns the days that the time of the request decides: today, and the last complete day of each source that trusts the clock.
func (v *View) clocks() []calendar.Date {
	model := metrics.Model{Project: v.Project, Now: v.Now}
	days := []calendar.Date{model.Today()}
	for _, source := range v.Project.Sources.All() {
		if source.Complete.Lag != nil {
			days = append(days, model.CompleteThrough(source, 0, false))
		}
	}
	return days
}

// Today returns the current day in the project's zone.
func (v *View) Today() calendar.Date { return calendar.DateOf(v.Now, v.Project.Timezone) }

func (v *View) noteComputed(at time.Time) {
	if v.ComputedAt.IsZero() || at.Before(v.ComputedAt) {
		v.ComputedAt = at
	}
}
