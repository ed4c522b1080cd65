package ingest

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// header is a post's front matter, by its keys in small letters.
type header map[string]yaml.Node

func unaliased(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }

// entries returns the items of a key's list, or its one value.
func (h header) entries(key string) []*yaml.Node {
	node, ok := h[key]
	if !ok {
		return nil
	} else if list := unaliased(&node); list.Kind == yaml.SequenceNode {
		return list.Content
	}
	return []*yaml.Node{&node}
}

// textOf reads a plain value, or an object's name, as Quarto has authors.
func textOf(node *yaml.Node) (text string, isText bool) {
	node = unaliased(node)
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		if node.Content[i].Value == "name" {
			node = unaliased(node.Content[i+1])
			break
		}
	}
	if node.Tag == "!!null" {
		return "", true
	}
	return strings.TrimSpace(node.Value), node.Kind == yaml.ScalarNode
}

// list returns the values of the first key that is given, and its line.
func (h header) list(keys ...string) (values []string, line int) {
	for _, key := range keys {
		node, ok := h[key]
		if !ok {
			continue
		}
		for _, entry := range h.entries(key) {
			if value, _ := textOf(entry); value != "" {
				values = append(values, value)
			}
		}
		return values, node.Line
	}
	return nil, 0
}

// isText reports whether list leaves none of a key's values out.
func (h header) isText(key string) bool {
	return !slices.ContainsFunc(h.entries(key), func(entry *yaml.Node) bool { _, ok := textOf(entry); return !ok })
}

func (h header) text(keys ...string) string {
	values, _ := h.list(keys...)
	return strings.Join(values, " ")
}

// items is list, where one value may hold several between commas.
func (h header) items(keys ...string) (values []string, line int) {
	if values, line = h.list(keys...); len(values) == 1 {
		values = splitList(values[0])
	}
	return values, line
}
