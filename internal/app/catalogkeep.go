package app

import (
	"context"
	"sync"
	"time"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/store"
)

// filling is a service's state in keeping its catalog current.
type filling struct {
	mutex sync.Mutex
	// project is the one whose definitions the catalog has.
	project *configs.Project
}

// fillDefinitions has the catalog hold the definitions in force before a request reads it.
func (s *Service) fillDefinitions(ctx context.Context) error {
	s.mutex.Lock()
	project := s.loaded.project
	s.mutex.Unlock()
	s.filling.mutex.Lock()
	defer s.filling.mutex.Unlock()
	if s.filling.project == project {
		return nil
	}
	f := newFiller(project, s.store, s.catalog, s.options)
	defer f.close()
	err := f.fillDefinitions(ctx)
	if err == nil {
		s.filling.project = project
	} else if ctx.Err() == nil { // its words are about the whole project
		err = Errorf(Internal, "put the definitions in the catalog: %w", err)
	}
	return err
}

func (s *Service) withFiller(ctx context.Context, work func(*filler) error) error {
	current, err := s.definitions(ctx)
	if err != nil {
		return err
	}
	f := newFiller(current.project, s.store, s.catalog, s.options)
	defer f.close()
	return work(f)
}

// keepFilling files visits often, and looks for other work after an edit and every so often.
func (s *Service) keepFilling(ctx context.Context) {
	var next time.Time
	var seen *configs.Project
	for recent, logged := (recentVisits{}), map[string]bool{}; ; {
		logged = s.logNew(ctx, s.withFiller(ctx, func(f *filler) error {
			if f.recent = recent; f.project == seen && time.Now().Before(next) {
				return f.fileVisits(ctx)
			}
			seen, next = f.project, time.Now().Add(watchTime)
			return f.fillAll(ctx)
		}), logged)
		select {
		case <-ctx.Done():
			return
		case <-time.After(pollTime):
		}
	}
}

// fillOnce does all that is due for the catalog of a project that no service has open.
func fillOnce(ctx context.Context, dir string, s *store.Store, options Options) error {
	project, _ := definitions(ctx, dir, s) // the scheduler tells of their faults
	if project == nil || ctx.Err() != nil {
		return nil //nolint:nilerr // and of being stopped
	}
	return withFiller(ctx, project, options, func(f *filler) error { return f.fillAll(ctx) })
}
