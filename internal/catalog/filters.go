package catalog

import "strings"

// filter fills in which nodes pass a filter, at the highest level.
func (s *sight) filter(levels []level, f facet) {
	clear(levels)
	value := fold(f.value)
	pattern := strings.Split(value, "*")
	switch f.key {
	case "owner":
		for _, owner := range s.peopleCalled(value, pattern) {
			for _, a := range s.slots[owner].in {
				if a.relation == ownedBy {
					levels[a.other] = inName
				}
			}
		}
	case "column":
		s.withColumn(levels, f.value)
	default:
		for known, list := range s.lexicon.facets[f.key] {
			if fits(pattern, known) || (f.key == "platform" || f.key == "database") && known == Platform(value) {
				s.lexicon.raise(levels, list, inName)
			}
		}
	}
}

// peopleCalled returns the one who has a name, or else all who have its words or fit its pattern.
func (s *sight) peopleCalled(name string, pattern []string) (people []number) {
	for _, id := range []ID{PersonID(name), NewID(Team, name), ID(name)} {
		if n, ok := s.find(id); ok && id.isPeople() {
			return []number{n}
		}
	}
	phrase := s.lexicon.phrase(wordsOf(name))
	for n := range s.all(Person, Team) {
		if slot := s.slots[n]; len(pattern) == 1 && slot.text.levelOf(phrase) >= inPlace || fits(pattern, fold(slot.name)) || fits(pattern, slot.id.Key()) {
			people = append(people, n)
		}
	}
	return people
}

// withColumn finds the nodes that have a column of a name, or with a wildcard one that has its words.
func (s *sight) withColumn(levels []level, name string) {
	var p parsed
	if p.typed = []string{`"` + name + `"`}; strings.Contains(name, "*") {
		p.typed[0] = name
	}
	p.addWords(0)
	var matchers []matcher
	for i, w := range p.words[:min(len(p.words), maxQueryWords)] {
		matchers = append(matchers, s.lexicon.matcher(w))
		matchers[i].whole.namesOnly = false
		if i == 0 {
			s.lexicon.levels(levels, matchers[i])
			continue
		}
		more := make([]level, len(levels))
		s.lexicon.levels(more, matchers[i])
		lower(levels, more)
	}
	isPattern, whole, terms := strings.Contains(name, "*"), s.lexicon.piece(wordsOf(name)), make([]term, 0, 16)
	for n, at := range levels {
		if levels[n] = nowhere; at < inColumns {
			continue
		}
		columns := s.slots[n].text.section(columnSection)
		if !isPattern {
			if holds(columns, whole) {
				levels[n] = inName
			}
			continue
		}
		eachPiece(columns, terms, func(_ int, terms []term) {
			if countIn(matchers, terms) == len(matchers) {
				levels[n] = inName
			}
		})
	}
}
