package catalog

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// lexicon finds nodes by their words. Its lists only grow: a node whose text changes becomes a new document.
type lexicon struct {
	terms     map[string]term
	spellings []string
	// inNames and elsewhere list each term's documents. They are apart so that a short prefix can skip the second.
	inNames   map[term]*postings
	elsewhere []postings
	// facets are for filters, by key and then value.
	facets map[string]map[string]*postings
	// documents holds each one's node, or retired.
	documents []number
	// worn counts the retired documents that are still in lists.
	worn int

	scratch struct {
		text  []byte
		words []string
		terms [sections][]term
	}
}

// term stands for a word. None is 0, which in a text ends a piece.
type term uint32

const retired number = -1

// level says how well a word matches a node: by the best place that has it.
//
// Each has the bits of those below it, so that AND gives the lower of two and OR the higher, eight at a time.
type level = byte

const (
	nowhere level = 1<<iota - 1
	startOfName
	inProse
	inColumns // or tags
	inPlace
	inName
)

// lower brings each level down to that in another list, and lift brings it up.
func lower(levels, to []level) {
	for ; len(levels) >= 8; levels, to = levels[8:], to[8:] {
		binary.LittleEndian.PutUint64(levels, binary.LittleEndian.Uint64(levels)&binary.LittleEndian.Uint64(to))
	}
	for n := range levels {
		levels[n] &= to[n]
	}
}

func lift(levels, to []level) {
	for ; len(levels) >= 8; levels, to = levels[8:], to[8:] {
		binary.LittleEndian.PutUint64(levels, binary.LittleEndian.Uint64(levels)|binary.LittleEndian.Uint64(to))
	}
	for n := range levels {
		levels[n] |= to[n]
	}
}

// text is a node's terms in order, as varints. Each piece, such as a column's name, stands between two 0s.
type text struct {
	terms string
	ends  [sections - 1]int32
	// document is counted from 1.
	document uint32
	// facets is a hash of them.
	facets uint32
}

// The sections of a text.
const (
	nameSection = iota
	placeSection
	columnSection
	tagSection
	proseSection
	sections
)

var sectionLevels = [sections]level{inName, inPlace, inColumns, inColumns, inProse}

func (t *text) section(which int) string {
	start, end := 0, len(t.terms)
	if which > 0 {
		start = int(t.ends[which-1])
	}
	if which < len(t.ends) {
		end = int(t.ends[which])
	}
	return t.terms[start:end]
}

// holds reports whether a section has some terms one after another.
func holds(section, terms string) bool {
	for from := 0; ; from++ {
		at := strings.Index(section[from:], terms)
		if at < 0 {
			return false
		}
		if from += at; from == 0 || section[from-1] < 0x80 { // and so not the end of a longer varint
			return true
		}
	}
}

// eachPiece gives the pieces of a section, with their positions. The list lasts only for the call.
func eachPiece(section string, terms []term, visit func(position int, terms []term)) {
	position, value, shift := 0, term(0), 0
	terms = terms[:0]
	for i := 1; i < len(section); i++ {
		switch b := section[i]; {
		case b == 0:
			visit(position, terms)
			position, terms = position+1, terms[:0]
		case b < 0x80:
			terms, value, shift = append(terms, value|term(b)<<shift), 0, 0
		default:
			value, shift = value|term(b&0x7f)<<shift, shift+7
		}
	}
}

func newLexicon() lexicon {
	return lexicon{
		terms: map[string]term{}, spellings: []string{""}, inNames: map[term]*postings{}, elsewhere: make([]postings, 1),
		facets: map[string]map[string]*postings{}, documents: []number{retired},
	}
}

// maxWord is the length at which a word is cut, in texts and in searches.
const maxWord = 64

func (l *lexicon) find(word string) term { return l.terms[word[:min(len(word), maxWord)]] }

func (l *lexicon) term(word string) term {
	t := l.find(word)
	if t == 0 {
		word, t = strings.Clone(word[:min(len(word), maxWord)]), term(len(l.spellings))
		l.terms[word], l.spellings, l.elsewhere = t, append(l.spellings, word), append(l.elsewhere, postings{})
	}
	return t
}

// put makes a node findable by what an entry says, in place of its old text. It returns the count of words in its name.
func (l *lexicon) put(n number, old *text, e entry, accounts []account) (nameWords uint8) {
	pieces, facets := searchable(e, accounts)
	next, scratch := text{}, &l.scratch
	scratch.text = scratch.text[:0]
	for section, texts := range pieces {
		scratch.text, scratch.terms[section] = append(scratch.text, 0), scratch.terms[section][:0]
		for i, piece := range texts {
			eachRun(piece, scratch.words, func(words []string) {
				for _, word := range words {
					t := l.term(word)
					scratch.text, scratch.terms[section] = binary.AppendUvarint(scratch.text, uint64(t)), append(scratch.terms[section], t)
					if section == nameSection && i == 0 && nameWords < 255 {
						nameWords++
					}
				}
				for j := 1; j < len(words) && words[j][0] < 0x80; j++ { // so that github finds GitHubEvents
					scratch.terms[section] = append(scratch.terms[section], l.term(words[j-1]+words[j]))
				}
				scratch.words = words[:0]
			})
			scratch.text = append(scratch.text, 0)
		}
		if section < len(next.ends) {
			next.ends[section] = int32(len(scratch.text))
		}
	}
	if next.facets = digestOf(facets); next.facets == old.facets && next.ends == old.ends && string(scratch.text) == old.terms {
		return nameWords
	}
	if old.document != 0 {
		l.documents[old.document] = retired
		l.worn++
	}
	next.terms, next.document = string(scratch.text), uint32(len(l.documents))
	*old, l.documents = next, append(l.documents, n)
	for section, terms := range scratch.terms {
		for _, t := range terms {
			list := &l.elsewhere[t]
			if section == nameSection {
				list = listOf(l.inNames, t)
			}
			list.add(next.document, sectionLevels[section])
		}
	}
	for _, f := range facets {
		if l.facets[f.key] == nil {
			l.facets[f.key] = map[string]*postings{}
		}
		listOf(l.facets[f.key], f.value).add(next.document, inName)
	}
	return nameWords
}

func listOf[K comparable](lists map[K]*postings, key K) *postings {
	list := lists[key]
	if list == nil {
		list = &postings{}
		lists[key] = list
	}
	return list
}

type facet struct{ key, value string }

func digestOf(facets []facet) uint32 {
	var digest uint64
	for _, f := range facets {
		digest = xxh3.HashStringSeed(f.value, xxh3.HashStringSeed(f.key, digest))
	}
	return uint32(digest)
}

// searchable returns the texts that a node is found by, and the values that filters pick it by.
func searchable(e entry, accounts []account) (pieces [sections][]string, facets []facet) {
	_, path, _ := e.ID.place()
	pieces[nameSection] = []string{e.Name, e.Label}
	pieces[tagSection], pieces[proseSection] = slices.Clone(e.Tags), []string{e.Description, e.Body}
	switch {
	case e.ID.isPeople():
		login, _, _ := strings.Cut(cmp.Or(e.Email, e.ID.Key()), "@")
		pieces[placeSection] = append([]string{login}, e.Aliases...)
		for _, key := range slices.Sorted(maps.Keys(e.Properties)) {
			pieces[proseSection] = append(pieces[proseSection], e.Properties[key])
		}
	case e.Platform != "" || len(path) > 0:
		pieces[placeSection] = []string{e.Platform + " " + strings.Join(path, " ") + " " + e.Name}
	}
	for _, column := range e.Columns {
		pieces[columnSection], pieces[tagSection] = append(pieces[columnSection], column.Name), append(pieces[tagSection], column.Tags...)
		if column.Description != "" {
			pieces[proseSection] = append(pieces[proseSection], column.Description)
		}
	}
	add := func(key string, values ...string) {
		for _, value := range values {
			if value != "" {
				facets = append(facets, facet{key, fold(value)})
			}
		}
	}
	add("tag", pieces[tagSection]...)
	add("cluster", e.Clusters...)
	add("platform", e.Platform)
	add("database", e.Platform)
	if len(path) > 0 {
		add("database", path[0])
		add("schema", path[len(path)-1])
	}
	add("is", string(e.Status))
	if e.Left {
		add("is", "left")
	}
	for _, a := range accounts {
		tool, _, _ := strings.Cut(a.origin, ":")
		add("origin", a.origin, tool)
	}
	return pieces, facets
}
