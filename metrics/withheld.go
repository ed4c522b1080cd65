package metrics

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/expr"
)

// Withhold returns all that is derived from the closed sources: what rests on one of them or on one of
// their files or tables, and what cannot be shown not to.
func (m *Model) Withhold(ctx context.Context, closed []*configs.Source) configs.Withheld {
	p, withheld := m.Project, configs.Withheld{}
	roots := slices.DeleteFunc(slices.Clone(p.Sources.All()), func(s *configs.Source) bool {
		return !slices.ContainsFunc(closed, func(other *configs.Source) bool { return s == other || m.ShareRows(s, other) })
	})
	judge := func(d *configs.Definition, l *Lineage) {
		if l.Unresolved || slices.ContainsFunc(l.Sources, func(s *configs.Source) bool { return slices.Contains(roots, s) }) {
			withheld[d] = true
		}
	}
	for _, source := range p.Sources.All() {
		judge(&source.Definition, m.Lineage(ctx).AddSource(source))
		for _, dimension := range source.Dimensions.All() {
			judge(&dimension.Definition, m.Lineage(ctx).AddDimension(source, dimension))
		}
	}
	for _, metric := range p.Metrics.All() {
		judge(&metric.Definition, m.Lineage(ctx).AddMetric(configs.Text{Value: metric.Name}))
	}
	for _, experiment := range p.Experiments.All() {
		judge(&experiment.Definition, m.Lineage(ctx).AddExperiment(experiment))
	}
	for _, report := range p.Reports.All() {
		judge(&report.Definition, m.Lineage(ctx).AddReport(report))
	}
	for _, rollup := range p.Rollups.All() {
		judge(&rollup.Definition, m.Lineage(ctx).AddRollup(rollup))
	}
	return withheld
}

// ShareRows reports whether two sources read the same table or file, short of two named sheets of a workbook.
func (m *Model) ShareRows(a, b *configs.Source) bool {
	if a.Table.IsSet() && b.Table.IsSet() {
		return engine.MayBeOneTable(a.Table.Value, b.Table.Value)
	}
	if !a.File.IsSet() || !b.File.IsSet() || a.Sheet != "" && b.Sheet != "" && engine.FoldName(a.Sheet) != engine.FoldName(b.Sheet) {
		return false
	}
	others := m.pathsOf(b)
	for path := range m.pathsOf(a) {
		if others[path] {
			return true
		}
	}
	return false
}

func (m *Model) pathsOf(source *configs.Source) map[string]bool {
	paths, _ := m.filePaths.get(source, func() (map[string]bool, error) {
		paths := Files(source).RealPaths()
		paths[source.File.Value] = true // so that sources of a file that has yet to arrive are alike too
		return paths, nil
	})
	return paths
}

// readsOf parses a `sql:` source.
func (m *Model) readsOf(ctx context.Context, source *configs.Source) (engine.Reads, error) {
	return m.reads.get(source, func() (engine.Reads, error) { return m.Engine.Reads(ctx, source.SQL.Value) })
}

// readsFiles reports whether a query may get at rows other than through the sources that it names.
func (m *Model) readsFiles(reads engine.Reads) bool {
	return reads.Elsewhere || slices.ContainsFunc(reads.Tables, func(name string) bool {
		_, isSource := m.Project.Sources.Get(name)
		return !isSource && !slices.Contains(reads.Own, name)
	})
}

// The checks below stand behind Withhold. Should it ever leave in what it ought to take out, the result
// is this error, and neither data nor another number than the whole project gives.
var errWithheld = errors.New("this needs data that you may not see")

// checkOpening refuses a source that is not the project's own, or that would read a withheld one's rows.
func (m *Model) checkOpening(ctx context.Context, source *configs.Source) error {
	if m.whole == nil {
		return nil
	}
	if own, _ := m.Project.Sources.Get(source.Name); own != source {
		return errWithheld
	}
	var reads engine.Reads
	if source.SQL.IsSet() {
		var err error
		if reads, err = m.readsOf(ctx, source); err != nil || m.readsFiles(reads) {
			return errWithheld
		}
	}
	for _, other := range m.whole.Project.Sources.All() {
		if _, shown := m.Project.Sources.Get(other.Name); !shown && (other.Access != nil && m.ShareRows(source, other) || slices.Contains(reads.Tables, strings.ToLower(other.Name))) {
			return errWithheld
		}
	}
	return nil
}

// checkMeaning refuses a name in the YAML that, in the whole project, is a dimension that is withheld.
// In a request, such a name is simply unknown.
func (m *Model) checkMeaning(source *configs.Source, name *expr.Name, in configs.Text) error {
	if m.whole == nil || in.At.Line == 0 {
		return nil
	}
	start, _ := m.whole.Project.Sources.Get(source.Name)
	meant, found, err := m.whole.findDimension(start, name)
	here, _, _ := m.findDimension(source, name)
	sameHop := func(a, b Hop) bool { return a.Subject == b.Subject && a.Source.Name == b.Source.Name }
	if err != nil || found && (meant.Definition != here.Definition || !slices.EqualFunc(meant.Path, here.Path, sameHop)) {
		return errWithheld
	}
	return nil
}

// lostDimension reports whether a name in the YAML is, in the whole project, one of the source's own dimensions.
func (m *Model) lostDimension(source *configs.Source, name *expr.Name, in configs.Text) bool {
	if m.whole == nil || in.At.Line == 0 {
		return false
	}
	whole, _ := m.whole.Project.Sources.Get(source.Name)
	_, has := whole.Dimensions.Get(name.String())
	return has
}

// requestedDimension resolves a name in a filter that can name only dimensions.
func (r *Rows) requestedDimension(over *relation, name *expr.Name) (expr.Value, error) {
	dimension, found, err := r.model.findDimension(over.source, name)
	if err != nil {
		return expr.Value{}, err
	}
	if !found {
		return expr.Value{}, &expr.Error{Offset: name.Offset(), Message: fmt.Sprintf("source %q has no dimension %q, and a filter here can name only dimensions", over.source.Name, name),
			Hint: dimensionHint(name.String(), r.model.DimensionNames(over.source))}
	}
	_, isColumn := over.table.Column(name.String())
	if _, isSubject := subjectKey(over.source, name.String()); (isColumn || isSubject) && len(name.Parts) == 1 && len(dimension.Path) > 0 {
		// On the command line it would be the column, and one filter must not give two numbers.
		return expr.Value{}, &expr.Error{Offset: name.Offset(), Message: fmt.Sprintf("%q is both a column of source %q and a dimension of another", name, over.source.Name),
			Hint: "write " + dimension.Path.qualify(name.String())}
	}
	return r.dimension(over, dimension)
}
