package configs

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// YAML returns what a definition means: its keys as written, less comments, what only describes it, and whom it is sent or shown to.
func (d *Definition) YAML() string {
	if d.node == nil {
		return ""
	}
	body := plainCopy(d.node)
	if body.Kind == yaml.MappingNode {
		pairs := slices.DeleteFunc(slices.Collect(slices.Chunk(body.Content, 2)), func(pair []*yaml.Node) bool {
			return slices.Contains(definitionKeys("label", "title", "access", "deliver", "alerts", "watch"), fold(pair[0].Value))
		})
		body.Content, body.Style = slices.Concat(pairs...), 0
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(body) // it was parsed, so it can be written
	_ = encoder.Close()
	return strings.TrimSpace(text.String())
}

// Written returns a key's text as the file has it, before the environment is put in.
func (d *Definition) Written(key string) string {
	if d.node == nil {
		return ""
	}
	for pair := range slices.Chunk(plainCopy(d.node).Content, 2) {
		if len(pair) == 2 && fold(pair[0].Value) == key {
			return pair[1].Value
		}
	}
	return ""
}

func plainCopy(node *yaml.Node) *yaml.Node {
	node = resolved(node)
	plain := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value}
	for _, child := range node.Content {
		plain.Content = append(plain.Content, plainCopy(child))
	}
	return plain
}
