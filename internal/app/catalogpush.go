package app

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/catalog/ingest"
	"github.com/noctua-metrics/noctua/internal/catalog/survey"
)

// pushMemory keeps what lineage events have told.
type pushMemory struct {
	ctx context.Context
	*filler
}

func (m pushMemory) Recall(key string, value any) error {
	return m.store.RecallFill(m.ctx, pushedPrefix+key, value)
}

func (m pushMemory) Keep(values map[string]any) error {
	named := map[string]any{}
	for key, value := range values {
		named[pushedPrefix+key] = value
	}
	return m.store.KeepFills(m.ctx, named, m.options.Clock())
}

// PushLineage takes OpenLineage events from an editor.
func (v *View) PushLineage(ctx context.Context, body io.Reader) (*ingest.Result, error) {
	return v.push(func(f *filler) (*ingest.Result, error) {
		release, err := f.store.WaitForLease(ctx, "catalog lineage")
		if err != nil {
			return nil, err
		}
		defer release()
		return f.importer().PushLineage(ctx, body, pushMemory{ctx, f})
	})
}

// Push takes nodes, edges and reads from an editor.
func (v *View) Push(ctx context.Context, body io.Reader) (*ingest.Result, error) {
	return v.push(func(f *filler) (*ingest.Result, error) { return f.importer().Push(ctx, body) })
}

func (v *View) push(work func(*filler) (*ingest.Result, error)) (*ingest.Result, error) {
	if v.Visitor.Role != Editor {
		return nil, Errorf(Forbidden, "only an editor may add to the catalog; `noctua token create NAME --role editor` makes a token for that")
	}
	result, err := work(newFiller(v.Project.Whole(), v.service.store, v.service.catalog, v.service.options))
	_, isFault := errors.AsType[*ingest.Fault](err)
	removal, isRemoval := errors.AsType[*catalog.MassRemoval](err)
	switch {
	case errors.Is(err, ingest.ErrTooLarge):
		return nil, &Error{TooLarge, err}
	case isFault:
		return nil, &Error{Invalid, err}
	case isRemoval: // whose examples may be hidden from this visitor
		return nil, Errorf(Conflict, `this would remove %d of the %d %s, so nothing was changed; if they are really gone, add "force": true`, removal.Removed, removal.Of, removal.What)
	}
	return result, catalogError(err)
}

// writeComment gives the warehouse a table's new description, where the project asks for that.
func (v *View) writeComment(ctx context.Context, graph *catalog.Graph, id catalog.ID, description string) error {
	if !v.Project.Catalog.WriteComments || id.Kind() != catalog.Table {
		return nil
	}
	table, err := graph.Get(ctx, id)
	if err != nil || !slices.ContainsFunc(table.Origins, func(origin string) bool { return strings.HasPrefix(origin, survey.WarehouseKind+":") }) {
		return err
	}
	a, err := open(ctx, v.Project, v.service.options)
	if err == nil {
		defer a.Close()
		err = survey.WriteComment(ctx, a.model.Engine, table.ID, strings.TrimSpace(description))
	}
	if err != nil {
		return Errorf(Failed, "the description is saved, but the warehouse did not take it as a comment; save it again once this is mended: %w", err)
	}
	return nil
}
