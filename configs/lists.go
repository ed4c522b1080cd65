package configs

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"
)

// items reads a list. Anything else is a list of one.
func (v value) items() []value {
	if v.isEmpty() {
		if v.given() {
			v.intact(v.written())
		}
		return nil
	}
	if !v.is(yaml.SequenceNode) {
		return []value{v}
	}
	items := make([]value, len(v.node.Content))
	for i, node := range v.node.Content {
		items[i] = v.child(v.key, node, node)
	}
	if v.node.Style&yaml.FlowStyle == 0 {
		return items
	}
	// An item that opens a parenthesis which a later one closes was cut at a comma.
	var whole []value
	for i := 0; i < len(items); i++ {
		first, depth := i, unclosed(items[i].node)
		for ; depth > 0 && i+1 < len(items); i++ {
			depth += unclosed(items[i+1].node)
		}
		if i > first && depth <= 0 {
			items[first].cutAtComma()
		} else {
			whole = append(whole, items[first:i+1]...)
		}
	}
	return whole
}

func isPlain(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Style == 0 }

func unclosed(node *yaml.Node) int {
	if !isPlain(node) {
		return 0
	}
	return strings.Count(node.Value, "(") - strings.Count(node.Value, ")")
}

func (v value) cutAtComma() {
	t, rest := v.written()
	offset := len(t.Value)
	t.Value += string(rest[:min(len(rest), excerptReach+1)])
	v.fault(t, offset, fmt.Sprintf("YAML ends `%s` at this comma", v.key), "put the value in quotes, or a list in [ ]")
}

// texts reads a list of values that must differ, ignoring case.
func (v value) texts() []Text {
	var texts []Text
	seen := firstPlaces{}
	for _, item := range v.items() {
		if t := item.text(); t.IsSet() && seen.add(v.scope, t, "%q is listed twice") {
			texts = append(texts, t)
		}
	}
	return texts
}

// firstPlaces remembers where each name was first written.
type firstPlaces map[string]Place

// add reports whether the name is new. If not, the fault is the format with the name in it.
func (seen firstPlaces) add(s *scope, name Text, format string) bool {
	first, taken := seen[fold(name.Value)]
	if taken {
		s.repeated(name.At, first, fmt.Sprintf(format, name.Value))
	} else {
		seen[fold(name.Value)] = name.At
	}
	return !taken
}

func (s *scope) repeated(at, first Place, message string) {
	hint := "remove or rename one (case is ignored)"
	if first.Line > 0 {
		hint = fmt.Sprintf("the first is at %s; %s", first, hint)
	}
	s.faultAt(at, message, hint)
}

// words reads a list that cannot be empty where it is given.
func (v value) words() []string {
	if !v.given() {
		return nil
	}
	return Values(v.filledList())
}

// filledList is texts for a list that cannot be empty.
func (v value) filledList() []Text {
	if len(v.items()) == 0 {
		v.refuse(fmt.Sprintf("`%s` is empty", v.key), "list at least one")
	}
	return v.texts()
}
