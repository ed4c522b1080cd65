package metrics

import (
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// Many metrics often differ only in the value that they ask of one column, as in `kind = 'search'`.
// Testing every row for each of them costs rows × metrics. So the rows are first grouped by that key,
// with one total for each family of such metrics, and only the groups are tested.

// minSharing is how many different choices of a key make it worth a second grouping.
const minSharing = 12

// sharedKeys returns the keys to group by first, if that would at least halve the totals of each row.
func (q *sourceQuery) sharedKeys() (keys []string) {
	if len(q.totals) < minSharing || !q.merges() {
		return nil
	}
	choices := map[string][]string{}
	for _, t := range q.totals {
		if c := t.Choice; c.Key != "" && len(choices[c.Key]) < minSharing {
			if choices[c.Key] = grid.AppendNew(choices[c.Key], c.Among); len(choices[c.Key]) == minSharing {
				keys = append(keys, c.Key)
			}
		}
	}
	if families, _ := q.families(keys, make([]string, len(q.totals))); 2*len(families) > len(q.totals) {
		return nil
	}
	return keys
}

// chosenValues returns a key where some total asks for its value, and otherwise null, so that it makes few groups.
func (q *sourceQuery) chosenValues(key string) string {
	var among []string
	for _, t := range q.totals {
		if t.Choice.Key == key {
			among = append(among, t.Choice.Among)
		}
	}
	return expr.OnlyIf(isAmong(key, among), key)
}

func isAmong(key string, lists []string) string {
	return key + " IN (" + strings.Join(slices.Compact(slices.Sorted(slices.Values(lists))), ", ") + ")"
}

// families merges the totals that differ only in their choice of one of the keys, and says which each
// went into. The others stand alone, under their own filters. A family reads only the rows of its
// members, since a value may be at fault in the rest.
func (q *sourceQuery) families(keys, own []string) (families []total, familyOf []int) {
	places, among := map[total]int{}, map[int][]string{}
	for i, t := range q.totals {
		if !slices.Contains(keys, t.Choice.Key) {
			t.Filter = own[i]
			families, familyOf = append(families, t), append(familyOf, len(families))
			continue
		}
		choice := t.Choice.Among
		t.name, t.Filter, t.Choice.Among = "", "", ""
		at, found := places[t]
		if !found {
			at, families = len(families), append(families, t)
			places[t] = at
		}
		familyOf, among[at] = append(familyOf, at), append(among[at], choice)
	}
	for at, lists := range among {
		families[at].Filter = expr.And(isAmong(families[at].Choice.Key, lists), families[at].Choice.Rest)
	}
	return families, familyOf
}
