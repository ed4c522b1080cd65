package catalog

import (
	"cmp"
	"maps"
	"slices"
)

// aliases leads from people's and teams' other names to their IDs. It never changes.
type aliases struct {
	targets map[ID]ID
	of      map[ID][]ID
	// claims is what it was worked out from.
	claims map[ID][]claim
}

// claim is a node's claim to another ID. The stronger wins, and of equal ones neither.
type claim struct {
	alias    ID
	strength int
}

const (
	byName = iota
	byAlias
	byEmail
)

func claimsOf(r *record) (claims []claim) {
	if len(r.accounts) == 0 {
		return nil
	}
	e := r.imported()
	add := func(name string, strength int) {
		if alias := PersonID(name); alias.Key() != "" && (alias != r.id || strength == byEmail) {
			claims = append(claims, claim{alias, strength})
		}
	}
	add(e.Email, byEmail)
	for _, alias := range e.Aliases {
		add(alias, byAlias)
	}
	add(e.Name, byName)
	if r.id.Kind() == Team {
		add(r.id.Key(), byName)
	}
	return union(claims, nil)
}

func newAliases(people []*record) *aliases {
	a := &aliases{targets: map[ID]ID{}, of: map[ID][]ID{}, claims: map[ID][]claim{}}
	type contest struct {
		strength int
		claimers []ID
	}
	contests := map[ID]*contest{}
	for _, r := range people {
		a.claims[r.id] = claimsOf(r)
		for _, c := range a.claims[r.id] {
			switch best := contests[c.alias]; {
			case c.alias == r.id:
			case best == nil || c.strength > best.strength:
				contests[c.alias] = &contest{c.strength, []ID{r.id}}
			case c.strength == best.strength:
				best.claimers = append(best.claimers, r.id)
			}
		}
	}
	// The stronger claims go first, since they may show that the rivals for a weaker one are one person.
	for _, alias := range slices.SortedFunc(maps.Keys(contests), func(x, y ID) int {
		return cmp.Or(cmp.Compare(contests[y].strength, contests[x].strength), cmp.Compare(x, y))
	}) {
		c := contests[alias]
		target := a.resolve(c.claimers[0])
		isContested := slices.ContainsFunc(c.claimers, func(id ID) bool { return a.resolve(id) != target })
		isNamesake := c.strength == byName && slices.ContainsFunc(a.claims[alias], func(own claim) bool { return own.strength == byEmail })
		if target != alias && !isContested && !isNamesake {
			a.targets[alias] = target
		}
	}
	for _, alias := range slices.Sorted(maps.Keys(a.targets)) {
		target := a.resolve(alias)
		a.of[target] = append(a.of[target], alias)
	}
	return a
}

func (a *aliases) resolve(id ID) ID {
	for id.Kind() == Person && a.targets[id] != "" {
		id = a.targets[id]
	}
	return id
}

// spellings returns some IDs and all that lead to them.
func (a *aliases) spellings(ids ...ID) []ID {
	all := slices.Clone(ids)
	for _, id := range ids {
		all = append(all, a.of[id]...)
	}
	return all
}
