package configs

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// scope is the definition being read, which takes the blame for faults.
type scope struct {
	*loader
	file       *yamlFile
	owner      string
	definition *Definition
}

func (s *scope) fault(t Text, offset int, message, hint string) {
	s.definition.Broken = true
	// A value that several definitions share through an alias is still one fault.
	if key := (faultKey{t.At, offset, message}); !s.reported[key] {
		s.reported[key] = true
		t.Owner = s.owner
		s.problems = append(s.problems, t.Problem(offset, message, hint))
	}
}

func (s *scope) faultAt(at Place, message, hint string) { s.fault(Text{At: at}, -1, message, hint) }

// value is what stands under a key. Reading one that is absent gives a zero result and no problem;
// reading a faulty one reports it, and gives a zero result too.
type value struct {
	*scope
	key     string
	keyNode *yaml.Node // for an item of a list, the item
	node    *yaml.Node // nil where the key is absent
}

func (v value) child(key string, keyNode, node *yaml.Node) value {
	return value{v.scope, key, keyNode, resolved(node)}
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func (v value) given() bool            { return v.node != nil }
func (v value) is(kind yaml.Kind) bool { return v.given() && v.node.Kind == kind }
func (v value) keyPlace() Place        { return v.file.place(v.keyNode) }

// isNull reports whether the key stands alone, or before YAML's `null` or `~`.
func (v value) isNull() bool { return v.is(yaml.ScalarNode) && v.node.Tag == "!!null" }

// refuse reports a fault of the key as a whole.
func (v value) refuse(message, hint string) { v.faultAt(v.keyPlace(), message, hint) }

func (v value) wrongShape(want, hint string) {
	found := map[yaml.Kind]string{yaml.ScalarNode: "a single value", yaml.SequenceNode: "a list", yaml.MappingNode: "a map"}
	v.refuse(fmt.Sprintf("`%s` takes %s, not %s", v.key, want, found[v.node.Kind]), hint)
}

// written returns a scalar as the parser read it, and what follows it where it lies on one line.
func (v value) written() (t Text, rest []rune) {
	t = Text{Value: v.node.Value, At: v.file.place(v.node), Owner: v.owner, Key: v.key, secret: v.key == "engine"}
	switch {
	case v.node.Style&yaml.SingleQuotedStyle != 0:
		t.quote = `'`
	case v.node.Style&yaml.DoubleQuotedStyle != 0:
		t.quote = `"`
	}
	rest, found := cutRunes(v.file.from(t.At), opened(t.quote, t.Value)+t.quote)
	t.rewritten = !found
	if t.quote == "" {
		t = t.with(strings.TrimSpace(t.Value))
	}
	t.secret = t.secret && t.IsSet()
	return t, rest
}

// keyText returns the key itself as a value.
func (v value) keyText() Text {
	t, _ := v.child("", v.keyNode, v.keyNode).written()
	return t
}

// These comments are more likely the end of a value: `Order #`, `Top #1`, `owner: #growth`, `$ #,##0`.
var (
	swallowedEnd    = regexp.MustCompile(`^ #(\d|$)`)
	swallowedValue  = regexp.MustCompile(`^ +#\S`)
	swallowedFormat = regexp.MustCompile(`^ +#([#,.0?;%]| [#?]|\s*$)`)
)

// intact reports whether YAML read all of a scalar, and none of it as a tag or a comment.
func (v value) intact(t Text, rest []rune) bool {
	if tag := v.node.Tag; tag == "!" || v.node.Style&yaml.TaggedStyle != 0 && tag != "!!str" {
		v.faultAt(t.At, fmt.Sprintf("YAML reads the ! that starts `%s` as a tag", v.key), "put the value in quotes; to negate a condition, write `not`")
		return false
	}
	if _, commented := cutRunes(skipSpaces(rest), "#"); !commented || t.quote != "" {
		return true
	}
	comment := string(rest)
	splits := func(mark string) bool {
		return strings.Count(t.Value, mark)%2 == 1 && strings.Count(comment, mark)%2 == 1
	}
	// In prose a single quotation mark is an apostrophe.
	insideQuotes := splits(`"`) || splits("'") && !slices.Contains([]string{"description", "label", "title"}, v.key)
	if !insideQuotes && !swallowedEnd.MatchString(comment) && (t.IsSet() || !swallowedValue.MatchString(comment)) &&
		(v.key != "format" || !swallowedFormat.MatchString(comment)) {
		return true
	}
	if !t.IsSet() {
		t.At.Column += len(rest) - len(skipSpaces(rest))
		comment = strings.TrimSpace(comment)
	}
	t.Value += comment
	v.fault(t, len(t.Value)-len(strings.TrimLeft(comment, " \t")), fmt.Sprintf("YAML reads the # in `%s` as the start of a comment", v.key), "put the value in quotes")
	return false
}

// isEmpty reports whether a key that takes a list or a map was left with nothing.
func (v value) isEmpty() bool { return !v.given() || v.isNull() }

// scalar reads a single value, which may be blank.
func (v value) scalar() (Text, bool) {
	if !v.given() {
		return Text{}, false
	}
	if !v.is(yaml.ScalarNode) {
		v.wrongShape("a single value", "if its brackets or colons are part of the value, put it in quotes")
		return Text{}, false
	}
	t, rest := v.written()
	if !v.intact(t, rest) {
		return Text{}, false
	}
	return v.expand(t)
}

// prose reads free text, which may be left empty.
func (v value) prose() string {
	if t, ok := v.scalar(); ok && !v.isNull() {
		return t.Value
	}
	return ""
}

// literal reads a value that must not be blank. The word null is text like any other.
func (v value) literal() Text {
	t, ok := v.scalar()
	switch {
	case !ok:
	case strings.TrimSpace(t.Value) == "" && strings.Contains(v.node.Value, "${"):
		v.refuse(fmt.Sprintf("`%s` is empty once the environment is read", v.key), "give the variable a value")
	case strings.TrimSpace(t.Value) == "":
		v.noValue()
	case t.quote == "" && (strings.HasPrefix(t.Value, "“") || strings.HasPrefix(t.Value, "‘")):
		v.fault(t, 0, "curly quotation marks do not quote a value", `retype them as " or '`)
	default:
		return t
	}
	return Text{}
}

// text reads a value that must not be blank or null.
func (v value) text() Text {
	t := v.literal()
	if t.IsSet() && v.isNull() {
		v.noValue()
		return Text{}
	}
	return t
}

func (v value) noValue() {
	v.refuse(fmt.Sprintf("`%s` has no value", v.key), "give it one, or remove it")
}

// keyword reads one of the known words, in any case, and returns it in lower case.
func (v value) keyword(noun string, known ...string) Text {
	t := v.text()
	if word := fold(t.Value); !t.IsSet() || slices.Contains(known, word) {
		return t.with(word)
	}
	v.unknownWord(t, noun, known)
	return Text{}
}

func (s *scope) unknownWord(t Text, noun string, known []string) {
	_, hint := suggestWord(t.Value, "choices", known)
	s.fault(t, 0, fmt.Sprintf("unknown %s %q", noun, shorten(t.Value)), listHint(t.Value, hint))
}

// listHint replaces a hint where the name is several, typed without a list's brackets.
func listHint(name, hint string) string {
	if strings.Contains(name, ",") {
		return "where a list is allowed, write it in brackets: [" + shorten(name) + "]"
	}
	return hint
}

// fold returns the form in which names and keywords are compared.
func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
