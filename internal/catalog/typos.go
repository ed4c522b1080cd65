package catalog

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxTypos is the most words of one search that are put right.
const maxTypos = 3

// correction returns the text with a typo put right in each word that no node has, or else in the rarest word. It
// takes the spelling of the best node that this finds. With none, it returns "".
func (q *search) correction() string {
	var suspects []int
	for i, w := range q.words {
		if !w.isLiteral && !w.isOptional && w.pattern == nil && utf8.RuneCountInString(w.joined()) >= shortPattern {
			suspects = append(suspects, i)
		}
	}
	found := make([]int, len(q.words))
	for _, i := range suspects {
		q.lexicon.levels(q.spare, q.lexicon.matcher(q.words[i]))
		lower(q.spare, q.shown)
		found[i] = len(q.spare) - bytes.Count(q.spare, []level{nowhere})
	}
	slices.SortStableFunc(suspects, func(a, b int) int { return found[a] - found[b] })
	if known := slices.IndexFunc(suspects, func(i int) bool { return found[i] > 0 }); known >= 0 {
		suspects = suspects[:max(known, 1)]
	}
	if len(suspects) == 0 || len(suspects) > maxTypos {
		return ""
	}
	lexicon, loose := &q.lexicon, *q.parsed
	loose.words = slices.Clone(loose.words)
	for _, i := range suspects {
		typed := loose.words[i].joined()
		others := lexicon.where(func(spelling string) bool { return isOneTypo(typed, spelling) })
		if loose.words[i].others, loose.words[i].isOpen = others, false; others == nil {
			return ""
		}
	}
	wider := q.newSearch(&loose)
	defer wider.free()
	hits, _ := wider.run("", Page{Limit: 1})
	if len(hits) == 0 {
		return ""
	}
	spellings, text := map[int]string{}, &q.slots[hits[0].node].text
	for _, i := range suspects {
		best := nowhere
		for _, t := range loose.words[i].others {
			if at := lexicon.levelIn(text, t); at > best {
				best, spellings[i] = at, lexicon.spellings[t]
			}
		}
	}
	return q.corrected(spellings)
}

// corrected returns the text with some of its words changed.
func (p *parsed) corrected(spellings map[int]string) string {
	typed := slices.Clone(p.typed)
	for i, w := range p.words {
		spelling, ok := spellings[i]
		if !ok {
			continue
		}
		text, at := plain(typed[w.item]), 0
		for _, run := range strings.FieldsFunc(text, func(r rune) bool { return !isLetter(r) }) {
			if at += strings.Index(text[at:], run); strings.ToLower(run) == w.joined() {
				typed[w.item] = text[:at] + spelling + text[at+len(run):]
				break
			}
			at += len(run)
		}
	}
	return strings.Join(typed, " ")
}

// isOneTypo reports whether a letter added, dropped or changed, or two swapped, makes one word of the other.
func isOneTypo(a, b string) bool {
	if len(a) > len(b)+utf8.UTFMax || len(b) > len(a)+utf8.UTFMax {
		return false
	}
	for a != b {
		x, i := utf8.DecodeRuneInString(a)
		y, j := utf8.DecodeRuneInString(b)
		if x == y && i > 0 && j > 0 {
			a, b = a[i:], b[j:]
			continue
		}
		isSwap := i > 0 && j > 0 && strings.HasPrefix(a[i:], b[:j]) && strings.HasPrefix(b[j:], a[:i]) && a[i+j:] == b[i+j:]
		return a[i:] == b[j:] || a[i:] == b || a == b[j:] || isSwap
	}
	return false
}
