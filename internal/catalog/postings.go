package catalog

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// postings is a list of documents, as varints of the step to each and its level.
type postings struct {
	steps []byte
	last  uint32
}

func (p *postings) add(document uint32, at level) {
	if document != p.last { // sections are added from the best down
		p.steps, p.last = binary.AppendUvarint(p.steps, uint64(document-p.last)<<2|uint64(bits.Len8(at)-bits.Len8(inProse))), document
	}
}

var postedLevels = [4]level{inProse, inColumns, inPlace, inName}

// each gives the documents that are not retired.
func (l *lexicon) each(p *postings, visit func(document uint32, n number, at level)) {
	for document, steps := uint32(0), p.steps; len(steps) > 0; {
		step, size := binary.Uvarint(steps)
		if document, steps = document+uint32(step>>2), steps[size:]; l.documents[document] != retired {
			visit(document, l.documents[document], postedLevels[step&3])
		}
	}
}

// raise lifts the level of each node in a list to that at which it has the term, but no higher than most. It is
// the hottest loop of a search, and so does without each.
func (l *lexicon) raise(levels []level, p *postings, most level) {
	if p == nil {
		return
	}
	document, step, shift := uint32(0), uint32(0), 0
	for _, b := range p.steps {
		if step |= uint32(b&0x7f) << (shift & 31); b >= 0x80 {
			shift += 7
			continue
		}
		document += step >> 2
		if n := l.documents[document]; n != retired {
			levels[n] |= postedLevels[step&3] & most
		}
		step, shift = 0, 0
	}
}

func (l *lexicon) compact(p *postings) {
	kept := postings{steps: l.scratch.text[:0]}
	l.each(p, func(document uint32, _ number, at level) { kept.add(document, at) })
	l.scratch.text, *p = kept.steps, postings{slices.Clone(kept.steps), kept.last}
}

// levelIn returns the level at which a text has a term.
func (l *lexicon) levelIn(text *text, t term) (found level) {
	for _, p := range []*postings{l.inNames[t], &l.elsewhere[t]} {
		if p != nil {
			l.each(p, func(document uint32, _ number, at level) {
				if document == text.document {
					found = max(found, at)
				}
			})
		}
	}
	return found
}
