// Package monitor holds sources to their data checks, finds metrics' anomalies, and tells their owners.
package monitor

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/monitor/band"
	"github.com/noctua-metrics/noctua/metrics"
)

// Scope says which days matter. The zero value is each source's latest complete ones.
type Scope struct {
	Through *calendar.Date
	// Since, if it is earlier than a source's own `days` reach, is the first.
	Since *calendar.Date
}

type checker struct {
	metrics.Inspection
	*configs.Checks
	ctx context.Context
	// historyFrom is the first day that says what is usual.
	historyFrom calendar.Date
	findings    []Finding
}

// Check runs a source's checks.
func Check(ctx context.Context, model *metrics.Model, source *configs.Source, scope Scope) ([]Finding, error) {
	if source.Checks == nil {
		return nil, nil
	}
	model.Engine.Progress("Checking "+source.Name, 0, 0)
	c := &checker{Inspection: metrics.Inspection{Model: model, Source: source, Days: metrics.AllTime}, Checks: source.Checks, ctx: ctx}
	if source.IsCheckedByDay() {
		if err := c.chooseDays(scope); err != nil {
			return nil, err
		}
	}
	for _, check := range []func() error{c.rows, c.nulls, c.keys, c.freshness} {
		if err := check(); err != nil {
			return nil, err
		}
	}
	return c.findings, nil
}

func (c *checker) chooseDays(scope Scope) error {
	coverage, err := c.Model.SourceCoverage(c.ctx, c.Source)
	if err != nil {
		return err
	}
	last := min(coverage.Loaded.To, c.Model.Today())
	if scope.Through != nil {
		last = min(last, *scope.Through)
	}
	first := last + 1 - calendar.Date(c.Checks.Days)
	if scope.Since != nil {
		first = max(min(first, *scope.Since), last+1-configs.MaxCheckedDays)
	}
	history := calendar.Range{From: first, To: last}
	if c.Rows != nil && c.Rows.Usual {
		history.From -= band.Memory
	}
	if !coverage.IsEmpty() {
		if coverage, err = c.Model.CoverageOver(c.ctx, metrics.Aggregate{Source: c.Source}, history); err != nil {
			return err
		}
	}
	c.historyFrom = max(history.From, coverage.Loaded.From)
	c.Inspection.Days = calendar.Range{From: max(first, c.historyFrom), To: last}
	return nil
}

func (c *checker) isWhole() bool { return c.Inspection.Days == metrics.AllTime }

func isExcepted(checks *configs.Checks, day calendar.Date) bool {
	return checks != nil && slices.ContainsFunc(checks.Except, func(days calendar.Range) bool { return days.Contains(day) })
}

// add records a check that found some faults, latest last, or else what it says of passing.
func (c *checker) add(check, of string, faults []string, passed string) {
	const named = 3
	f := Finding{Source: c.Source.Name, Check: check, Of: of, Status: Pass, Message: passed}
	switch days := c.Inspection.Days; {
	case c.isWhole() || check == "fresh":
	case days.Days() <= 0:
		f.Status, f.Message = Skipped, "no day is complete"
	default:
		f.Days = &days
	}
	if earlier := len(faults) - named; earlier > 0 {
		faults = append(faults[earlier:], "and "+grid.Plural(earlier, "earlier day"))
	}
	if len(faults) > 0 {
		f.Status, f.Message = Fail, strings.Join(faults, "; ")
	}
	c.findings = append(c.findings, f)
}

// A held delivery costs more than an alert, so a count of rows must be further out than a metric.
var usualRows = band.Options{FalseAlarms: 0.1, MinChange: 0.2}

func judgeRows(byDay map[calendar.Date]metrics.Filling, days calendar.Range) []band.Point {
	series := band.Series{Counts: true}
	for day := days.From; day <= days.To; day++ {
		series.Values = append(series.Values, float64(byDay[day].Rows))
	}
	return band.Judge(series, usualRows)
}

func (c *checker) rows() error {
	if c.Rows == nil {
		return nil
	}
	read, days := c.Inspection, c.Inspection.Days
	if c.isWhole() {
		days = calendar.Range{From: metrics.NoDay, To: metrics.NoDay}
	} else if c.Rows.Usual {
		read.Days.From = c.historyFrom
	}
	byDay, err := read.Fillings(c.ctx, nil)
	if err != nil {
		return err
	}
	var points []band.Point
	if c.Rows.Usual {
		points = judgeRows(byDay, read.Days)
	}
	var faults []string
	isJudged := !c.Rows.Usual || c.Rows.Min > 0 || c.Rows.Max < math.MaxInt64
	for day := days.From; day <= days.To; day++ {
		rows, fault := byDay[day].Rows, ""
		if points != nil {
			p := points[day-read.Days.From]
			fault, isJudged = c.unusual(float64(rows), p), isJudged || p.Status != band.Learning
		}
		if rows < c.Rows.Min {
			fault = "under the least allowed, " + whole(float64(c.Rows.Min))
		} else if rows > c.Rows.Max {
			fault = "over the most allowed, " + whole(float64(c.Rows.Max))
		}
		if fault != "" && !isExcepted(c.Checks, day) {
			faults = append(faults, fmt.Sprintf("%s%s, %s", grid.Plural(rows, "row"), on(day), fault))
		}
	}
	c.add("rows", "", faults, grid.Plural(byDay[days.To].Rows, "row")+on(days.To))
	if last := &c.findings[len(c.findings)-1]; !isJudged && last.Status == Pass {
		last.Status, last.Message = Skipped, fmt.Sprintf("it takes %d days of rows to know what is usual", band.LearningDays)
	}
	return nil
}

func (c *checker) unusual(rows float64, p band.Point) string {
	if c.Rows.Within > 0 {
		p.Low, p.High = p.Expected*(1-c.Rows.Within), p.Expected*(1+c.Rows.Within)
	}
	if rows < p.Low || rows > p.High {
		return fmt.Sprintf("where %s to %s are usual", whole(math.Ceil(p.Low)), whole(math.Floor(p.High)))
	}
	return ""
}

func (c *checker) nulls() error {
	if len(c.NotNull) == 0 {
		return nil
	}
	var columns []configs.Text
	for _, check := range c.NotNull {
		columns = append(columns, check.Column)
	}
	byDay, err := c.Fillings(c.ctx, columns)
	if err != nil {
		return err
	}
	var allRows int64
	for _, filling := range byDay {
		allRows += filling.Rows
	}
	for i, check := range c.NotNull {
		var faults []string
		var allBlanks int64
		for _, day := range slices.Sorted(maps.Keys(byDay)) {
			rows := byDay[day].Rows
			blanks := rows - byDay[day].Filled[i]
			if allBlanks += blanks; day == metrics.NoDay { // those with no time are a share of all that were read
				rows = allRows
			}
			if float64(blanks)/float64(rows) > check.Most && !isExcepted(c.Checks, day) {
				fault := fmt.Sprintf("blank in %s of %s%s", whole(float64(blanks)), grid.Plural(rows, "row"), on(day))
				if check.Most > 0 {
					fault += fmt.Sprintf(", over %.4g%%", 100*check.Most)
				}
				faults = append(faults, fault)
			}
		}
		c.add("not_null", check.Column.Value, faults, fmt.Sprintf("blank in %s of %s", whole(float64(allBlanks)), grid.Plural(allRows, "row")))
	}
	return nil
}

func (c *checker) keys() error {
	for _, key := range c.Unique {
		repeats, err := c.Repeats(c.ctx, key, c.Except)
		if err != nil {
			return err
		}
		var faults []string
		if repeats.Keys > 0 {
			fault := fmt.Sprintf("%s with more than one row", grid.Plural(repeats.Keys, "key"))
			if !c.isWhole() {
				fault += " in " + c.Inspection.Days.String()
			}
			faults = append(faults, fmt.Sprintf("%s, such as %.80q, with %d", fault, strings.Join(repeats.Example, ", "), repeats.ExampleRows))
		}
		c.add("unique", joined(key), faults, "no key repeats")
	}
	return nil
}

func (c *checker) freshness() error {
	if c.Fresh == 0 {
		return nil
	}
	zone, limit := c.Model.Project.Timezone, c.Model.Now.Add(-c.Fresh)
	recent := metrics.Inspection{Model: c.Model, Source: c.Source, Days: calendar.Range{From: calendar.DateOf(limit, zone) - 1, To: c.Model.Today()}}
	latest, err := recent.Latest(c.ctx)
	if err != nil {
		return err
	}
	// The words stay the same while the fault lasts, so that it is logged once.
	said := "its rows reach " + latest.In(zone).Format("2006-01-02 15:04 MST")
	if latest.IsZero() {
		said = "it has no row since before " + recent.Days.From.String()
	}
	var faults []string
	if latest.Before(limit) {
		faults = append(faults, fmt.Sprintf("%s, and the latest may be %s old", said, inWords(c.Fresh)))
	}
	c.add("fresh", "", faults, said)
	return nil
}
