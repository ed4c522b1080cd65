package app

import (
	"context"
	"errors"

	"github.com/noctua-metrics/noctua/internal/catalog/ingest"
	"github.com/noctua-metrics/noctua/internal/catalog/survey"
	"github.com/noctua-metrics/noctua/internal/store"
)

// apart is once for a part that can take gigabytes, which a server leaves to another process.
func (f *filler) apart(ctx context.Context, name, basis string, isDue func(fill) bool, work func(fill) (fill, error)) error {
	if f.options.FillApart == nil {
		return f.once(ctx, name, false, isDue, work)
	}
	var before, after fill
	if err := f.store.RecallFill(ctx, name, &before); err != nil || !isDue(before) {
		return err
	}
	fault := f.options.FillApart(ctx, f.project.Dir, name)
	if fault == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	err := f.store.RecallFill(ctx, name, &after)
	if now := f.options.Clock(); err == nil && after.At.Equal(before.At) { // it was killed, and must not be tried again at once
		err = f.store.KeepFills(ctx, map[string]any{name: fill{Basis: basis, At: now, Fault: fault.Error()}}, now)
	}
	return errors.Join(fault, err)
}

// FillPart does the part of the catalog that Options.FillApart was asked for, if it is still due.
func FillPart(ctx context.Context, dir, name string, options Options) error {
	return withStore(ctx, dir, func(s *store.Store) error {
		project, err := definitions(ctx, dir, s) // the server tells of their faults
		if project == nil {
			return err
		}
		return withFiller(ctx, project, options, func(f *filler) error {
			if name == survey.WarehouseKind {
				return f.fillWarehouse(ctx)
			}
			for _, i := range project.Imports.All() {
				if name == keptPrefix+ingest.Origin(i.Kind, i.Name) {
					return f.fillImport(ctx, i)
				}
			}
			return nil // it has just left the YAML
		})
	})
}
