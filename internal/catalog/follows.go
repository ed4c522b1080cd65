package catalog

import (
	"context"
	"slices"
)

// Follow makes a person follow a node, or stop. Followers are its Neighbours along FollowedBy.
func (g *Graph) Follow(ctx context.Context, id, person ID, follows bool) error {
	if fault := person.peopleFault(); fault != "" {
		return refuse(ErrInvalid, "the follower: %s", fault)
	}
	id, err := g.find(id.Holder())
	if err != nil {
		return err
	}
	names := g.aliases
	err = g.catalog.write(ctx, func(w *writer) {
		w.exec("DELETE FROM catalog_follows WHERE node IN (SELECT value FROM json_each(?)) AND person IN (SELECT value FROM json_each(?))",
			jsonList(names.spellings(id)), jsonList(names.spellings(names.resolve(person))))
		if follows {
			w.exec("INSERT INTO catalog_follows VALUES (?, ?)", string(id), string(person))
		}
		w.announce(id)
	})
	if err != nil {
		return err
	}
	return g.takeIn(ctx, id)
}

// Followers lists who follows a node. Unlike Neighbours, it answers for one that is gone.
func (g *Graph) Followers(id ID) (followers []Ref) {
	s := g.look()
	defer s.done()
	if n, ok := s.numbers[s.aliases.resolve(id)]; ok && s.mayName(id) {
		for _, a := range s.slots[n].out {
			if a.relation == followedBy {
				followers = append(followers, s.ref(s.slots[a.other].id))
			}
		}
	}
	return followers
}

// Follows reports whether a person follows a node.
func (g *Graph) Follows(id, person ID) (follows bool) {
	_ = g.at(id, func(s *sight, n number) { // nobody follows what does not exist
		follower, ok := s.find(person)
		follows = ok && slices.Contains(s.slots[n].out, arc{follower, followedBy})
	})
	return follows
}

// Followed lists the nodes that anybody follows, some of which may be gone. It needs no index.
func (c *Catalog) Followed(ctx context.Context) (ids []ID, err error) {
	var id ID
	err = eachRow(ctx, c.db, "SELECT DISTINCT node FROM catalog_follows ORDER BY node", nil, []any{&id}, func() error {
		ids = append(ids, id)
		return nil
	})
	return ids, err
}
