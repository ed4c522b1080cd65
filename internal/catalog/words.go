package catalog

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zeebo/xxh3"
	"golang.org/x/text/unicode/norm"
)

// plain returns a text without accents, and with one form of each letter.
func plain(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return text
	}
	isAccent := func(r rune) bool { return r >= 0x300 && r <= 0x36f }
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if isAccent(r) {
			return -1
		}
		return r
	}, strings.ReplaceAll(norm.NFKD.String(text), "ß", "ss")))
}

func isLetter(r rune) bool {
	if r < utf8.RuneSelf {
		return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

// eachRun cuts a text at all that is no letter or digit. It gives each run as its words, in lower case: several
// for OrderItems, HTTPServer or orders2024. The list lasts only for the call.
func eachRun(text string, words []string, visit func(words []string)) {
	for run := range strings.FieldsFuncSeq(plain(text), func(r rune) bool { return !isLetter(r) }) {
		words = words[:0]
		start, previous := 0, rune(0)
		for at, r := range run {
			if at > 0 && (r < 'a' || r > 'z') && startsWord(previous, r, run[at+utf8.RuneLen(r):], at-start) {
				words, start = append(words, strings.ToLower(run[start:at])), at
			}
			previous = r
		}
		visit(append(words, strings.ToLower(run[start:])))
	}
}

func startsWord(previous, r rune, rest string, length int) bool {
	next, size := utf8.DecodeRuneInString(rest)
	isUnspaced := func(r rune) bool { return r > 0x2e7f && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) }
	switch {
	case isUnspaced(r) || isUnspaced(previous):
		return true
	case unicode.IsDigit(r):
		return !unicode.IsDigit(previous) && length >= 3 // p90 and q1 are words
	case !unicode.IsUpper(r):
		return false
	}
	isPlural := next == 's' && len(rest) == size // as in KPIs
	return unicode.IsLower(previous) || unicode.IsLower(next) && !isPlural
}

func wordsOf(text string) (all []string) {
	eachRun(text, nil, func(words []string) { all = append(all, words...) })
	return all
}

// squeezed returns a name's letters and digits, so that order_items, OrderItems and "order items" are alike.
func squeezed(name string) string {
	letters := strings.Map(func(r rune) rune {
		if isLetter(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, plain(name))
	if letters == "" {
		return strings.TrimSpace(name)
	}
	return letters
}

// nameKey is 0 only for no name.
func nameKey(name string) uint32 {
	if name == "" {
		return 0
	}
	return uint32(xxh3.HashString(squeezed(name))) | 1
}

// forms returns a word, and what may be its English plural or singular.
func forms(word string) []string {
	all := []string{word}
	if len(word) < 2 {
		return all
	}
	hisses := func(stem string) bool {
		return strings.ContainsAny(stem[len(stem)-1:], "sxz") || strings.HasSuffix(stem, "ch") || strings.HasSuffix(stem, "sh")
	}
	if hisses(word) {
		all = append(all, word+"es")
	} else {
		all = append(all, word+"s")
	}
	for _, endings := range [][2]string{{"y", "ies"}, {"ies", "y"}, {"es", ""}, {"s", ""}} {
		stem, ok := strings.CutSuffix(word, endings[0])
		if ok && len(stem) >= 2 && !strings.HasSuffix(word, "ss") && (endings[0] != "es" || hisses(stem)) {
			all = append(all, stem+endings[1])
		}
	}
	return all
}

// stopWords need not match in a search, though they are kept in names and rank those that have them higher.
var stopWords = strings.Fields("a an and are at by do for from how in is many of on or our per the to we what where which who with")

// fits reports whether a text matches a pattern, given as the pieces between its stars.
func fits(pieces []string, text string) bool {
	last := len(pieces) - 1
	if last == 0 {
		return text == pieces[0]
	}
	text, ok := strings.CutPrefix(text, pieces[0])
	for _, piece := range pieces[1:last] {
		if ok {
			_, text, ok = strings.Cut(text, piece)
		}
	}
	return ok && strings.HasSuffix(text, pieces[last])
}
