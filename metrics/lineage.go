package metrics

import (
	"context"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/expr"
)

// Lineage gathers the sources that definitions rest on. It opens a table only where a name could lead
// to a join, since only the columns can settle that.
type Lineage struct {
	// Sources are in the order found, so a definition's own come before those that they rest on.
	Sources []*configs.Source
	// Unresolved is set where a fault, or SQL that reads files by itself, may hide more.
	Unresolved bool

	ctx   context.Context
	model *Model
}

// Lineage starts an empty one.
func (m *Model) Lineage(ctx context.Context) *Lineage { return &Lineage{ctx: ctx, model: m} }

func (l *Lineage) resolved(err error) bool {
	l.Unresolved = l.Unresolved || err != nil
	return err == nil
}

// AddSource adds a source, and what its rows, times and ids are made from.
func (l *Lineage) AddSource(source *configs.Source) *Lineage {
	if slices.Contains(l.Sources, source) {
		return l
	}
	l.Sources = append(l.Sources, source)
	if source.SQL.IsSet() {
		reads, err := l.model.readsOf(l.ctx, source)
		l.Unresolved = l.Unresolved || err != nil || l.model.readsFiles(reads)
		for _, name := range reads.Tables {
			if input, ok := l.model.Project.Sources.Get(name); ok {
				l.AddSource(input)
			}
		}
	}
	texts := []configs.Text{source.Time}
	for _, key := range slices.Concat(source.Subjects, source.Describes, source.Links) {
		texts = append(texts, key.Column)
	}
	if source.Valid != nil {
		texts = append(texts, source.Valid.From, source.Valid.To)
	}
	if source.Assignments != nil {
		texts = append(texts, source.Assignments.Experiment, source.Assignments.Variant)
	}
	l.addValues(source, columnsFirst, texts...)
	return l
}

// AddDimension adds what one of a source's own dimensions is made from.
func (l *Lineage) AddDimension(source *configs.Source, dimension *configs.Dimension) *Lineage {
	l.AddSource(source).addValues(source, columnsFirst, dimension.Expr)
	return l
}

func (l *Lineage) addValues(source *configs.Source, order precedence, texts ...configs.Text) {
	for _, text := range texts {
		if !text.IsSet() || !l.model.mayJoin(source, text, nil) {
			continue
		}
		rows, err := l.model.Rows(l.ctx, source)
		if !l.resolved(err) {
			continue
		}
		_, err = rows.evaluate(rows.root, text, order)
		l.resolved(err)
		for _, join := range rows.joins {
			l.AddSource(join.source)
		}
	}
}

// mayJoin reports whether a value has a name that, whatever the columns, could mean something in another source.
func (m *Model) mayJoin(source *configs.Source, text configs.Text, within []configs.Text) bool {
	if slices.Contains(within, text) {
		return false
	}
	node, err := expr.Parse(text.Value)
	if err != nil {
		return !isOnlyWords(text.Value) || strings.Contains(text.Value, ".")
	}
	within = append(slices.Clip(within), text)
	return slices.ContainsFunc(expr.Names(node), func(name *expr.Name) bool {
		dimension, found, err := m.findDimension(source, name)
		key, isSubject := subjectKey(source, name.Parts[0])
		return len(name.Parts) > 1 || err != nil || len(dimension.Path) > 0 ||
			found && m.mayJoin(source, dimension.Definition.Expr, within) || isSubject && m.mayJoin(source, key, within)
	})
}

// addCut adds the way from a source to a dimension, and reports whether there is one.
func (l *Lineage) addCut(source *configs.Source, name configs.Text) bool {
	dimension, found, err := l.model.FindDimension(source, name)
	if !l.resolved(err) || !found {
		return false
	}
	for _, hop := range dimension.Path {
		l.AddSource(hop.Source)
	}
	l.AddDimension(dimension.Path.end(source), dimension.Definition)
	return true
}

// addMetric returns the sources that the metric aggregates, and those in which its conversions end.
func (l *Lineage) addMetric(name configs.Text) (own, ends []*configs.Source) {
	metric, err := l.model.Metric(name)
	if !l.resolved(err) {
		return nil, nil
	}
	for _, aggregate := range metric.Aggregates {
		if l.addAggregate(aggregate); aggregate.Converts != nil {
			l.addAggregate(aggregate.Converts.To)
			ends = append(ends, aggregate.Converts.To.Source)
		}
	}
	return metric.Sources(), ends
}

func (l *Lineage) addAggregate(aggregate Aggregate) {
	l.AddSource(aggregate.Source).addValues(aggregate.Source, columnsFirst, aggregate.Of)
	l.addValues(aggregate.Source, dimensionsFirst, aggregate.Where...)
}

// AddRollup adds a rollup's source, and the way to each of its dimensions.
func (l *Lineage) AddRollup(rollup *configs.Rollup) *Lineage {
	source, ok := l.model.Project.Sources.Get(rollup.Source.Value)
	if l.Unresolved = l.Unresolved || !ok; ok {
		l.AddSource(source)
		for _, name := range rollup.Dimensions {
			l.Unresolved = !l.addCut(source, name) || l.Unresolved
		}
	}
	return l
}

// AddMetric adds what a metric's value is made from, which leaves out its target.
func (l *Lineage) AddMetric(name configs.Text) *Lineage {
	l.addMetric(name)
	return l
}

// AddExperiment adds an experiment's log, filter, metrics, activation, cuts and links.
func (l *Lineage) AddExperiment(e *configs.Experiment) *Lineage {
	log, ok := l.model.Project.Sources.Get(e.Assignments.Value)
	if !ok {
		l.Unresolved = true
		return l
	}
	l.AddSource(log).addValues(log, dimensionsFirst, e.Where)
	var events []*configs.Source
	for _, use := range append(slices.Clip(e.Metrics), configs.ExperimentMetric{Metric: e.Activation}) {
		if l.addValues(log, columnsFirst, use.Covariate); use.Metric.IsSet() {
			own, ends := l.addMetric(use.Metric)
			events = slices.Concat(events, own, ends)
		}
	}
	for _, name := range append(slices.Clip(e.Dimensions), e.Strata) {
		if !name.IsSet() || l.addCut(log, name) {
			continue
		}
		found := false
		for _, source := range events {
			found = l.addCut(source, name) || found
		}
		l.Unresolved = l.Unresolved || !found
	}
	for _, source := range events {
		if !slices.Contains(SubjectNames(source), e.Subject) {
			for _, link := range l.model.Links(source, e.Subject) {
				l.AddSource(link.Source)
			}
		}
	}
	return l
}

// Link is a way from a source's rows to a subject that they lack.
type Link struct {
	Source *configs.Source
	// Own is the link's key for the subject that is wanted, and Other for the one that the rows have.
	Own, Other configs.Key
}

// Links returns every way in which a `links` source pairs one of a source's subjects with another subject.
func (m *Model) Links(source *configs.Source, subject string) (links []Link) {
	has := SubjectNames(source)
	for _, candidate := range m.Project.Sources.All() {
		own := slices.IndexFunc(candidate.Links, func(key configs.Key) bool { return key.Subject == subject })
		for _, other := range candidate.Links {
			if own >= 0 && slices.Contains(has, other.Subject) {
				links = append(links, Link{candidate, candidate.Links[own], other})
			}
		}
	}
	return links
}

// AddReport adds a report's metrics, filters and cuts, the targets that it shows, and the experiments that it can list.
func (l *Lineage) AddReport(report *configs.Report) *Lineage {
	for _, section := range report.Sections {
		if section.Experiments == nil {
			l.addTable(section)
			continue
		}
		for _, name := range section.Metrics {
			l.addMetric(name)
		}
		for _, e := range section.Experiments.Ending {
			l.AddExperiment(e)
		}
	}
	return l
}

func (l *Lineage) addTable(section configs.Section) {
	narrow := func(sources []*configs.Source) {
		for _, source := range sources {
			l.addValues(source, dimensionsFirst, section.Where...)
			for _, name := range slices.Concat(section.By...) {
				l.Unresolved = !l.addCut(source, name) || l.Unresolved
			}
		}
	}
	for _, name := range section.Metrics {
		sources, _ := l.addMetric(name)
		narrow(sources)
		if metric, ok := l.model.Project.Metrics.Get(name.Value); ok && metric.Target.IsSet() && section.CompareTarget.IsSet() {
			sources, _ = l.addMetric(metric.Target)
			// A plan often lacks a report's cuts and filters, and is then left out of those rows.
			unresolved := l.Unresolved
			narrow(sources)
			l.Unresolved = unresolved
		}
	}
}
