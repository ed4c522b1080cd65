// Package survey finds what the catalog needs no import for: a project's definitions, its sources' data, and
// its warehouse's tables.
package survey

import (
	"context"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/metrics"
)

type definitions struct {
	catalog.Snapshot
	ctx     context.Context
	model   *metrics.Model
	project *configs.Project
	inputs  map[catalog.ID][]catalog.ID
	// definers are the sources that have a dimension.
	definers map[catalog.ID][]*configs.Source
}

// Definitions returns what the YAML says. It opens a source only where its columns settle what a name means.
func Definitions(ctx context.Context, model *metrics.Model) (catalog.Snapshot, error) {
	d := &definitions{ctx: ctx, model: model, project: model.Project, inputs: map[catalog.ID][]catalog.ID{}, definers: map[catalog.ID][]*configs.Source{}}
	d.Origin = catalog.ProjectOrigin
	for _, source := range d.project.Sources.All() {
		d.addSource(source)
	}
	for _, source := range d.project.Sources.All() {
		for _, dimension := range source.Dimensions.All() {
			if id := catalog.NewID(catalog.Dimension, dimension.Name); d.definers[id][0] == source {
				d.addDimension(id, dimension.Name)
			}
		}
	}
	for _, metric := range d.project.Metrics.All() {
		d.addMetric(metric)
	}
	for _, metric := range d.project.Metrics.All() {
		d.addJoined(catalog.NewID(catalog.Metric, metric.Name), model.Lineage(ctx).AddMetric(configs.Text{Value: metric.Name}))
	}
	for _, experiment := range d.project.Experiments.All() {
		d.addExperiment(experiment)
	}
	for _, report := range d.project.Reports.All() {
		d.addReport(report)
	}
	return d.Snapshot, ctx.Err()
}

func nodeOf(kind catalog.Kind, d *configs.Definition) catalog.Node {
	node := catalog.Node{ID: catalog.NewID(kind, d.Name), Name: d.Name, Description: d.Description, Tags: d.Tags, File: d.At.File, Line: d.At.Line, Definition: d.YAML()}
	if strings.Trim(d.Owner, " @") != "" {
		node.Owners = []catalog.ID{catalog.PersonID(d.Owner)}
	}
	return node
}

func (d *definitions) add(node catalog.Node) catalog.ID {
	d.Nodes = append(d.Nodes, node)
	return node.ID
}

func (d *definitions) derive(id, input catalog.ID) {
	if id != input && !slices.Contains(d.inputs[id], input) {
		d.inputs[id], d.Edges = append(d.inputs[id], input), append(d.Edges, catalog.Edge{From: id, Relation: catalog.DerivedFrom, To: input})
	}
}

func (d *definitions) deriveFromMetrics(id catalog.ID, names ...configs.Text) {
	for _, name := range names {
		if metric, ok := d.project.Metrics.Get(name.Value); ok {
			d.derive(id, catalog.NewID(catalog.Metric, metric.Name))
		}
	}
}

// addJoined adds the sources that a definition rests on, and that none of its inputs leads to.
func (d *definitions) addJoined(id catalog.ID, lineage *metrics.Lineage) {
	reached := map[catalog.ID]bool{}
	var reach func(catalog.ID)
	reach = func(from catalog.ID) {
		for _, input := range d.inputs[from] {
			if !reached[input] {
				reached[input] = true
				reach(input)
			}
		}
	}
	for _, source := range lineage.Sources {
		if reach(id); !reached[catalog.NewID(catalog.Source, source.Name)] {
			d.derive(id, catalog.NewID(catalog.Source, source.Name))
		}
	}
}

func (d *definitions) addSource(source *configs.Source) {
	node := nodeOf(catalog.Source, &source.Definition)
	if source.SQL.IsSet() {
		node.Definition = source.Written("sql") // the environment may put a secret in it
	}
	id := d.add(node)
	if source.File.IsSet() {
		d.derive(id, d.add(tableOf(d.project, source)))
	}
	for _, input := range d.model.Inputs(d.ctx, source) {
		d.derive(id, catalog.NewID(catalog.Source, input.Name))
	}
	for _, name := range TablesNamed(d.project, source) {
		table, _ := Home(d.project).Table(name)
		d.derive(id, d.add(catalog.Node{ID: table}))
	}
	for _, dimension := range source.Dimensions.All() {
		key := catalog.NewID(catalog.Dimension, dimension.Name)
		d.definers[key] = append(d.definers[key], source)
	}
}

// addDimension adds the one node for all dimensions of a name. Whoever sees any of them sees it, so it says
// only what all of those visitors may know.
func (d *definitions) addDimension(id catalog.ID, name string) {
	node, sources := catalog.Node{ID: id, Name: name}, d.definers[id]
	for _, source := range sources {
		d.derive(id, catalog.NewID(catalog.Source, source.Name))
		dimension, _ := source.Dimensions.Get(name)
		lineage := d.model.Lineage(d.ctx).AddDimension(source, dimension)
		isOpen := !lineage.Unresolved && !slices.ContainsFunc(lineage.Sources, d.mayBeClosed)
		if (isOpen || len(sources) == 1) && (node.File == "" || node.Description == "" && dimension.Description != "") {
			node = nodeOf(catalog.Dimension, &dimension.Definition)
			node.Definition = dimension.Expr.Value
		}
	}
	d.add(node)
}

func (d *definitions) mayBeClosed(source *configs.Source) bool {
	return slices.ContainsFunc(d.project.Sources.All(), func(other *configs.Source) bool {
		return other.Access != nil && (other == source || d.model.ShareRows(source, other))
	})
}

func (d *definitions) addMetric(metric *configs.Metric) {
	node := nodeOf(catalog.Metric, &metric.Definition)
	node.Label = metric.Label
	id := d.add(node)
	switch {
	case metric.Source.IsSet():
		d.derive(id, catalog.NewID(catalog.Source, metric.Source.Value))
	case metric.Conversion != nil:
		d.deriveFromMetrics(id, metric.Conversion.From, metric.Conversion.To)
	case metric.Parsed != nil:
		for _, name := range expr.Names(metric.Parsed) {
			d.deriveFromMetrics(id, configs.Text{Value: strings.Join(name.Parts, ".")})
		}
	}
}

// deriveFromCuts passes over a dimension of several sources, which would lead to some that are not read.
func (d *definitions) deriveFromCuts(id catalog.ID, cuts []configs.Text) {
	for _, cut := range cuts {
		if dimension := DimensionID(cut.Value); len(d.definers[dimension]) == 1 {
			d.derive(id, dimension)
		}
	}
}

// DimensionID returns the dimension at the end of a path such as guest.country.
func DimensionID(path string) catalog.ID {
	return catalog.NewID(catalog.Dimension, strings.Trim(path[strings.LastIndexByte(path, '.')+1:], `"`))
}

func (d *definitions) addExperiment(e *configs.Experiment) {
	node := nodeOf(catalog.Experiment, &e.Definition)
	if e.Start != nil {
		node.FirstDay = e.Start.String()
	}
	if e.End != nil {
		node.LastDay = e.End.String()
	}
	id := d.add(node)
	d.deriveFromMetrics(id, e.MetricNames()...)
	d.derive(id, catalog.NewID(catalog.Source, e.Assignments.Value))
	d.deriveFromCuts(id, e.Dimensions)
	d.addJoined(id, d.model.Lineage(d.ctx).AddExperiment(e))
}

func (d *definitions) addReport(report *configs.Report) {
	node := nodeOf(catalog.Report, &report.Definition)
	if report.Title != report.Name {
		node.Label = report.Title
	}
	id := d.add(node)
	for _, section := range report.Sections {
		d.deriveFromMetrics(id, section.Metrics...)
		d.deriveFromCuts(id, slices.Concat(section.By...))
		for _, name := range section.Metrics {
			if metric, ok := d.project.Metrics.Get(name.Value); ok && section.CompareTarget.IsSet() {
				d.deriveFromMetrics(id, metric.Target)
			}
		}
		if section.Experiments != nil {
			for _, e := range section.Experiments.Ending {
				d.derive(id, catalog.NewID(catalog.Experiment, e.Name))
			}
		}
	}
	d.addJoined(id, d.model.Lineage(d.ctx).AddReport(report))
}
