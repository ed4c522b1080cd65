package catalog

import (
	"regexp"
	"slices"
	"strings"
)

// Limits on a search.
const (
	maxQuery      = 2500
	maxQueryWords = 40
)

// parsed is a search's text, taken apart.
type parsed struct {
	// whole is the text as typed, and name the same without its filters and quotes.
	whole, name string
	words       []word
	// phrases are the literal ones that have several words.
	phrases [][]string
	filters []facet
	kinds   []Kind
	// typed holds the text's items, for writing it again with a correction.
	typed []string
}

// word is a run of letters and digits, which a node must have.
type word struct {
	// parts has several for OrderItems. Then it matches all of them, or their join.
	parts []string
	// pattern is set instead for a wildcard: the pieces between its stars.
	pattern []string
	// others replace it where it may be a typo.
	others    []term
	isLiteral bool
	// isOpen is set for the start of a word, as in book*, and isOptional for a stop word.
	isOpen, isOptional bool
	item               int // in typed
}

func (w word) joined() string { return strings.Join(w.parts, "") }

var (
	filterKeys      = []string{"kind", "owner", "tag", "column", "database", "platform", "schema", "cluster", "origin", "is"}
	filterNicknames = map[string]string{"type": "kind", "tags": "tag", "db": "database", "status": "is"}
	// An item runs to the next space outside quotes.
	items  = regexp.MustCompile(`(?:"[^"]*"?|[^"\s\p{Z}])+`)
	quotes = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`)
)

func parse(text string) (*parsed, error) {
	if len(text) > maxQuery {
		return nil, refuse(ErrInvalid, "a search has at most %d bytes", maxQuery)
	}
	p := &parsed{whole: strings.TrimSpace(strings.ToValidUTF8(text, " "))}
	p.typed = items.FindAllString(quotes.Replace(p.whole), -1)
	var named []string
	for i := 0; i < len(p.typed); i++ {
		key, value, hasColon := strings.Cut(p.typed[i], ":")
		if key = strings.ToLower(key); filterNicknames[key] != "" {
			key = filterNicknames[key]
		}
		if !hasColon || !slices.Contains(filterKeys, key) {
			named = append(named, strings.ReplaceAll(p.typed[i], `"`, ""))
			p.addWords(i)
			continue
		}
		if value == "" && i+1 < len(p.typed) { // as in `owner: ana`
			i++
			value = p.typed[i]
		}
		if err := p.addFilter(key, strings.TrimSpace(strings.ReplaceAll(value, `"`, ""))); err != nil {
			return nil, err
		}
	}
	if p.name = strings.Join(named, " "); len(p.words)+len(p.filters) > maxQueryWords {
		return nil, refuse(ErrInvalid, "a search has at most %d words", maxQueryWords)
	}
	if !slices.ContainsFunc(p.words, func(w word) bool { return !w.isOptional }) {
		for i := range p.words {
			p.words[i].isOptional = false
		}
	}
	return p, nil
}

func (p *parsed) addFilter(key, value string) error {
	if value == "" {
		return nil
	}
	if key != "kind" {
		p.filters = append(p.filters, facet{key, value})
		return nil
	}
	for name := range strings.SplitSeq(strings.ReplaceAll(fold(value), "people", "person"), ",") {
		kind := Kind(strings.TrimSuffix(name, "s"))
		if !slices.Contains(Kinds, kind) {
			return refuse(ErrInvalid, "unknown kind %.80q; the kinds are %s", name, kindNames())
		}
		p.kinds = append(p.kinds, kind)
	}
	return nil
}

func (p *parsed) addWords(item int) {
	for i, text := range strings.Split(p.typed[item], `"`) {
		if isLiteral := i%2 == 1; isLiteral {
			eachRun(text, nil, func(parts []string) {
				p.words = append(p.words, word{parts: slices.Clone(parts), isLiteral: true, item: item})
			})
			if words := wordsOf(text); len(strings.FieldsFunc(text, func(r rune) bool { return !isLetter(r) })) > 1 || len(words) > 2 {
				p.phrases = append(p.phrases, words)
			}
			continue
		}
		for _, run := range strings.FieldsFunc(plain(text), func(r rune) bool { return r != '*' && !isLetter(r) }) {
			w := word{item: item}
			switch stars := strings.Count(run, "*"); {
			case stars == len(run):
				continue
			case stars == 0:
				w.parts = wordsOf(run)
				w.isOptional = slices.Contains(stopWords, w.joined())
			case stars == 1 && strings.HasSuffix(run, "*"):
				w.parts, w.isOpen = wordsOf(run), true
			default:
				w.pattern = strings.Split(strings.ToLower(run), "*")
			}
			p.words = append(p.words, w)
		}
	}
}

// matchesAll reports whether the text is only filters and stars.
func (p *parsed) matchesAll() bool { return strings.Trim(p.name, "* ") == "" }
