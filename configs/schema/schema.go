// Package schema describes a project's YAML as a JSON Schema, for editors to complete and check keys by.
// It knows shapes and keywords. Only `noctua check` knows whether the definitions make sense.
package schema

import (
	"encoding/json"
	"maps"
)

// node is a JSON Schema.
type node map[string]any

type keys map[string]node

// JSON returns the schema of noctua.yaml, and of the files that it includes.
func JSON() []byte {
	root := project().with("$schema", "http://json-schema.org/draft-07/schema#").with("title", "Noctua project").with("patternProperties", keys{"^x-": {}})
	text, _ := json.MarshalIndent(root, "", "  ") // it holds only maps, lists and texts
	return append(text, '\n')
}

func (n node) with(key string, value any) node {
	n = maps.Clone(n)
	n[key] = value
	return n
}

func (n node) about(description string) node { return n.with("description", description) }

// scalar takes any single value, since a column or a variant may be named 2024 or true.
var scalar = node{"type": []string{"string", "number", "boolean"}}

var nothing = node{"type": "null"}

func text(description string) node { return scalar.about(description) }

func either(forms ...node) node { return node{"anyOf": forms} }

// word is one of some keywords, or whatever the environment gives.
func word(description string, words ...any) node {
	return either(node{"enum": words}, node{"type": "string", "pattern": `\$\{`}).about(description)
}

func yesOrNo(description string) node { return word(description, true, false, "yes", "no") }

// list also takes one item alone.
func list(item node) node { return either(node{"type": "array", "items": item}, item, nothing) }

func texts(description string) node { return list(scalar).about(description) }

// cuts is a list of dimensions, in which a list crosses them.
func cuts(description string) node { return list(list(scalar)).about(description) }

func object(description string, parts ...keys) node {
	all := keys{}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	return node{"type": []string{"object", "null"}, "description": description, "properties": all, "additionalProperties": false}
}

// byName is a map with any keys.
func byName(description string, value node) node {
	return node{"type": []string{"object", "null"}, "description": description, "additionalProperties": value}
}

// shortOr is a map that also has a short form.
func shortOr(short, long node) node {
	return either(short, long).with("description", long["description"])
}
