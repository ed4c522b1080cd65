package app

import (
	"context"
	"errors"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/catalog/survey"
)

// withCatalog opens the project's catalog for one piece of work, and first brings it up to date.
func (a *App) withCatalog(ctx context.Context, work func(*catalog.Catalog) error) error {
	return a.filling(ctx, func(f *filler) error {
		if err := f.freshen(ctx); err != nil {
			return err
		}
		return catalogError(work(f.catalog))
	})
}

// graph returns the catalog as the visitor may see it.
func (v *View) graph(ctx context.Context) (*catalog.Graph, error) {
	if err := v.service.fillDefinitions(ctx); err != nil {
		return nil, err
	}
	var access catalog.Access
	if project := v.Project; !v.SeesEverything() {
		access = catalog.Access{Key: v.scope, Allows: func(kind catalog.Kind, name string) bool { return defines(project, kind, name) }}
		access.Reads = func(name string) []string {
			if source, ok := project.Whole().Sources.Get(name); ok {
				return survey.TablesNamed(project.Whole(), source)
			}
			return nil
		}
	}
	return v.service.catalog.For(ctx, access)
}

func defines(project *configs.Project, kind catalog.Kind, name string) (ok bool) {
	switch kind {
	case catalog.Source:
		_, ok = project.Sources.Get(name)
	case catalog.Metric:
		_, ok = project.Metrics.Get(name)
	case catalog.Experiment:
		_, ok = project.Experiments.Get(name)
	case catalog.Report:
		_, ok = project.Reports.Get(name)
	case catalog.Dimension:
		for _, source := range project.Sources.All() {
			if _, ok = source.Dimensions.Get(name); ok {
				break
			}
		}
	}
	return ok
}

// catalogError gives an error of the catalog its code.
func catalogError(err error) error {
	_, isRemoval := errors.AsType[*catalog.MassRemoval](err)
	switch {
	case errors.Is(err, catalog.ErrNotFound):
		return &Error{NotFound, err}
	case errors.Is(err, catalog.ErrInvalid):
		return &Error{Invalid, err}
	case errors.Is(err, catalog.ErrLocked), isRemoval:
		return &Error{Conflict, err}
	}
	return err
}
