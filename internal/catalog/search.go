package catalog

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"unicode/utf8"
)

// hit is a node that matches, or with a position from 0 one of its columns.
type hit struct {
	node   number
	column int32
	class  class
}

const noColumn = -1

// search is one pass over the index.
type search struct {
	*sight
	*parsed
	matchers []matcher // of the words that a node must have
	// worst and best are each node's levels over those words, and stop its worst over the others.
	worst, best, stop []level
	// passes is nowhere for a node that is hidden, or that a filter drops.
	passes []level
	// spare is for whoever needs a list for a while.
	spare  []level
	memory *[]level
}

var levelLists = sync.Pool{New: func() any { return new([]level) }}

func (q *search) free() { levelLists.Put(q.memory) }

func (s *sight) newSearch(p *parsed) *search {
	size, memory := len(s.slots), levelLists.Get().(*[]level)
	all := slices.Grow((*memory)[:0], 5*size)[:5*size]
	*memory = all
	q := &search{sight: s, parsed: p, worst: all[:size], stop: all[size : 2*size], passes: all[2*size : 3*size], best: all[3*size : 4*size], spare: all[4*size:], memory: memory}
	copy(q.passes, s.shown)
	for _, f := range p.filters {
		s.filter(q.spare, f)
		lower(q.passes, q.spare)
	}
	copy(q.worst, q.passes)
	copy(q.stop, q.passes)
	clear(q.best)
	for _, w := range p.words {
		m := s.lexicon.matcher(w)
		if s.lexicon.levels(q.spare, m); w.isOptional {
			lower(q.stop, q.spare)
			continue
		}
		q.matchers = append(q.matchers, m)
		lower(q.worst, q.spare)
		lift(q.best, q.spare)
	}
	if len(p.words) == 0 && !p.matchesAll() {
		clear(q.worst)
	}
	for _, words := range p.phrases {
		phrase := s.lexicon.phrase(words)
		for n, at := range q.worst {
			if at != nowhere {
				q.worst[n] = min(at, s.slots[n].text.levelOf(phrase))
			}
		}
	}
	return q
}

func (q *search) compareHits(a, b hit) int {
	switch {
	case a.class != b.class:
		return cmp.Compare(a.class, b.class)
	case a.node != b.node:
		return q.compare(a.node, b.node)
	}
	return cmp.Compare(a.column, b.column)
}

// nodes returns a page of the nodes of one kind or of any, and counts all.
func (q *search) nodes(tab Kind, page Page) (hits []hit, counts map[Kind]int) {
	j, top, perKind := q.newJudge(), newShortlist(page, q.compareHits), make([]int, len(Kinds))
	for i, at := range q.worst {
		n := number(i)
		if at|j.sameness[n] == nowhere || q.kinds != nil && !q.seesAs(n, q.kinds) {
			continue
		}
		class := j.hope(n)
		kind, h := q.marks[n].kind, hit{n, noColumn, class}
		if perKind[kind]++; tab != "" && Kinds[kind] != tab || !top.admits(h) {
			continue
		}
		if h.class = j.confirm(n, class); top.admits(h) {
			top.add(h)
		}
	}
	counts = map[Kind]int{}
	for kind, count := range perKind {
		if count > 0 {
			counts[Kinds[kind]] = count
		}
	}
	return top.page(), counts
}

// columns returns a page of the columns whose names have all the words, and counts them.
func (q *search) columns(page Page) (hits []hit, count int) {
	top, words, terms := newShortlist(page, q.compareHits), len(wordsOf(q.name)), make([]term, 0, 16)
	for i, at := range q.worst {
		if at < inColumns {
			continue
		}
		n := number(i)
		hasChance := top.admits(hit{n, 0, sameWords})
		eachPiece(q.slots[n].text.section(columnSection), terms, func(position int, terms []term) {
			if countIn(q.matchers, terms) < len(q.matchers) {
				return
			}
			h := hit{n, int32(position), allInName}
			if len(terms) == words {
				h.class = sameWords
			}
			if count++; hasChance && top.admits(h) {
				top.add(h)
			}
		})
	}
	return top.page(), count
}

// run returns a page of hits, and the counts of all by kind. Columns are found by themselves only when asked for.
func (q *search) run(tab Kind, page Page) ([]hit, map[Kind]int) {
	hits, counts := q.nodes(tab, page)
	if tab != ColumnKind && !slices.Contains(q.kinds, ColumnKind) {
		return hits, counts
	}
	columns, count := q.columns(page)
	if count > 0 {
		counts[ColumnKind] = count
	}
	if tab == ColumnKind || tab == "" && len(hits) == 0 && len(counts) == 1 {
		hits = columns
	}
	return hits, counts
}

// Search finds nodes.
func (g *Graph) Search(ctx context.Context, query Query) (*Found, error) {
	if query.Kind != "" && !slices.Contains(Kinds, query.Kind) {
		return nil, refuse(ErrInvalid, "unknown kind %.80q; the kinds are %s", query.Kind, kindNames())
	}
	p, err := parse(query.Text)
	if err != nil {
		return nil, err
	}
	return g.search(ctx, p, query)
}

// Suggest finds nodes for a text whose last word is still being typed.
func (g *Graph) Suggest(ctx context.Context, text string, limit int) ([]Result, error) {
	p, err := parse(text)
	if err != nil || p.whole == "" { // half a filter is no fault
		return []Result{}, nil //nolint:nilerr // as said
	}
	if last, _ := utf8.DecodeLastRuneInString(text); len(p.words) > 0 && isLetter(last) {
		if w := &p.words[len(p.words)-1]; w.item == len(p.typed)-1 && !w.isLiteral {
			w.isOpen, w.isOptional = true, false
		}
	}
	found, err := g.search(ctx, p, Query{Page: Page{Limit: limit}})
	if err != nil {
		return nil, err
	}
	return found.Results, nil
}

func (g *Graph) search(ctx context.Context, p *parsed, query Query) (*Found, error) {
	found, s := &Found{Results: []Result{}}, g.look()
	q := s.newSearch(p)
	hits, counts := q.run(query.Kind, query.Page)
	if len(counts) == 0 {
		if text := q.correction(); text != "" {
			if p, err := parse(text); err == nil {
				q.free()
				q = s.newSearch(p)
				if hits, counts = q.run(query.Kind, query.Page); len(counts) > 0 {
					found.Corrected = text
				}
			}
		}
	}
	found.Counts = counts
	for kind, count := range counts {
		if kind == query.Kind || query.Kind == "" && (kind != ColumnKind || len(counts) == 1) {
			found.Total += count
		}
	}
	ids, columns, wanted := make([]ID, len(hits)), make([][]int, len(hits)), withoutColumns
	for i, h := range hits {
		ids[i] = s.slots[h.node].id
		if h.class == wholeColumn || h.class == allInColumns {
			columns[i] = q.matchingColumns(h.node)
		}
		if h.column != noColumn || len(columns[i]) > 0 {
			wanted = withColumns
		}
	}
	q.free()
	s.done()

	records, err := g.records(ctx, ids, wanted)
	if err != nil {
		return nil, err
	}
	s = g.look()
	defer s.done()
	for i, h := range hits {
		r := records[ids[i]]
		e := r.shown()
		if !s.sees(h.node) || int(h.column) >= len(e.Columns) { // it has just changed
			continue
		}
		result := Result{Summary: s.summary(r, e), Match: matchNames[h.class]}
		if h.column != noColumn {
			result.Summary = columnSummary(result.Summary, columnID(r.id, columnKeys(e.Columns)[h.column]), e.Columns[h.column])
		}
		for _, position := range columns[i] {
			if position < len(e.Columns) {
				result.Columns = append(result.Columns, e.Columns[position].Name)
			}
		}
		found.Results = append(found.Results, result)
	}
	return found, nil
}

// matchingColumns returns the positions of the first few columns that have the most words.
func (q *search) matchingColumns(n number) (positions []int) {
	most := 1
	eachPiece(q.slots[n].text.section(columnSection), nil, func(position int, terms []term) {
		count := countIn(q.matchers, terms)
		if count > most {
			most, positions = count, nil
		}
		if count == most && len(positions) < 5 {
			positions = append(positions, position)
		}
	})
	return positions
}

// Tags lists the commonest tags, in lower case.
func (g *Graph) Tags(limit int) []TagCount {
	s := g.look()
	defer s.done()
	var counts []TagCount
	for tag, list := range s.lexicon.facets["tag"] {
		count := TagCount{Tag: tag}
		s.lexicon.each(list, func(_ uint32, n number, _ level) {
			if s.sees(n) {
				count.Nodes++
			}
		})
		if count.Nodes > 0 {
			counts = append(counts, count)
		}
	}
	top, _ := best(slices.Values(counts), Page{Limit: limit}, func(a, b TagCount) int { return cmp.Or(b.Nodes-a.Nodes, cmp.Compare(a.Tag, b.Tag)) })
	return append([]TagCount{}, top...)
}
