package catalog

import "context"

// Followed lists the nodes that anybody follows, some of which may be gone. It needs no index.
func (c *Catalog) Followed(ctx context.Context) (ids []ID, err error) {
	var id ID
	err = eachRow(ctx, c.db, "SELECT DISTINCT node FROM catalog_follows ORDER BY node", nil, []any{&id}, func() error {
		ids = append(ids, id)
		return nil
	})
	return ids, err
}

// Redefinitions lists the changes to the project's definitions, followed or not, between two cursors of ChangesSince.
func (g *Graph) Redefinitions(ctx context.Context, after, through int64) ([]Change, error) {
	return g.changes(ctx, "position > ? AND position <= ? AND origin = ? AND field = ? ORDER BY position, h.id", after, through, ProjectOrigin, string(DefinitionField))
}
