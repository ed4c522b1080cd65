package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
	"github.com/noctua-metrics/noctua/reports"
	"github.com/noctua-metrics/noctua/scorecard"
)

// Both tables begin with a name and an as-of day, and only the results that the filters on those ask for are worked out.
const namePlace, asOfPlace = 0, 1

func columnsOf(t pgsql.Type, names string) (columns []pgsql.Column) {
	for name := range strings.FieldsSeq(names) {
		columns = append(columns, pgsql.Column{Name: name, Type: t})
	}
	return columns
}

func numbers(values ...grid.Float) (r row) {
	for _, value := range values {
		r = append(r, finite(float64(value)))
	}
	return r
}

func orNull[T any](value *T) any {
	if value == nil {
		return nil
	}
	return *value
}

func (p *planner) noteOf(name string, notes []string) {
	for _, note := range notes {
		p.note(name + ": " + note)
	}
}

var reportComparisons = append(slices.Clone(calendar.ComparisonNames), string(reports.Target))

func reportCells() *table {
	columns := slices.Concat(
		columnsOf(pgsql.Text, "report"), columnsOf(pgsql.Date, "as_of"), columnsOf(pgsql.Text, "section filter metric dimension segment"), columnsOf(pgsql.Bool, "is_other"),
		columnsOf(pgsql.Text, "period"), columnsOf(pgsql.Date, "first_day last_day"), columnsOf(pgsql.Float, "value"))
	for _, name := range reportComparisons {
		columns = append(columns, columnsOf(pgsql.Float, name+"_base "+name+"_change "+name+"_growth")...)
	}
	t := &table{Table: pgsql.Table{Name: "report_cells", Description: "Each report's values by metric, segment and period. A total has no dimension.", Columns: append(columns, columnsOf(pgsql.Text, "notes")...)}}
	t.list = func(p *planner, fields []*field, filters []*expr) rows {
		return func(yield func(row) bool) {
			p.wanted(p.view.Project.Reports.Names(), fields, filters, func(name string, asOf *calendar.Date) bool {
				report, err := p.view.Report(p.ctx, name, asOf)
				check(err)
				checkWhole(report.Value.Failures)
				if !p.isAsOf(name, asOf, &report.Value.AsOf) {
					return true
				}
				p.noteOf(name, report.Value.Notes)
				return !slices.ContainsFunc(report.Value.Cells, func(cell reports.Cell) bool { return !yield(cellRow(report.Value, cell)) })
			})
		}
	}
	return t
}

func cellRow(report *reports.Report, cell reports.Cell) row {
	dimensions := slices.Sorted(maps.Keys(cell.Segment))
	labels := make([]string, len(dimensions))
	for i, name := range dimensions {
		if value := cell.Segment[name]; value != nil {
			labels[i] = *value
		}
	}
	r := row{
		report.Report, report.AsOf.Midnight(), label(cell.Section), label(strings.Join(cell.Where, "; ")), cell.Metric, label(strings.Join(dimensions, ", ")),
		label(strings.Join(labels, ", ")), cell.IsOther, string(cell.Period), cell.From.Midnight(), cell.To.Midnight(), finite(float64(cell.Value)),
	}
	for _, name := range reportComparisons {
		if change, ok := cell.Compare[calendar.Comparison(name)]; ok {
			r = append(r, numbers(change.Base, change.Change, change.Growth)...)
		} else {
			r = append(r, nil, nil, nil)
		}
	}
	return append(r, label(strings.Join(cell.Notes, " ")))
}

func scorecardResults() *table {
	t := &table{Table: pgsql.Table{Name: "scorecard_results", Description: "Each experiment's results by metric, variant and segment. An overall row has no dimension.", Columns: slices.Concat(
		columnsOf(pgsql.Text, "experiment"), columnsOf(pgsql.Date, "as_of"), columnsOf(pgsql.Bool, "final"), columnsOf(pgsql.Text, "decision failed_checks metric role variant dimension segment"),
		columnsOf(pgsql.Int8, "control_subjects subjects"), columnsOf(pgsql.Float, "control_mean mean delta delta_low delta_high lift lift_low lift_high p_value"),
		columnsOf(pgsql.Text, "verdict guardrail notes"),
	)}}
	t.list = func(p *planner, fields []*field, filters []*expr) rows {
		return func(yield func(row) bool) {
			p.wanted(p.view.Project.Experiments.Names(), fields, filters, func(name string, asOf *calendar.Date) bool {
				computed, err := p.view.Scorecard(p.ctx, name, scorecard.Options{AsOf: asOf})
				check(err)
				card := computed.Value
				checkWhole(card.Failures)
				if !p.isAsOf(name, asOf, card.AsOf) {
					return true
				}
				p.noteOf(name, card.Notes)
				var failed []string
				for _, c := range card.Checks {
					if c.Status != scorecard.Pass {
						p.noteOf(name, []string{c.Message})
					}
					if c.Status == scorecard.Fail {
						failed = append(failed, c.Check)
					}
				}
				return !slices.ContainsFunc(card.Results, func(result scorecard.Result) bool { return !yield(resultRow(card, failed, result)) })
			})
		}
	}
	return t
}

func resultRow(card *scorecard.Scorecard, failedChecks []string, r scorecard.Result) row {
	var asOf any
	if card.AsOf != nil {
		asOf = card.AsOf.Midnight()
	}
	return slices.Concat(
		row{card.Experiment, asOf, card.Final, string(card.Decision), label(strings.Join(failedChecks, ", ")), r.Metric, string(r.Role), r.Variant, orNull(r.Dimension), orNull(r.Segment), r.ControlSubjects, r.Subjects},
		numbers(r.ControlMean, r.Mean, r.Delta, r.DeltaLow, r.DeltaHigh, r.Lift, r.LiftLow, r.LiftHigh, r.PValue),
		row{string(r.Verdict), label(string(r.Guardrail)), label(strings.Join(r.Notes, " "))})
}
