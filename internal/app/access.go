package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/cache"
	"github.com/noctua-metrics/noctua/metrics"
)

// SeesEverything reports whether no source is closed to the visitor. Text that was written with the whole
// project in view, such as a run's error, is only for those who do.
func (v *View) SeesEverything() bool { return v.Project == v.Project.Whole() }

// shown is a project without what some visitors may not see. Its key differs whenever what is left does.
type shown struct {
	project *configs.Project
	key     string
}

// restrict takes out of a view all that its visitor may not see.
func (v *View) restrict(ctx context.Context) error {
	whole := v.Project
	var closed []*configs.Source
	var names []string
	for _, source := range whole.Sources.All() {
		if !v.Visitor.Local && !source.Admits(v.Visitor.Groups) {
			closed, names = append(closed, source), append(names, source.Name)
		}
	}
	if len(closed) == 0 {
		return nil
	}
	part, err := compute(ctx, v, lineageWork, "access", names, func(ctx context.Context, a *App) (shown, error) {
		for _, source := range closed {
			if source.File.IsSet() { // a new file of it may be another source's too
				files := metrics.Files(source)
				a.options.opening(files, files.Fingerprint())
			}
		}
		project := whole.Without(a.model.Withhold(ctx, closed))
		left := [][]string{names, project.Metrics.Names(), project.Experiments.Names(), project.Reports.Names()}
		for _, source := range project.Sources.All() {
			left = append(left, append(source.Dimensions.Names(), source.Name))
		}
		return shown{project, cache.Key(fmt.Sprintf("%q", left))}, nil
	})
	if err != nil {
		if CodeOf(err) == Failed || CodeOf(err) == Invalid { // its words are about the whole project
			err = Errorf(Internal, "work out what %s may see: %w", v.Visitor.Name, err)
		}
		return err
	}
	v.Project, v.scope = part.Value.project, cache.Key(v.scope, part.Value.key)
	if len(v.Faults) > 0 {
		v.Faults = []string{"`noctua check` lists the errors."}
	}
	return nil
}

// Lineage is the sources that a definition rests on.
type Lineage struct {
	// Sources names its own first, and then those that they join, read or are linked by.
	Sources []string `json:"sources"`
	// Unresolved is set where a fault, or SQL that reads files by itself, may hide more.
	Unresolved bool `json:"unresolved"`
}

// Lineage returns the sources behind a definition, whose kind is "metric", "report" or "experiment".
func (v *View) Lineage(ctx context.Context, kind, name string) (Lineage, error) {
	var add func(*metrics.Lineage)
	var known []string
	switch p := v.Project; kind {
	case "metric":
		if metric, ok := p.Metrics.Get(name); ok {
			add = func(l *metrics.Lineage) {
				if l.AddMetric(configs.Text{Value: name}); metric.Target.IsSet() {
					l.AddMetric(metric.Target)
				}
			}
		}
		known = p.Metrics.Names()
	case reportJob:
		if report, ok := p.Reports.Get(name); ok {
			add = func(l *metrics.Lineage) { l.AddReport(report) }
		}
		known = p.Reports.Names()
	case experimentJob:
		if experiment, ok := p.Experiments.Get(name); ok {
			add = func(l *metrics.Lineage) { l.AddExperiment(experiment) }
		}
		known = p.Experiments.Names()
	}
	if add == nil {
		return Lineage{}, unknown(kind, name, known)
	}
	found, err := compute(ctx, v, lineageWork, "lineage", []string{kind, name}, func(ctx context.Context, a *App) (Lineage, error) {
		l := a.model.Lineage(ctx)
		add(l)
		lineage := Lineage{Sources: []string{}, Unresolved: l.Unresolved}
		for _, source := range l.Sources {
			lineage.Sources = append(lineage.Sources, source.Name)
		}
		return lineage, nil
	})
	found.Value.Sources = slices.Clone(found.Value.Sources)
	return found.Value, err
}
