package scaffold

import (
	"fmt"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/engine"
)

// key is a column of a subject's ids.
type key struct {
	*column
	source  *source
	subject words
	unique  bool // each row has an id, and no two share one
	// describes lists the subjects that the source describes by this key.
	describes []string
}

const (
	// fewClasses is the most values that a column of codes, rather than of ids or counts, is likely to have.
	fewClasses = 12
	// leastOverlap is the share of one column's ids that another must have for both to be one subject.
	leastOverlap = 0.5
	overlapRows  = 20_000
)

func isEntity(word string) bool { return personWords.has(word) || thingWords.has(word) }

func (c *column) isNamedAsID() bool {
	w := c.words
	if len(w) == 0 {
		return false
	}
	stem, glued := strings.CutSuffix(w.last(), "id")
	return w.endsIn(idWords) || w[0] == "id" || glued && isEntity(stem) ||
		len(w) == 1 && isEntity(w[0]) || len(w) == 2 && isEntity(w[0]) && serialWords.has(w[1])
}

// isClass reports whether a column such as `device` or `user` says which kind, and not which one.
func (c *column) isClass() bool {
	return len(c.words) == 1 && c.filled >= 2*c.distinct &&
		(thingWords.has(c.words[0]) && c.distinct <= maxSegments || personWords.has(c.words[0]) && !c.id.Integer && c.distinct <= 3)
}

// subjectOf returns what a column's ids are of. A bare id is of what the file holds.
func (s *source) subjectOf(c *column) words {
	w := c.words.without(idWords).without(serialWords)
	if stem, glued := strings.CutSuffix(w.last(), "id"); glued && isEntity(stem) {
		return w.withLast(stem)
	}
	switch entity := slices.IndexFunc(s.words, func(word string) bool { return isEntity(words{word}.singular()[0]) }); {
	case len(w) > 0:
		return w
	case c.words.last() == "uid":
		return words{"user"}
	case entity == len(s.words)-1:
		return s.words[entity:].singular()
	}
	return s.words.singular()
}

func (d *drafter) findKeys(s *source) error {
	for _, c := range s.free(idKind) {
		switch {
		case c.words.any(rowWords):
			c.unused = "a row number"
			continue
		case c.isClass():
			c.kind, c.high = textKind, 0
			continue
		case c.distinct == 1 && s.rows > 1:
			continue
		}
		k := &key{column: c, source: s, subject: s.subjectOf(c), unique: c.distinct == s.rows}
		if s.rows > exactRows {
			k.unique = false
			if c.filled == s.rows && c.distinct > s.rows/2 {
				if err := d.query(s, "count(DISTINCT "+c.sql+")", "", func(row engine.Row) { c.distinct = row.Int(0) }); err != nil {
					return err
				}
				k.unique = c.distinct == s.rows
			}
		}
		if s.key(k.subject.name()) != nil {
			k.subject = c.words
		}
		if s.key(k.subject.name()) == nil {
			s.keys, c.used = append(s.keys, k), true
		}
	}
	return nil
}

// key returns the source's key for a subject, if it has one.
func (s *source) key(subject string) *key {
	for _, k := range s.keys {
		if k.subject.name() == subject {
			return k
		}
	}
	return nil
}

// isPerson reports whether the ids are of people, as a bare id in an assignment log is.
func (k *key) isPerson() bool {
	return k.subject.endsIn(personWords) || k.source.variant != nil && k.words.all(idWords)
}

// isDistinctive reports whether other ids could match these only by being the same things. Counters
// overlap whatever they count.
func (k *key) isDistinctive() bool {
	if k.id.Integer {
		return k.high-k.low > 1000*float64(k.distinct)
	}
	return k.low >= 3
}

// keysBySubject groups all keys by subject, with the one that is likeliest to list them all first.
func (d *drafter) keysBySubject() [][]*key {
	var all []*key
	for _, s := range d.sources {
		all = append(all, s.keys...)
	}
	var groups [][]*key
	for _, k := range ranked(all, (*key).authority) {
		if i := slices.IndexFunc(groups, func(g []*key) bool { return slices.Equal(g[0].subject, k.subject) }); i >= 0 {
			groups[i] = append(groups[i], k)
		} else {
			groups = append(groups, []*key{k})
		}
	}
	return groups
}

// canDescribe reports whether the source could be the list of the key's subjects. A log of events in
// which nobody happens to come twice is not one.
func (k *key) canDescribe() bool {
	return k.unique && k.source.variant == nil && (k.isNamesake() || k.source.time == nil || !k.isPerson())
}

// isNamesake reports whether the source is named for the key's subject.
func (k *key) isNamesake() bool {
	named := k.source.words.singular()
	return named.last() == k.subject.last() || k.isPerson() && (named.endsIn(personWords) || named.endsIn(profileWords))
}

func (k *key) authority() float64 {
	return points(k.canDescribe(), 4) + points(k.isNamesake(), 2) + points(!k.words.all(idWords), 1) - 1/float64(k.distinct+1)
}

// linkSubjects finds which keys are of one subject, and which source describes each subject.
func (d *drafter) linkSubjects() error {
	groups := d.keysBySubject()
	for i, group := range groups {
		if len(group) == 0 {
			continue
		}
		anchor := group[0]
		var same []int
		for j := i + 1; j < len(groups); j++ {
			if len(groups[j]) == 0 {
				continue
			}
			if ok, err := d.sameIDs(anchor, groups[j][0]); err != nil {
				return err
			} else if ok {
				same = append(same, j)
			}
		}
		// Two of them in one source are two roles, such as guest and host, and keep their names.
		together := slices.Clone(group)
		for _, j := range same {
			together = append(together, groups[j]...)
		}
		roles := slices.ContainsFunc(together, func(k *key) bool {
			return len(filter(together, func(o *key) bool { return o.source == k.source })) > 1
		})
		if roles && !anchor.canDescribe() {
			continue
		}
		if roles {
			together = group
		}
		d.describeBy(anchor, together, roles)
		for _, j := range same {
			other := groups[j][0]
			d.caution(other.source.name, &other.source.comments, "%q is taken to hold the same ids as %q of %s, since their values overlap.", other.Name, anchor.Name, anchor.source.name)
			if groups[j] = nil; roles {
				anchor.describes = append(anchor.describes, other.subject.name())
			}
		}
		for _, k := range together {
			k.subject = anchor.subject
		}
	}
	return nil
}

// describeBy makes a key's source the one that describes its subject, if it lists the ids that others use.
func (d *drafter) describeBy(anchor *key, all []*key, hasRoles bool) {
	if len(all) < 2 && !hasRoles {
		return
	}
	listsAll := !slices.ContainsFunc(all, func(k *key) bool { return float64(anchor.distinct) < 0.7*float64(k.distinct) })
	if anchor.canDescribe() && (hasRoles || listsAll || anchor.isNamesake()) {
		anchor.describes = []string{anchor.subject.name()}
	}
	for _, k := range all {
		if k.isNamesake() && !k.unique && k.source.variant == nil && len(anchor.describes) == 0 && len(k.source.free(textKind)) > 0 {
			d.caution(k.source.name, &k.source.comments, "%q is repeated or blank in some rows, so other sources cannot be cut by this one's dimensions.", k.Name)
		}
	}
}

// sameIDs reports whether two keys with different names hold the same things' ids.
func (d *drafter) sameIDs(a, b *key) (bool, error) {
	akin := a.isPerson() && b.isPerson() || a.subject.last() == b.subject.last() || a.subject.sharesStem(b.subject) && len(a.subject)+len(b.subject) == 2
	ownTable := b.canDescribe() && b.isNamesake() && a.canDescribe() && a.isNamesake()
	if a.source == b.source || ownTable || !akin && (!a.isDistinctive() || !b.isDistinctive()) {
		return false, nil
	}
	if a.distinct < b.distinct {
		a, b = b, a
	}
	d.engine.Progress("Matching the ids of "+a.source.name+" and "+b.source.name, 0, 0)
	theirs, ours := a.id.SQL, b.id.SQL
	if a.id.Integer != b.id.Integer {
		theirs, ours = a.id.Text(), b.id.Text()
	}
	sql := fmt.Sprintf(`WITH sample AS (SELECT DISTINCT id FROM (SELECT %s AS id FROM %s WHERE %[1]s IS NOT NULL LIMIT %[3]d) AS first_rows)
SELECT (SELECT count(DISTINCT %s) FROM %s WHERE %[4]s IN (SELECT id FROM sample)), (SELECT count(*) FROM sample)`,
		ours, b.source.table.From(alias), overlapRows, theirs, a.source.table.From(alias))
	var overlap float64
	err := d.engine.Rows(d.ctx, sql, func(row engine.Row) error {
		overlap = float64(row.Int(0)) / float64(row.Int(1))
		return nil
	})
	return overlap >= leastOverlap, err
}

// isLookup reports whether the source only describes things, and logs no events.
func (s *source) isLookup() bool {
	return slices.ContainsFunc(s.keys, func(k *key) bool { return len(k.describes) > 0 && (s.time == nil || k.isPerson()) })
}

// describer returns the source that describes a subject, if any does.
func (d *drafter) describer(subject string) *source {
	for _, s := range d.sources {
		if slices.ContainsFunc(s.keys, func(k *key) bool { return slices.Contains(k.describes, subject) }) {
			return s
		}
	}
	return nil
}
