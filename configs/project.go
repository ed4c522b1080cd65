// Package configs loads and validates a project's YAML. It reads no data: what can only be known
// from a file's columns is resolved by package metrics, which reports faults at the places kept here.
package configs

import (
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/noctua-metrics/noctua/calendar"
)

// FileName is the file that makes a folder a project.
const FileName = "noctua.yaml"

// Project is every definition of a noctua.yaml and of the files that it includes.
type Project struct {
	Dir      string // absolute
	Timezone *time.Location
	Calendar calendar.Calendar
	Engine   Text // a warehouse's URL; empty for the embedded engine
	// CacheFor is how long a server reuses a result from a warehouse.
	CacheFor time.Duration
	Scratch  Text    // the warehouse's schema for rollups
	Server   *Server // nil where the project is not shared
	Catalog  Catalog

	Snapshot Snapshot
	includes []include
	whole    *Project // where this is a part of one

	Sources     Set[*Source]
	Metrics     Set[*Metric]
	Experiments Set[*Experiment]
	Reports     Set[*Report]
	Rollups     Set[*Rollup]
	Imports     Set[*Import]

	// KeyMetrics are those for the home page, if the project names any.
	KeyMetrics []Text
	// Holdout is the experiment, if any, whose control is kept out of the others.
	Holdout *Experiment
}

// Definition is what every named thing in a project has.
type Definition struct {
	Name        string
	At          Place // of the name
	Description string
	Owner       string
	Tags        []string
	// Broken marks a definition that had a problem, or rests on one that had, so that later checks add
	// no second message for it.
	Broken bool

	node *yaml.Node
}

type defined interface{ definition() *Definition }

func (d *Definition) definition() *Definition { return d }

// Set holds definitions in the order written, and finds them by name, ignoring case.
type Set[T defined] struct {
	all    []T
	byName map[string]T
}

// Add appends a definition, unless its name is taken.
func (s *Set[T]) Add(item T) bool {
	key := fold(item.definition().Name)
	if _, taken := s.byName[key]; taken {
		return false
	}
	if s.byName == nil {
		s.byName = map[string]T{}
	}
	s.byName[key] = item
	s.all = append(s.all, item)
	return true
}

// Get finds a definition by name.
func (s *Set[T]) Get(name string) (T, bool) {
	item, ok := s.byName[fold(name)]
	return item, ok
}

// All returns the definitions in the order written.
func (s *Set[T]) All() []T { return s.all }

// Names returns the definitions' names in the order written.
func (s *Set[T]) Names() []string {
	names := make([]string, len(s.all))
	for i, item := range s.all {
		names[i] = item.definition().Name
	}
	return names
}
