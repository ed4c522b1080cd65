package catalog

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// entry is what one origin says of one node, or several such merged.
type entry struct {
	Node
	Links []link `json:"links,omitempty"`
}

type link struct {
	Relation Relation `json:"relation"`
	To       ID       `json:"to"`
}

// encoded is an entry as it is stored. Columns stand apart because most reads do without them.
type encoded struct {
	facts, columns, thumbnail []byte
}

func (e entry) encode() (stored encoded, err error) {
	if len(e.Columns) > 0 {
		stored.columns, err = json.Marshal(e.Columns)
	}
	stored.thumbnail, e.Columns, e.Thumbnail = e.Thumbnail, nil, nil
	facts, factsErr := json.Marshal(e)
	stored.facts = facts
	return stored, errors.Join(err, factsErr)
}

func (s encoded) decode() (e entry, err error) {
	if err = json.Unmarshal(s.facts, &e); err == nil && len(s.columns) > 0 {
		err = json.Unmarshal(s.columns, &e.Columns)
	}
	e.Thumbnail = s.thumbnail
	return e, err
}

func (s encoded) digest() int64 {
	return int64(xxh3.HashSeed(s.facts, xxh3.HashSeed(s.columns, xxh3.Hash(s.thumbnail))))
}

// tidied returns a node in the one form that is stored, so that equal nodes have equal digests.
func tidied(n Node) Node {
	n.Name, n.Description = strings.TrimSpace(n.Name), strings.TrimSpace(n.Description)
	n.Tags, n.Clusters, n.Aliases, n.Owners = tidiedTexts(n.Tags), tidiedTexts(n.Clusters), tidiedTexts(n.Aliases), union(n.Owners, nil)
	n.Updated = n.Updated.UTC()
	if address, err := url.Parse(n.URL); err != nil || address.Scheme != "http" && address.Scheme != "https" {
		n.URL = ""
	}
	return n
}

// tidiedTexts drops blanks, and repeats in any case.
func tidiedTexts(texts []string) (kept []string) {
	seen := make(map[string]bool, len(texts))
	for _, text := range texts {
		if key := fold(text); key != "" && !seen[key] {
			seen[key], kept = true, append(kept, strings.TrimSpace(text))
		}
	}
	return kept
}

func union[T comparable](first, second []T) (all []T) {
	if len(first)+len(second) < 2 {
		return slices.Concat(first, second)
	}
	seen := make(map[T]bool, len(first)+len(second))
	for _, item := range slices.Concat(first, second) {
		if !seen[item] {
			seen[item], all = true, append(all, item)
		}
	}
	return all
}

func orList[T any](first, second []T) []T {
	if len(first) > 0 {
		return first
	}
	return second
}

// over returns e, with what it lacks taken from another entry.
func (e entry) over(under entry) entry {
	e.Name, e.Label, e.Platform = cmp.Or(e.Name, under.Name), cmp.Or(e.Label, under.Label), cmp.Or(e.Platform, under.Platform)
	e.Description, e.Body, e.Definition = cmp.Or(e.Description, under.Description), cmp.Or(e.Body, under.Body), cmp.Or(e.Definition, under.Definition)
	e.URL, e.Email, e.Rows = cmp.Or(e.URL, under.URL), cmp.Or(e.Email, under.Email), cmp.Or(e.Rows, under.Rows)
	e.FirstDay, e.LastDay = cmp.Or(e.FirstDay, under.FirstDay), cmp.Or(e.LastDay, under.LastDay)
	if e.Status == "" {
		e.Status, e.StatusNote = under.Status, under.StatusNote
	}
	if e.File == "" {
		e.File, e.Line = under.File, under.Line
	}
	if under.Updated.After(e.Updated) {
		e.Updated = under.Updated
	}
	if len(under.Properties) > 0 {
		properties := maps.Clone(under.Properties)
		maps.Copy(properties, e.Properties)
		e.Properties = properties
	}
	e.Tags, e.Owners = tidiedTexts(slices.Concat(e.Tags, under.Tags)), union(e.Owners, under.Owners)
	e.Clusters, e.Aliases = tidiedTexts(slices.Concat(e.Clusters, under.Clusters)), tidiedTexts(slices.Concat(e.Aliases, under.Aliases))
	e.Links, e.Thumbnail = union(e.Links, under.Links), orList(e.Thumbnail, under.Thumbnail)
	e.Left, e.Supplement = e.Left || under.Left, e.Supplement && under.Supplement
	e.Columns = filled(columnList(e, under), e.Columns, under.Columns)
	e.AllColumns = e.AllColumns || under.AllColumns
	return e
}

// updating returns an entry after a push of e.
func (e entry) updating(old entry) entry {
	merged := e.over(old)
	merged.Tags, merged.Owners, merged.Links = orList(e.Tags, old.Tags), orList(e.Owners, old.Owners), union(old.Links, e.Links)
	merged.Clusters = tidiedTexts(slices.Concat(old.Clusters, e.Clusters))
	if len(e.Columns) > 0 {
		merged.Columns, merged.AllColumns = e.Columns, e.AllColumns
	}
	if !e.Supplement {
		merged.Left = e.Left
	}
	return merged
}

// columnList returns the columns that exist: the first whole list, or else all that are named. A supplement
// names none of its own where another entry does.
func columnList(entries ...entry) (columns []Column) {
	for _, e := range entries {
		if e.AllColumns && len(e.Columns) > 0 {
			return e.Columns
		}
	}
	for _, wanted := range []bool{false, true} {
		seen := map[string]bool{}
		for _, e := range entries {
			if e.Supplement != wanted {
				continue
			}
			for i, key := range columnKeys(e.Columns) {
				if !seen[key] {
					seen[key], columns = true, append(columns, e.Columns[i])
				}
			}
		}
		if len(columns) > 0 {
			break
		}
	}
	return columns
}

// columnKeys returns what tells a table's columns apart. Case does so only where nothing else does.
func columnKeys(columns []Column) []string {
	keys, uses := make([]string, len(columns)), make(map[string]int, len(columns))
	for i, column := range columns {
		keys[i] = fold(column.Name)
		uses[keys[i]]++
	}
	for i, key := range keys {
		if uses[key] > 1 {
			keys[i] = columns[i].Name
		}
	}
	return keys
}

// filled returns some columns, with each field from the first of several accounts that has it.
func filled(list []Column, accounts ...[]Column) []Column {
	if len(list) == 0 {
		return nil
	}
	columns, at := make([]Column, len(list)), make(map[string]*Column, len(list))
	for i, key := range columnKeys(list) {
		columns[i].Name, columns[i].Type, at[key] = list[i].Name, list[i].Type, &columns[i]
	}
	for _, account := range accounts {
		for i, key := range columnKeys(account) {
			if c, other := at[key], account[i]; c != nil {
				c.Type, c.Description, c.Profile = cmp.Or(c.Type, other.Type), cmp.Or(c.Description, other.Description), cmp.Or(c.Profile, other.Profile)
				c.Tags = tidiedTexts(slices.Concat(c.Tags, other.Tags))
			}
		}
	}
	return columns
}

// value returns a field as a list of texts, which is how edits and history hold any.
func (e entry) value(field Field) (texts []string) {
	switch field {
	case DescriptionField:
		texts = []string{e.Description}
	case DefinitionField:
		texts = []string{e.Definition}
	case NameField:
		texts = []string{e.Name}
	case StatusField:
		texts = []string{string(e.Status), e.StatusNote}
	case TagsField:
		return e.Tags
	case OwnersField:
		return asTexts(e.Owners)
	case PinsField:
		for _, l := range e.Links {
			if l.Relation == Pins {
				texts = append(texts, string(l.To))
			}
		}
	}
	if len(texts) == 0 || texts[0] == "" {
		return nil
	}
	return texts
}

// set is the reverse of value, for the fields that people edit.
func (e *entry) set(field Field, texts []string) {
	padded := append(slices.Clone(texts), "", "")
	switch field {
	case DescriptionField:
		e.Description = padded[0]
	case StatusField:
		e.Status, e.StatusNote = Status(padded[0]), padded[1]
	case TagsField:
		e.Tags = texts
	case OwnersField:
		e.Owners = nil
		for _, text := range texts {
			e.Owners = append(e.Owners, ID(text))
		}
	case PinsField:
		e.Links = slices.DeleteFunc(slices.Clone(e.Links), func(l link) bool { return l.Relation == Pins })
		for _, text := range texts {
			e.Links = append(e.Links, link{Pins, ID(text)})
		}
	}
}

func asTexts(ids []ID) (texts []string) {
	for _, id := range ids {
		texts = append(texts, string(id))
	}
	return texts
}

// wording returns a field's value for people to read.
func wording(field Field, texts []string) string {
	switch field {
	case StatusField:
		return strings.TrimSuffix(strings.Join(texts, ": "), ": ")
	case OwnersField:
		texts = slices.Clone(texts)
		for i, text := range texts {
			texts[i] = ID(text).Key()
		}
	}
	return strings.Join(texts, ", ")
}
