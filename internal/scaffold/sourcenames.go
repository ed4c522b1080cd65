package scaffold

import (
	"errors"
	"path"
	"slices"
	"strings"
)

func (d *drafter) nameSources() {
	taken := names{}
	for i, s := range d.sources {
		s.words = sourceWords(s.origin())
		name := s.words
		if folder := path.Dir(s.origin()); slices.ContainsFunc(d.sources, func(o *source) bool {
			return path.Dir(o.origin()) != folder && slices.Equal(sourceWords(o.origin()), name)
		}) {
			name = append(wordsOf(path.Base(folder)), name...)
		}
		s.name = taken.claim(name.name())
		if len(s.paths) > 1 {
			d.caution(s.name, &s.comments, "%d files are read as one table, so none may repeat another's rows.", len(s.paths))
		}
		for _, note := range s.table.Notes {
			d.caution(s.name, &s.comments, "%s", withFlags(errors.New(note)))
		}
		if twin := slices.IndexFunc(d.sources[:i], func(o *source) bool { return covers(o.table, s.table) && covers(s.table, o.table) }); twin >= 0 && s.stored == "" {
			d.caution(s.name, &s.comments, "It has the same columns as %s. If they are parts of one table, name them all with one glob, in quotes.", d.sources[twin].name)
		}
	}
}

// sourceWords names a source for its file or, where that says nothing, for the nearest folder.
func sourceWords(pattern string) words {
	elements := strings.Split(path.Clean(pattern), "/")
	last := len(elements) - 1
	elements[last], _, _ = strings.Cut(strings.TrimLeft(elements[last], "."), ".")
	for _, element := range slices.Backward(elements) {
		if w := wordsOf(element).without(fillerWords); !strings.Contains(element, "=") && strings.Trim(w.name(), "0123456789_") != "" {
			return w
		}
	}
	return words{"data"}
}
