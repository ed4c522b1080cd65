package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/cache"
	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
	"github.com/noctua-metrics/noctua/metrics"
)

const allMetrics = "metrics"

// Schema is the virtual tables of a project, as some visitors see it.
type Schema struct {
	Tables []pgsql.Table
	// Key differs whenever the tables do.
	Key string

	tables []*table
}

// table is a virtual table. It has either facts or a way to list its rows.
type table struct {
	pgsql.Table
	// facts says what each column is.
	facts []fact
	// source is set in a table of one source.
	source *configs.Source
	list   func(p *planner, fields []*field, filters []*expr) rows
}

// fact is a column of a table of metrics: the date, a dimension or a metric.
type fact struct {
	isDate bool
	// dimension is the name that a query asks for it by.
	dimension string
	metric    *metrics.Metric
	// cuts are the dimensions that the metric has.
	cuts    []string
	measure measure
	// isOfItsPeriod is set where the values of several periods do not add up.
	isOfItsPeriod bool
	// followsOthers is set for a plan, whose open-ended range is that of the actuals beside it.
	followsOthers bool
}

// Schemas keeps the schemas of the latest definitions. It is safe for concurrent use.
type Schemas struct {
	kept *lru.Cache[*configs.Project, *Schema]
}

// NewSchemas returns an empty cache.
func NewSchemas() *Schemas {
	kept, _ := lru.New[*configs.Project, *Schema](32) // only a size under 1 fails
	return &Schemas{kept}
}

// Of returns the tables that a view has.
func (s *Schemas) Of(view *app.View) *Schema {
	schema, ok := s.kept.Get(view.Project)
	if !ok {
		schema = newSchema(metrics.NewModel(view.Project, nil, view.Now))
		s.kept.Add(view.Project, schema)
	}
	return schema
}

func newSchema(model *metrics.Model) *Schema {
	var all []fact
	bySource := map[*configs.Source][]fact{}
	for _, name := range model.Project.Metrics.Names() {
		metric, err := model.Metric(configs.Text{Value: name})
		if err != nil || len(metric.Aggregates) == 0 { // `noctua check` says why
			continue
		}
		f := metricFact(metric, model.Dimensions(metric))
		f.followsOthers = model.FollowsOthers(metric)
		if all = append(all, f); len(metric.Sources()) == 1 {
			bySource[metric.Sources()[0]] = append(bySource[metric.Sources()[0]], f)
		}
	}
	s := &Schema{tables: []*table{factTable(model, allMetrics, "Every metric and dimension. Not every pair of them goes together.", all), reportCells(), scorecardResults()}}
	for _, source := range model.Project.Sources.All() {
		if len(bySource[source]) > 0 {
			name := freeName(source.Name, "_source", func(name string) bool { return s.table(name) != nil })
			t := factTable(model, name, cmp.Or(source.Description, "The metrics of source "+source.Name+", with all that they can be cut by."), bySource[source])
			t.source, s.tables = source, append(s.tables, t)
		}
	}
	for _, t := range s.tables {
		s.Tables = append(s.Tables, t.Table)
	}
	s.Key = cache.Key(fmt.Sprintf("%#v", s.Tables))
	return s
}

func freeName(name, suffix string, taken func(string) bool) string {
	for taken(name) {
		name += suffix
	}
	return name
}

func (s *Schema) table(name string) *table {
	if at := slices.IndexFunc(s.tables, func(t *table) bool { return isName(t.Name, name) }); at >= 0 {
		return s.tables[at]
	}
	return nil
}

// isName reports whether a name from a statement means one of ours. The parser keeps only 63 bytes of it.
func isName(ours, written string) bool {
	const kept = 63
	return strings.EqualFold(ours, written) || len(ours) > kept && strings.EqualFold(strings.ToValidUTF8(ours[:kept], ""), written)
}

func factTable(model *metrics.Model, name, description string, measured []fact) *table {
	t := &table{Table: pgsql.Table{Name: name, Description: description}}
	add := func(column pgsql.Column, f fact) { t.Columns, t.facts = append(t.Columns, column), append(t.facts, f) }
	if slices.ContainsFunc(measured, func(f fact) bool { return f.metric.HasDays() }) {
		add(pgsql.Column{Name: "date", Type: pgsql.Date, Description: "The day, in the project's time zone"}, fact{isDate: true})
	}
	// A metric keeps its name, and a dimension gives way to it.
	taken := map[string]bool{"date": true, "partial": true}
	for _, f := range measured {
		taken[strings.ToLower(f.metric.Name)] = true
	}
	listed := map[string]bool{}
	for _, f := range measured {
		for _, cut := range f.cuts {
			if listed[strings.ToLower(cut)] {
				continue
			}
			column := pgsql.Column{Name: freeName(cut, "_dimension", func(name string) bool { return taken[strings.ToLower(name)] }), Type: pgsql.Text}
			listed[strings.ToLower(cut)], taken[strings.ToLower(column.Name)] = true, true
			if dimension, found, _ := model.FindDimension(f.metric.Sources()[0], configs.Text{Value: cut}); found {
				column.Description = dimension.Definition.Description
			}
			if column.Name != cut {
				cut = `"` + cut + `"` // the same dimension, under a name that no column of a result has
			}
			add(column, fact{dimension: cut})
		}
	}
	for _, f := range measured {
		name := f.metric.Name
		if strings.EqualFold(name, "date") {
			name += "_metric"
		}
		add(pgsql.Column{Name: name, Type: pgsql.Float, Description: cmp.Or(f.metric.Description, f.metric.Label)}, f)
	}
	return t
}

// needsDays reports whether a metric reads other days than its range's, or only some of them.
func (f *fact) needsDays() bool {
	return slices.ContainsFunc(f.metric.Aggregates, metrics.Aggregate.NeedsDays)
}

// hasAll reports whether a metric can be cut and filtered by some dimensions and the date.
func (f *fact) hasAll(cuts []*field) bool {
	return !slices.ContainsFunc(cuts, func(cut *field) bool {
		if cut.isDate() {
			return !f.metric.HasDays()
		}
		return !slices.ContainsFunc(f.cuts, func(name string) bool { return strings.EqualFold(name, strings.Trim(cut.fact.dimension, `"`)) })
	})
}

// overNoRows returns a metric's value where nothing went into it, given what a sum is then: 0, or NaN for null.
func (f *fact) overNoRows(sum float64) any {
	var inputs []float64
	for _, a := range f.metric.Aggregates {
		input, ok := map[configs.Agg]float64{configs.Count: 0, configs.Distinct: 0, configs.Sum: sum}[a.Agg]
		if !ok {
			input = math.NaN()
		}
		inputs = append(inputs, input)
	}
	return finite(f.metric.Formula.Value(inputs))
}
