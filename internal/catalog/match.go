package catalog

import (
	"encoding/binary"
	"slices"
	"strings"
)

// A wildcard of fewer than shortPattern letters matches only names. A plain word of longWord letters or more also
// matches the start of a word in a name.
const (
	shortPattern = 3
	longWord     = 4
)

// choice is the terms that can stand for one word.
type choice struct {
	terms []term
	// has is the same as a set of bits.
	has []uint64
	// starts are the terms that it only begins, which count in names alone.
	starts    []term
	namesOnly bool
}

// matcher is a word, as a choice for all of it or one for each of its parts.
type matcher struct {
	whole choice
	parts []choice
}

func (l *lexicon) where(fits func(spelling string) bool) (terms []term) {
	for t, spelling := range l.spellings[1:] {
		if fits(spelling) {
			terms = append(terms, term(t+1))
		}
	}
	return terms
}

func (l *lexicon) choice(text string, isLiteral, isOpen bool) (c choice) {
	text = text[:min(len(text), maxWord)]
	isStart := func(spelling string) bool { return strings.HasPrefix(spelling, text) }
	spellings := forms(text)
	switch {
	case isOpen:
		return choice{terms: l.where(isStart), namesOnly: len(text) < shortPattern}
	case isLiteral:
		spellings = spellings[:1]
	case len(text) >= longWord:
		c.starts = l.where(isStart)
	}
	for _, spelling := range spellings {
		if t := l.find(spelling); t != 0 {
			c.terms = append(c.terms, t)
		}
	}
	return c
}

func (l *lexicon) matcher(w word) (m matcher) {
	switch {
	case w.others != nil:
		m.whole.terms = w.others
	case w.pattern != nil:
		m.whole = choice{terms: l.where(func(spelling string) bool { return fits(w.pattern, spelling) }), namesOnly: len(strings.Join(w.pattern, "")) < shortPattern}
	default:
		m.whole = l.choice(w.joined(), w.isLiteral, w.isOpen)
		for i, part := range w.parts {
			if len(w.parts) > 1 {
				m.parts = append(m.parts, l.choice(part, w.isLiteral, w.isOpen && i == len(w.parts)-1))
			}
		}
	}
	l.fillSet(&m.whole)
	for i := range m.parts {
		l.fillSet(&m.parts[i])
	}
	return m
}

func (l *lexicon) fillSet(c *choice) {
	c.has = make([]uint64, len(l.spellings)/64+1)
	for _, t := range c.terms {
		c.has[t/64] |= 1 << (t % 64)
	}
}

func (l *lexicon) raiseChoice(levels []level, c choice) {
	for _, t := range c.terms {
		if l.raise(levels, l.inNames[t], inName); !c.namesOnly {
			l.raise(levels, &l.elsewhere[t], inName)
		}
	}
	for _, t := range c.starts {
		l.raise(levels, l.inNames[t], startOfName)
	}
}

// levels fills in how well each node matches a word.
func (l *lexicon) levels(levels []level, m matcher) {
	clear(levels)
	var part []level
	for i, c := range m.parts {
		if i == 0 {
			l.raiseChoice(levels, c)
			part = make([]level, len(levels))
			continue
		}
		clear(part)
		l.raiseChoice(part, c)
		lower(levels, part)
	}
	l.raiseChoice(levels, m.whole)
}

func (c *choice) isIn(terms []term) bool {
	for _, t := range terms {
		if c.has[t/64]>>(t%64)&1 != 0 {
			return true
		}
	}
	return false
}

// isIn reports whether a piece of a text has the word.
func (m *matcher) isIn(terms []term) bool {
	hasParts := len(m.parts) > 0
	for i := range m.parts {
		hasParts = hasParts && m.parts[i].isIn(terms)
	}
	return hasParts || m.whole.isIn(terms)
}

// phrase returns some words as a text holds them, or "" if one is in no text.
func (l *lexicon) phrase(words []string) string {
	var terms []byte
	for _, word := range words {
		t := l.find(word)
		if t == 0 {
			return ""
		}
		terms = binary.AppendUvarint(terms, uint64(t))
	}
	return string(terms)
}

// piece is like phrase, for words that make up all of a piece.
func (l *lexicon) piece(words []string) string { return "\x00" + l.phrase(words) + "\x00" }

// levelOf returns the best place in which a text has a phrase.
func (t *text) levelOf(phrase string) level {
	if phrase == "" || !holds(t.terms, phrase) {
		return nowhere
	}
	for section, at := range sectionLevels {
		if holds(t.section(section), phrase) {
			return at
		}
	}
	return nowhere
}

func countIn(matchers []matcher, terms []term) (count int) {
	for i := range matchers {
		if matchers[i].isIn(terms) {
			count++
		}
	}
	return count
}

// named returns the nodes that go by a name, in any case: their own, a qualified one, an ID or an alias.
func (s *sight) named(name string) (found []number) {
	name = strings.TrimSpace(name)
	for _, id := range []ID{ID(name), PersonID(name)} {
		if n, ok := s.find(id); ok {
			found = append(found, n)
		}
	}
	var parts []string
	for _, part := range splitName(name) {
		parts = append(parts, part.text)
	}
	keys := []uint32{nameKey(name)}
	if len(parts) > 1 || len(parts) == 1 && parts[0] != name {
		keys = append(keys, nameKey(parts[len(parts)-1]))
	}
	for _, key := range keys {
		for n := range s.having(key) {
			if slot := s.slots[n]; s.sees(n) && (fold(slot.name) == fold(name) || slot.endsWith(parts)) {
				found = append(found, n)
			}
		}
	}
	return union(found, nil)
}

// endsWith reports whether some names are the last of a node's platform, catalog, schema and name.
func (s *slot) endsWith(parts []string) bool {
	platform, path, _ := s.id.place()
	own := slices.Concat([]string{platform}, path, []string{s.name})
	return len(parts) > 0 && len(parts) <= len(own) && slices.EqualFunc(parts, own[len(own)-len(parts):], strings.EqualFold)
}
