package metrics

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// SourceSummary is what checking a source found.
type SourceSummary struct {
	Name   string
	Rows   int64
	Loaded *calendar.Range // nil with no time, or no complete day
	Notes  []string
}

// sourceCheck gathers every expression that the definitions have over one source.
type sourceCheck struct {
	rows        *Rows
	expressions []string
	// operands are those of the aggregates.
	operands []Operand
	faults   []error
}

func (c *sourceCheck) add(sql string, err error) {
	if c.faults = append(c.faults, err); err == nil && sql != "" && !slices.Contains(c.expressions, sql) {
		c.expressions = append(c.expressions, sql)
	}
}

// Check holds every source and metric against all of the data. It returns the sound sources, and
// the faults of everything else.
func (m *Model) Check(ctx context.Context) ([]SourceSummary, error) {
	var faults []error
	checks := map[*configs.Source]*sourceCheck{}
	for _, source := range m.Project.Sources.All() {
		rows, err := m.Rows(ctx, source)
		if faults = append(faults, err); err == nil {
			checks[source] = &sourceCheck{rows: rows}
			checks[source].addDefinition()
		}
	}
	for _, definition := range m.Project.Metrics.All() {
		metric, err := m.Metric(configs.Text{Value: definition.Name})
		if faults = append(faults, err); err != nil {
			continue
		}
		for _, aggregate := range metric.Aggregates {
			if c := checks[aggregate.Source]; c != nil {
				c.addAggregate(aggregate)
			}
		}
	}
	var summaries []SourceSummary
	for _, source := range m.Project.Sources.All() {
		if c := checks[source]; c != nil {
			m.Engine.Progress("Checking "+source.Name, 0, 0)
			summary, err := c.run(ctx)
			if err = errors.Join(append(c.faults, err)...); err == nil {
				summaries = append(summaries, summary)
			}
			faults = append(faults, err)
		}
	}
	return summaries, errors.Join(faults...)
}

func (c *sourceCheck) addAggregate(aggregate Aggregate) {
	if aggregate.Converts != nil {
		// Its rows are checked with the metrics at its ends, so its costly join is resolved but not run.
		rows, err := c.rows.model.Rows(c.rows.ctx, aggregate.Source)
		if err == nil {
			_, err = rows.Operand(aggregate)
		}
		c.add("", err)
		return
	}
	operand, err := c.rows.Operand(aggregate)
	if c.add("", err); err == nil {
		c.operands = append(c.operands, operand)
	}
}

// shared returns the operands' filters and values apart, which is far fewer expressions.
func (c *sourceCheck) shared() (expressions []string) {
	choices := map[string][]string{} // by their key, the filters that can be tested together
	for _, operand := range c.operands {
		if choice := operand.Choice; choice.Key != "" && choice.Rest == "" {
			choices[choice.Key], operand.Filter = append(choices[choice.Key], choice.Among), ""
		}
		expressions = append(expressions, operand.Filter, operand.Value)
	}
	for _, key := range slices.Sorted(maps.Keys(choices)) {
		const together = 100 // which keeps a statement within any engine's size
		for lists := range slices.Chunk(choices[key], together) {
			// Only the key can trip on a row, so the constants meet just the rows that have none.
			expressions = append(expressions, expr.OnlyIf(key+" IS NULL", isAmong(key, lists)))
		}
	}
	return expressions
}

// evaluate works the source's own expressions and some more out on every row, which is what trips on a value that cannot be read.
func (c *sourceCheck) evaluate(ctx context.Context, from string, more []string) (rows int64, err error) {
	d := c.rows.dialect()
	for left := grid.AppendNew(slices.Clip(c.expressions), more...); ; {
		sql := "SELECT count(*)"
		for taken := 1; len(left) > 0 && taken < d.MaxColumns && len(sql) < d.MaxBytes/2; taken++ {
			sql, left = sql+", "+d.Evaluate.Of(left[0]), left[1:]
		}
		err = c.rows.model.Engine.Rows(ctx, sql+" FROM "+from, func(row engine.Row) error {
			rows = row.Int(0)
			return nil
		})
		if len(left) == 0 || err != nil {
			return rows, err
		}
	}
}

func (c *sourceCheck) addDefinition() {
	r, source := c.rows, c.rows.Source()
	for _, key := range slices.Concat(source.Subjects, source.Describes, source.Links) {
		id, err := r.id(r.root, key.Column)
		c.add(id.SQL, err)
	}
	_, err := r.sampleKeys()
	c.add("", err)
	if log := source.Assignments; log != nil {
		c.add(r.Label(log.Variant))
		if log.Experiment.IsSet() {
			c.add(r.Label(log.Experiment))
		}
	}
	var labels []string
	for _, dimension := range source.Dimensions.All() {
		label, err := r.Segment(Dimension{Definition: dimension})
		if c.add(label, err); err == nil {
			labels = append(labels, "nullif("+label+", '')")
		}
	}
	for _, key := range source.Describes {
		c.faults = append(c.faults, r.CheckDescribes(key.Subject, labels))
	}
}

func (c *sourceCheck) run(ctx context.Context) (SourceSummary, error) {
	r, source := c.rows, c.rows.Source()
	summary := SourceSummary{Name: source.Name}
	from, err := r.From()
	if err != nil {
		return summary, err
	}
	if summary.Rows, err = c.evaluate(ctx, from, c.shared()); r.model.Engine.MayBeOfARow(ctx, err) {
		var own []string // which leave out the rows that the filters do
		for _, operand := range c.operands {
			own = append(own, expr.OnlyIf(operand.Filter, cmp.Or(operand.Value, "1")))
		}
		summary.Rows, err = c.evaluate(ctx, from, own)
	}
	if summary.Notes = r.Notes(); !source.Time.IsSet() && source.Valid == nil {
		return summary, err
	}
	coverage, coverageErr := r.model.sourceCoverage(ctx, source, !source.Time.IsSet())
	if coverageErr == nil {
		if summary.Notes = slices.Concat(summary.Notes, coverage.Notes); !coverage.IsEmpty() {
			summary.Loaded = &coverage.Loaded
		}
	}
	return summary, errors.Join(err, coverageErr)
}
