package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/monitor"
	"github.com/noctua-metrics/noctua/internal/store"
)

// noteFailingSources tells the followers of a source, and of what rests on it, once when it starts to fail.
// It returns how long the next look should wait.
func (s *Service) noteFailingSources(ctx context.Context) (pause time.Duration, _ error) {
	followed, err := s.catalog.Followed(ctx)
	if len(followed) == 0 {
		return 0, err
	}
	v, err := s.View(ctx, Visitor{Local: true})
	if err != nil {
		return 0, err
	}
	if v.Project.Engine.IsSet() {
		pause = tableWatchTime
	}
	return pause, v.inCatalog(ctx, func(g *catalog.Graph) error {
		resting, err := s.followedByInput(ctx, g)
		names := slices.DeleteFunc(v.Project.Sources.Names(), func(name string) bool { return resting[catalog.NewID(catalog.Source, name)] == nil })
		if len(names) == 0 || err != nil {
			return err
		}
		faults, err := v.sourceFaults(ctx, names)
		if err != nil {
			return err
		}
		release, err := s.store.WaitForLease(ctx, noticesLease)
		if err != nil {
			return err
		}
		defer release()
		for _, name := range names {
			err = errors.Join(err, v.tellOfFault(ctx, g, name, faults[name], resting[catalog.NewID(catalog.Source, name)]))
		}
		return err
	})
}

// sourceFaults says how each of some sources fails, if it does. The details can name what is hidden, and stay on its page.
func (v *View) sourceFaults(ctx context.Context, names []string) (map[string]string, error) {
	faults := map[string]string{}
	if v.HasChecks() {
		findings, err := v.Checks(ctx)
		if err != nil {
			return nil, err
		}
		for _, finding := range findings.Value {
			if finding.Status == monitor.Fail {
				faults[finding.Source] = "fails a data check"
			}
		}
	}
	statuses, err := v.Sources(ctx, names...)
	for _, status := range statuses {
		if status.Error != "" {
			faults[status.Name] = "cannot be read"
		} else if status.Late && faults[status.Name] == "" {
			faults[status.Name] = "is late"
		}
	}
	return faults, err
}

func (v *View) tellOfFault(ctx context.Context, g *catalog.Graph, source, fault string, followed []catalog.Ref) error {
	id := catalog.NewID(catalog.Source, source)
	told, err := v.service.store.NoticeMark(ctx, string(id))
	if err != nil || told == fault {
		return err
	}
	var notices []store.Notice
	if fault != "" {
		failing := news{node: catalog.Ref{ID: id}, at: v.Now, title: fmt.Sprintf("Source %s %s", source, fault)}
		notices = failing.notices(g, followed)
	}
	return v.service.store.AddNotices(ctx, notices, map[string]string{string(id): fault})
}
