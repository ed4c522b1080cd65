package app

import (
	"context"
	"fmt"
	"strings"

	"github.com/noctua-metrics/noctua/internal/catalog"
)

// NodeEdit is a change to a node. What is left out stays as it is.
type NodeEdit struct {
	Description *string         `json:"description,omitempty" doc:"Markdown"`
	Tags        *[]string       `json:"tags,omitempty"`
	Owners      *[]string       `json:"owners,omitempty" doc:"Ids, e-mail addresses or names of people and teams"`
	Status      *catalog.Status `json:"status,omitempty" doc:"certified, deprecated, or empty for neither"`
	StatusNote  string          `json:"status_note,omitempty" doc:"Why, or what to use instead"`
	Revert      []catalog.Field `json:"revert,omitempty" doc:"Fields whose edits to drop, so that the imported values show again"`
}

// asEditor makes a change that only editors may.
func (v *View) asEditor(ctx context.Context, change func(*catalog.Graph) error) error {
	if v.Visitor.Role != Editor {
		return Errorf(Forbidden, "only an editor may change the catalog; anybody may ask an owner for a description")
	}
	return v.inCatalog(ctx, change)
}

func (v *View) inCatalog(ctx context.Context, change func(*catalog.Graph) error) error {
	_, err := inGraph(ctx, v, func(g *catalog.Graph) (any, error) { return nil, change(g) })
	return err
}

// Edit changes a node's description, tags, owners or status.
func (v *View) Edit(ctx context.Context, id catalog.ID, asked NodeEdit) error {
	edit := catalog.Edit{Description: asked.Description, Tags: asked.Tags, Status: asked.Status, StatusNote: asked.StatusNote, Revert: asked.Revert}
	if asked.Owners != nil {
		edit.Owners = &[]catalog.ID{}
		for _, name := range *asked.Owners {
			*edit.Owners = append(*edit.Owners, ownerID(name))
		}
	}
	return v.asEditor(ctx, func(g *catalog.Graph) error {
		if asked.Status == nil && asked.StatusNote != "" {
			return Errorf(Invalid, "status_note goes with a status; give that too")
		}
		if err := g.Edit(ctx, id, v.Visitor.person(), edit); err != nil || asked.Description == nil {
			return err
		}
		return v.writeComment(ctx, g, id, *asked.Description)
	})
}

func ownerID(name string) catalog.ID {
	if id := catalog.ID(strings.TrimSpace(name)); id.Kind() == catalog.Person || id.Kind() == catalog.Team {
		return catalog.NewID(id.Kind(), id.Key())
	}
	return catalog.PersonID(name)
}

// Pin puts a node on a team's page, moves it there, or takes it off.
type Pin struct {
	Node     catalog.ID `json:"node"`
	Position int        `json:"position,omitempty" doc:"From 1; by default the last"`
	Remove   bool       `json:"remove,omitempty"`
}

// Pin changes a team's pins.
func (v *View) Pin(ctx context.Context, team catalog.ID, pin Pin) error {
	return v.asEditor(ctx, func(g *catalog.Graph) error {
		switch {
		case pin.Position < 0:
			return Errorf(Invalid, "position is %d; the first is 1", pin.Position)
		case pin.Remove:
			return g.Unpin(ctx, team, pin.Node, v.Visitor.person())
		}
		return g.Pin(ctx, team, pin.Node, v.Visitor.person(), pin.Position-1)
	})
}

// Follow makes the visitor follow a node, or stop. Anybody may.
func (v *View) Follow(ctx context.Context, id catalog.ID, follows bool) error {
	return v.inCatalog(ctx, func(g *catalog.Graph) error {
		// What has happened so far is news only to those who followed it then.
		if err := v.service.noteChanges(ctx); err != nil {
			return err
		}
		return g.Follow(ctx, id, v.Visitor.person(), follows)
	})
}

// Asking says who was told of a wish for a description.
type Asking struct {
	Told []catalog.Ref `json:"told" doc:"The owners, and the members of those that are teams. Nobody is told twice of one open wish."`
}

// AskForDescription records the visitor's wish on a node, and tells its owners. Anybody may.
func (v *View) AskForDescription(ctx context.Context, id catalog.ID, note string) (Asking, error) {
	return inGraph(ctx, v, func(g *catalog.Graph) (Asking, error) {
		asking := Asking{[]catalog.Ref{}}
		isNew, err := g.RequestDescription(ctx, id, v.Visitor.person(), note)
		if err != nil || !isNew {
			return asking, err
		}
		you, err := v.knownAs(ctx, g)
		if err != nil {
			return asking, err
		}
		node, err := g.Get(ctx, id)
		if err != nil {
			return asking, err
		}
		owners, err := ownersAndMembers(ctx, g, node.ID.Holder())
		if err != nil {
			return asking, err
		}
		asking.Told = append(asking.Told, owners...)
		title := fmt.Sprintf("%s asks for a description of %s", you.Name, inWords(node.Ref))
		return asking, v.service.store.AddNotices(ctx, noticesTo(owners, node.ID, "", title, strings.TrimSpace(note), v.Now), nil)
	})
}

func ownersAndMembers(ctx context.Context, g *catalog.Graph, id catalog.ID) ([]catalog.Ref, error) {
	owners, err := allOf(ctx, g, id, catalog.OwnedBy, catalog.Out)
	for _, owner := range owners {
		if owner.Kind == catalog.Team && err == nil {
			var members []catalog.Ref
			members, err = allOf(ctx, g, owner.ID, catalog.MemberOf, catalog.In)
			owners = append(owners, members...)
		}
	}
	return present(owners), err
}
