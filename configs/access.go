package configs

import "slices"

// Withheld is the definitions that somebody may not see.
type Withheld map[*Definition]bool

// Without returns the project as if the withheld definitions had never been written. What is left must
// not rest on them, except that a metric loses a target that is withheld. The holdout stays in force
// whether or not it is listed, since it decides who takes part in the other experiments.
func (p *Project) Without(withheld Withheld) *Project {
	part := &Project{Dir: p.Dir, Timezone: p.Timezone, Calendar: p.Calendar, Engine: p.Engine, Scratch: p.Scratch, CacheFor: p.CacheFor, Catalog: p.Catalog, Holdout: p.Holdout, whole: p}
	part.Experiments, part.Reports = kept(p.Experiments, withheld), kept(p.Reports, withheld)
	part.Rollups = kept(p.Rollups, withheld)
	for _, source := range p.Sources.All() {
		if own := *source; !withheld[&source.Definition] {
			own.Dimensions = kept(source.Dimensions, withheld)
			part.Sources.Add(&own)
		}
	}
	for _, metric := range p.Metrics.All() {
		if own := *metric; !withheld[&metric.Definition] {
			if target, ok := p.Metrics.Get(metric.Target.Value); ok && withheld[&target.Definition] {
				own.Target = Text{}
			}
			part.Metrics.Add(&own)
		}
	}
	for _, name := range p.KeyMetrics {
		if _, ok := part.Metrics.Get(name.Value); ok {
			part.KeyMetrics = append(part.KeyMetrics, name)
		}
	}
	return part
}

func kept[T defined](all Set[T], withheld Withheld) (some Set[T]) {
	for _, item := range all.All() {
		if !withheld[item.definition()] {
			some.Add(item)
		}
	}
	return some
}

// Whole returns the project that Without was called on, or else this one. Nothing of it may be shown.
func (p *Project) Whole() *Project {
	if p.whole != nil {
		return p.whole
	}
	return p
}

// Admits reports whether the source's own `access` lets in a member of the groups.
func (s *Source) Admits(groups []string) bool { return s.Access == nil || shareAny(s.Access, groups) }

func shareAny(a, b []string) bool {
	return slices.ContainsFunc(a, func(item string) bool { return slices.Contains(b, item) })
}
