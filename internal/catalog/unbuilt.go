package catalog

import (
	"context"
	"errors"
	"time"
)

var errUnbuilt = errors.ErrUnsupported

// Replace makes a snapshot all that its origin says, at once or not at all. Unless forced, it refuses with a
// *MassRemoval to drop much. It holds the database only for moments at a time, and writes only what differs.
func (c *Catalog) Replace(ctx context.Context, s Snapshot, force bool) (Outcome, error) {
	return Outcome{}, errUnbuilt
}

// Upsert applies a push, at once or not at all.
func (c *Catalog) Upsert(ctx context.Context, u Update) (Outcome, error) {
	return Outcome{}, errUnbuilt
}

// Expire removes the nodes that an origin has not pushed since a moment.
func (c *Catalog) Expire(ctx context.Context, origin string, before time.Time) (Outcome, error) {
	return Outcome{}, errUnbuilt
}

// Origins lists where the catalog has been filled from.
func (c *Catalog) Origins(ctx context.Context) ([]Origin, error) { return nil, errUnbuilt }

// RecordReads adds reads that Noctua itself served. Their nodes need not exist yet.
func (c *Catalog) RecordReads(ctx context.Context, reads ...Read) error { return errUnbuilt }

// Get returns a node, which may be a column. An alias gives its person.
func (g *Graph) Get(ctx context.Context, id ID) (*Resource, error) { return nil, errUnbuilt }

// Has reports whether a node exists for this visitor. For a column it answers for the table.
func (g *Graph) Has(id ID) bool { return false }

// Named returns the nodes of a kind that have a name, whatever its case, the best first. A table's name may be
// qualified, and a column's must be, by its table's.
func (g *Graph) Named(ctx context.Context, kind Kind, name string) ([]Summary, error) {
	return nil, errUnbuilt
}

// Summaries returns those of some nodes that exist, in order.
func (g *Graph) Summaries(ctx context.Context, ids ...ID) ([]Summary, error) { return nil, errUnbuilt }

// Thumbnail returns a node's image and its media type.
func (g *Graph) Thumbnail(ctx context.Context, id ID) (image []byte, mediaType string, err error) {
	return nil, "", errUnbuilt
}

// Edges returns a node's edges, both ways, up to MaxLimit of each relation each way.
func (g *Graph) Edges(id ID) []Edge { return nil }

// Neighbours lists the nodes one edge away, of some kinds or of any. Pins come in their order, and others the best first.
func (g *Graph) Neighbours(ctx context.Context, id ID, relation Relation, direction Direction, page Page, kinds ...Kind) (List, error) {
	return List{}, errUnbuilt
}

// Lineage walks upstream and downstream from a node.
func (g *Graph) Lineage(ctx context.Context, id ID, walk Walk) (*Lineage, error) {
	return nil, errUnbuilt
}

// Downstream lists all that rests on a node, of some kinds or of any, the best first.
func (g *Graph) Downstream(ctx context.Context, id ID, page Page, kinds ...Kind) (List, error) {
	return List{}, errUnbuilt
}

// Related lists what shares a node's readers or its inputs.
func (g *Graph) Related(ctx context.Context, id ID, limit int) ([]Summary, error) {
	return nil, errUnbuilt
}

// TopReaders lists who read a node most.
func (g *Graph) TopReaders(ctx context.Context, id ID, limit int) ([]Usage, error) {
	return nil, errUnbuilt
}

// Popular lists what a person reads most, or a team's members, or with no ID everybody.
func (g *Graph) Popular(ctx context.Context, who ID, limit int) ([]Usage, error) {
	return nil, errUnbuilt
}

// Unread lists the resources, of some kinds or of any, that nobody has read in 90 days, the longest unread first.
func (g *Graph) Unread(ctx context.Context, page Page, kinds ...Kind) (List, error) {
	return List{}, errUnbuilt
}

// History lists the changes to a node and its columns, the latest first.
func (g *Graph) History(ctx context.Context, id ID, page Page) ([]Change, error) {
	return nil, errUnbuilt
}

// ChangesSince lists the changes to followed nodes after a cursor, in order, and returns the next cursor. The first is 0.
func (g *Graph) ChangesSince(ctx context.Context, cursor int64) ([]Change, int64, error) {
	return nil, 0, errUnbuilt
}

// Edit applies a person's edit. It does not ask whether they are an editor.
func (g *Graph) Edit(ctx context.Context, id, editor ID, edit Edit) error { return errUnbuilt }

// Pin puts a node on a team's page, or moves it, to a position from 0 among the pins that this visitor sees. A
// negative one means last.
func (g *Graph) Pin(ctx context.Context, team, id, editor ID, position int) error { return errUnbuilt }

// Unpin takes a node off a team's page.
func (g *Graph) Unpin(ctx context.Context, team, id, editor ID) error { return errUnbuilt }

// Follow makes a person follow a node, or stop. Followers are its Neighbours along FollowedBy.
func (g *Graph) Follow(ctx context.Context, id, person ID, follows bool) error { return errUnbuilt }

// Follows reports whether a person follows a node.
func (g *Graph) Follows(id, person ID) bool { return false }

// RequestDescription records a wish for a description. It reports false where that person's is already open.
func (g *Graph) RequestDescription(ctx context.Context, id, person ID, note string) (isNew bool, err error) {
	return false, errUnbuilt
}

// Requests lists the open requests about a node and its columns, or for a person or a team about what they own.
func (g *Graph) Requests(ctx context.Context, id ID) ([]Request, error) { return nil, errUnbuilt }

// Search finds nodes.
func (g *Graph) Search(ctx context.Context, query Query) (*Found, error) { return nil, errUnbuilt }

// Suggest finds nodes for a text whose last word is still being typed.
func (g *Graph) Suggest(ctx context.Context, text string, limit int) ([]Result, error) {
	return nil, errUnbuilt
}

// Tags lists the commonest tags.
func (g *Graph) Tags(limit int) []TagCount { return nil }
