package configs

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// Place is a position in a YAML file, or the name of a flag with no line.
type Place struct {
	File         string // relative to the project's folder
	Line, Column int    // from 1; a column counts characters
}

// String returns file:line:column.
func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Text is a value as written, with its place, so that a fault found later can point at it.
type Text struct {
	Value string
	At    Place
	Owner string // the definition that holds it: `metric "gbv"`
	Key   string // the key that holds it: "formula"

	quote     string // the quotation mark that At points to, if any
	rewritten bool   // the file spells Value another way, so an offset in it says nothing of a column
	secret    bool   // Value may hold a password
}

// IsSet reports whether the key was given.
func (t Text) IsSet() bool { return t.Value != "" }

// Values returns what some texts say.
func Values(texts []Text) (values []string) {
	for _, t := range texts {
		values = append(values, t.Value)
	}
	return values
}

// Problem reports a fault at a byte offset in the value. The hint says how to fix it.
// A negative offset leaves the value out of the message.
func (t Text) Problem(offset int, message, hint string) *Problem {
	if t.secret {
		hide := strings.NewReplacer(t.Value, "(hidden)")
		offset, message, hint = -1, hide.Replace(message), hide.Replace(hint)
	}
	safe := withoutSecrets(t.Value)
	if safe != t.Value { // a line that does not parse, or a URL under another key
		message, hint = strings.ReplaceAll(message, t.Value, safe), strings.ReplaceAll(hint, t.Value, safe)
	}
	p := &Problem{At: t.At, Message: joinParts(t.Owner, message), Hint: hint}
	if offset < 0 {
		return p
	}
	offset = min(offset, len(t.Value))
	for offset > 0 && offset < len(t.Value) && !utf8.RuneStart(t.Value[offset]) {
		offset--
	}
	if t.At.Line > 0 && !t.rewritten {
		p.At.Column += utf8.RuneCountInString(opened(t.quote, t.Value[:offset]))
	}
	if safe == t.Value {
		p.snippet, p.caret = excerpt(t.Key, t.Value, offset)
	}
	return p
}

// with returns the text with a value that the file does not spell out.
func (t Text) with(value string) Text {
	t.rewritten = t.rewritten || value != t.Value
	t.Value = value
	return t
}

var doubleQuoteEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// opened returns text as YAML spells it inside the given quotation mark, without the closing one.
func opened(quote, text string) string {
	switch quote {
	case `'`:
		return quote + strings.ReplaceAll(text, `'`, `''`)
	case `"`:
		return quote + doubleQuoteEscapes.Replace(text)
	}
	return text
}

// excerptReach is how many characters a snippet shows on each side of a fault.
const excerptReach = 60

// excerpt returns the line of value that holds the offset, and the display column of the offset in it.
func excerpt(key, value string, offset int) (line string, caret int) {
	before := value[strings.LastIndexByte(value[:offset], '\n')+1 : offset]
	after, _, _ := strings.Cut(value[offset:], "\n")
	if runes := []rune(before); len(runes) > excerptReach {
		before = "…" + string(runes[len(runes)-excerptReach:])
	}
	if key != "" {
		before = key + ": " + before
	}
	before = printable(before)
	return before + printable(shorten(after)), uniseg.StringWidth(before)
}

func shorten(text string) string {
	text, count := withoutSecrets(text), 0
	for i := range text {
		if count++; count > excerptReach {
			return text[:i] + "…"
		}
	}
	return text
}

// isControl reports whether a terminal would act on r, and not just draw it.
func isControl(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if isControl(r) {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func joinParts(first, second string) string {
	if first == "" {
		return second
	}
	return first + ": " + second
}

// Problem is a fault in a definition.
type Problem struct {
	At      Place
	Message string // starts with the definition that holds the fault
	Hint    string

	snippet string
	caret   int
}

func (p *Problem) Error() string {
	const indent = "\n    "
	text := printable(joinParts(p.At.String(), p.Message))
	switch {
	case p.snippet != "":
		return text + indent + p.snippet + indent + strings.Repeat(" ", p.caret) + strings.TrimSpace("^ "+printable(p.Hint))
	case p.Hint != "":
		return text + indent + printable(p.Hint)
	}
	return text
}

// Problems is every fault that was found. It prints in the order of the files' lines, each fault once.
type Problems []*Problem

// Err returns the problems in order as an error, or nil where there are none.
func (ps Problems) Err() error {
	if len(ps) == 0 {
		return nil
	}
	return ps.sorted()
}

func (ps Problems) sorted() Problems {
	sorted := slices.SortedStableFunc(slices.Values(ps), func(a, b *Problem) int {
		return cmp.Or(cmp.Compare(a.At.File, b.At.File), cmp.Compare(a.At.Line, b.At.Line), cmp.Compare(a.At.Column, b.At.Column))
	})
	seen := map[Problem]bool{}
	return slices.DeleteFunc(sorted, func(p *Problem) bool {
		repeated := seen[*p]
		seen[*p] = true
		return repeated
	})
}

func (ps Problems) Error() string {
	var texts []string
	for _, p := range ps.sorted() {
		texts = append(texts, p.Error())
	}
	return strings.Join(texts, "\n")
}

// Unwrap returns each problem, in the order printed.
func (ps Problems) Unwrap() []error {
	var errs []error
	for _, p := range ps.sorted() {
		errs = append(errs, p)
	}
	return errs
}
