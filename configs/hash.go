package configs

import (
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/noctua-metrics/noctua/internal/expr"
)

// Hash identifies a report's or an experiment's definition, with the metrics and experiments that it shows and
// all that those rest on. Comments, layout, descriptions, publishing and other definitions do not change it.
func (p *Project) Hash(of *Definition, metrics []Text, experiments ...*Experiment) string {
	p = p.Whole()
	hash, seen := sha256.New(), map[*Definition]bool{}
	fmt.Fprintln(hash, p.Timezone, p.Calendar)
	add := func(d *Definition) bool {
		isNew := !seen[d]
		if seen[d] = true; isNew && d.node != nil {
			entries := resolved(d.node).Content
			for i := 0; i+1 < len(entries); i += 2 {
				if key := fold(entries[i].Value); !slices.Contains(publishingKeys, key) && !slices.Contains(definitionKeys("access", "materialize", "checks", "watch"), key) {
					writeNode(hash, entries[i])
					writeNode(hash, entries[i+1])
				}
			}
		}
		return isNew
	}
	var addSource func(*Source)
	addSource = func(s *Source) {
		if !add(&s.Definition) {
			return
		}
		for _, other := range p.Sources.All() {
			if s.leadsTo(other) {
				addSource(other)
			}
		}
	}
	var addMetric func(string)
	addMetric = func(name string) {
		m, ok := p.Metrics.Get(name)
		if !ok || !add(&m.Definition) {
			return
		}
		if source, ok := p.Sources.Get(m.Source.Value); ok {
			addSource(source)
		}
		for _, part := range expr.Names(m.Parsed) {
			addMetric(part.String())
		}
		if addMetric(m.Target.Value); m.Conversion != nil {
			addMetric(m.Conversion.From.Value)
			addMetric(m.Conversion.To.Value)
		}
	}
	add(of)
	for _, name := range metrics {
		addMetric(name.Value)
	}
	for _, e := range experiments {
		fmt.Fprintln(hash, e.Name, e == p.Holdout, e.ForcedIDs)
		add(&e.Definition)
		for _, name := range e.MetricNames() {
			addMetric(name.Value)
		}
		for _, source := range p.Sources.All() {
			if fold(source.Name) == fold(e.Assignments.Value) || slices.ContainsFunc(source.Links, func(k Key) bool { return k.Subject == e.Subject }) {
				addSource(source)
			}
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}

// leadsTo reports whether a source may read another, in its query or through a subject.
func (s *Source) leadsTo(other *Source) bool {
	for _, described := range other.Describes {
		if slices.ContainsFunc(s.Subjects, func(k Key) bool { return k.Subject == described.Subject }) {
			return true
		}
	}
	return s.SQL.IsSet() && strings.Contains(fold(s.SQL.Value), fold(other.Name))
}

func writeNode(w io.Writer, node *yaml.Node) {
	node = resolved(node)
	fmt.Fprintf(w, "%q %d\n", node.Value, len(node.Content))
	for _, child := range node.Content {
		writeNode(w, child)
	}
}
