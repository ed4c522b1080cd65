package catalog

import (
	"context"
	"slices"
)

// maxPins is the most that a team can pin.
const maxPins = 200

// Pin puts a node on a team's page, or moves it, to a position from 0 among the pins that this visitor sees. A
// negative one means last.
func (g *Graph) Pin(ctx context.Context, team, id, editor ID, position int) error {
	id, err := g.find(id)
	if err != nil {
		return err
	}
	return g.pinning(ctx, team, id, editor, func(e *editing, others []string, wasPinned bool) error {
		if len(others) >= maxPins && !wasPinned {
			return refuse(ErrInvalid, "a team has at most %d pins; unpin something first", maxPins)
		}
		at := slices.IndexFunc(others, func(other string) bool {
			if g.Has(ID(other)) {
				position--
				return position == -1
			}
			return false
		})
		if at < 0 {
			at = len(others)
		}
		if e.set(PinsField, slices.Insert(others, at, string(id))); !wasPinned {
			e.changes = append(e.changes, Change{Field: PinsField, New: string(id)})
		}
		return nil
	})
}

// Unpin takes a node off a team's page.
func (g *Graph) Unpin(ctx context.Context, team, id, editor ID) error {
	id, err := g.find(id)
	if err != nil {
		return err
	}
	return g.pinning(ctx, team, id, editor, func(e *editing, others []string, wasPinned bool) error {
		if wasPinned {
			e.set(PinsField, others)
			e.changes = append(e.changes, Change{Field: PinsField, Old: string(id)})
		}
		return nil
	})
}

func (g *Graph) pinning(ctx context.Context, team, id, editor ID, change func(e *editing, others []string, wasPinned bool) error) error {
	return g.editing(ctx, team, editor, func(e *editing) error {
		if e.record.id.Kind() != Team || e.part != "" {
			return refuse(ErrInvalid, "%.200q is not a team, and only a team has pins", team)
		}
		all := e.shown(PinsField)
		others := slices.DeleteFunc(slices.Clone(all), func(other string) bool { return g.aliases.resolve(ID(other)) == id })
		return change(e, others, len(others) < len(all))
	})
}
