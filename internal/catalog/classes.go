package catalog

import (
	"slices"
	"strings"
)

// class says how a node matches a search. It is the first part of the order: the lower, the better.
type class uint8

const (
	exactName       class = iota
	sameWords             // order items for order_items; or the label
	wholeName             // the name has no other word; or a wildcard fits all of it
	allInName             // or in the label
	wholeButForStop       // the name is the search less its stop words
	mostInName            // but for a stop word; or some are in its schema
	wholeColumn           // it is a column's name, or a tag
	allInColumns
	allInProse
	startsWholeName
	startsInName
	filtered
)

var matchNames = []string{
	exactName: "exact", sameWords: "exact", wholeName: "name", allInName: "name", wholeButForStop: "name", mostInName: "name",
	wholeColumn: "columns", allInColumns: "columns", allInProse: "description", startsWholeName: "name", startsInName: "name", filtered: "",
}

// judge gives nodes their classes. It does so in two steps, because the second looks at a node's own text, and
// few of the nodes that match have a chance of the page.
type judge struct {
	*search
	// sameness is isExact or isAlike for the few nodes that have the search as their name.
	sameness []byte
	// typedWords are all the words, and needed counts those that are no stop words.
	typedWords []string
	needed     int
	// piece is the words as a whole column or tag.
	piece string
	// pattern is set for a wildcard, and for a name that is still being typed.
	pattern   []string
	isFilters bool
	terms     []term
}

const (
	isAlike = 1 + iota
	isExact
)

func (q *search) newJudge() *judge {
	j := &judge{search: q, sameness: q.spare, typedWords: wordsOf(q.name), isFilters: q.matchesAll(), terms: make([]term, 0, 16)}
	clear(j.sameness)
	j.needed, j.piece = len(j.typedWords), q.lexicon.piece(j.typedWords)
	for _, w := range q.words {
		if w.isOptional {
			j.needed -= len(w.parts)
		}
	}
	if strings.Contains(q.name, "*") {
		j.pattern = strings.Split(strings.ToLower(q.name), "*")
	} else {
		if slices.ContainsFunc(q.words, func(w word) bool { return w.isOpen }) {
			j.pattern = []string{strings.ToLower(q.name), ""}
		}
		isLiteral := strings.Contains(q.whole, `"`)
		for n := range q.having(nameKey(q.name)) {
			if q.passes[n] != nowhere && (q.worst[n] != nowhere || !isLiteral) && j.hasSameLetters(n) {
				j.sameness[n] = isAlike
			}
		}
	}
	if q.name != q.whole {
		for _, n := range q.named(q.name) {
			if q.passes[n] != nowhere {
				j.sameness[n] = isExact
			}
		}
	}
	for _, n := range q.named(q.whole) { // a name wins even where it reads as a filter or a wildcard
		j.sameness[n] = isExact
	}
	return j
}

// hope returns the best class that a node which matches may have.
func (j *judge) hope(n number) class {
	m, at := &j.marks[n], j.worst[n]
	switch {
	case j.sameness[n] == isExact:
		return exactName
	case j.sameness[n] == isAlike:
		return sameWords
	case j.isFilters:
		return filtered
	case at == inName && j.stop[n] == inName:
		if j.pattern != nil || int(m.nameWords) == len(j.typedWords) {
			return wholeName
		}
		return allInName
	case at == inName && int(m.nameWords) == j.needed:
		return wholeButForStop
	case at >= inPlace && j.best[n] == inName:
		return mostInName
	case at >= inColumns:
		return wholeColumn
	case at == inProse:
		return allInProse
	case int(m.nameWords) == j.needed:
		return startsWholeName
	}
	return startsInName
}

// confirm returns a node's class, given what was hoped.
func (j *judge) confirm(n number, hoped class) class {
	s, holdsUp := j.slots[n], true
	switch {
	case hoped == wholeName && j.pattern != nil:
		holdsUp = fits(j.pattern, strings.ToLower(s.name))
	case hoped == wholeName, hoped == wholeButForStop: // the words may have been the label's
		eachPiece(s.text.section(nameSection), j.terms, func(position int, terms []term) {
			holdsUp = holdsUp && (position > 0 || countIn(j.matchers, terms) == len(j.matchers))
		})
	case hoped == wholeColumn:
		holdsUp = holds(s.text.terms[s.text.ends[columnSection-1]:s.text.ends[tagSection]], j.piece)
	}
	if !holdsUp {
		return hoped + 1
	}
	return hoped
}

// hasSameLetters reports whether a node's name or label is the search, but for what stands between the words.
func (j *judge) hasSameLetters(n number) (is bool) {
	eachPiece(j.slots[n].text.section(nameSection), j.terms, func(_ int, terms []term) {
		rest := strings.Join(j.typedWords, "")
		for _, t := range terms {
			var ok bool
			if rest, ok = strings.CutPrefix(rest, j.lexicon.spellings[t]); !ok {
				return
			}
		}
		is = is || rest == "" && len(terms) > 0
	})
	return is
}
