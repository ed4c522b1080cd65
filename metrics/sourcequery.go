package metrics

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/dialect"
	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/internal/grid"
)

type queryKey struct {
	source         *configs.Source
	daily, allTime bool
	filter         string
}

// sourceQuery is one read of a source: every total, for every cut and range.
type sourceQuery struct {
	queryKey
	rows           *Rows
	where          string
	totals         []total
	dimensions     []string // SQL
	dimensionNames []string
	asked          []configs.Text // the filters behind where, as are picks
	picks          []Pick
	cuts           []*cut
	ranges         []calendar.Range
	rangeIndex     map[calendar.Range]int

	// These are set once nothing more will be asked.
	timeline timeline
	clock    engine.Clock
	from     string
	// byRange is set where totals that do not merge are wanted for overlapping ranges or several cuts.
	// Rows are then grouped by the ranges themselves, and not by slices that are added up later.
	byRange bool
	// isSliced is set where from gives totals that already have their slices, as a rollup does.
	isSliced bool
}

type total struct {
	name string
	Operand
	agg        configs.Agg
	percentile float64
	estimate   bool
}

// merges reports whether the total over two sets of rows follows from its values over each.
func (t total) merges() bool { return t.agg != configs.Distinct && t.agg != configs.Percentile }

func (q *sourceQuery) addTotal(aggregate Aggregate) (int, error) {
	operand, err := q.rows.Operand(aggregate)
	if err != nil {
		return 0, err
	}
	wanted := total{aggregate.Name, operand, aggregate.Agg, aggregate.Percentile, aggregate.Estimate}
	at := slices.IndexFunc(q.totals, func(t total) bool {
		t.name = wanted.name
		return t == wanted
	})
	if at < 0 {
		at, q.totals = len(q.totals), append(q.totals, wanted)
	}
	return at, nil
}

// isFull reports whether another total might take the query past its engine's limits.
func (q *sourceQuery) isFull() bool {
	d, size := q.rows.dialect(), 0
	if len(q.totals) >= d.MaxColumns/2 {
		return true
	}
	for _, t := range q.totals {
		size += len(t.Filter) + len(t.Value) + 2*len(d.Percentile)
	}
	return size > d.MaxBytes/2
}

// segmentSQL returns the values of a cut's dimensions, with the empty text for blank.
func (q *sourceQuery) segmentSQL(metric *Metric, names []configs.Text) ([]string, error) {
	var labels []string
	for _, name := range names {
		dimension, found, err := q.rows.model.FindDimension(q.source, name)
		if err != nil {
			return nil, err
		}
		if !found {
			hint := dimensionHint(name.Value, q.rows.model.Dimensions(metric))
			if _, isColumn := q.rows.root.table.Column(name.Value); isColumn {
				hint += fmt.Sprintf("; to use that column, add it to the `dimensions` of source %q", q.source.Name)
			}
			return nil, &UnreachableError{Cause: name.Problem(0, fmt.Sprintf("%s cannot be cut by %q", metric.Name, name.Value), hint)}
		}
		sql, err := q.rows.Segment(dimension)
		if err != nil {
			return nil, err
		}
		labels = append(labels, sql)
	}
	return labels, nil
}

func (q *sourceQuery) addCut(metric *Metric, names []configs.Text) (*cut, error) {
	labels, err := q.segmentSQL(metric, names)
	if err != nil {
		return nil, err
	}
	if q.rows.sample != nil {
		labels, names = append(labels, q.rows.sample.groupSQL()), append(slices.Clip(names), configs.Text{Value: "(sample)"})
	}
	wanted := &cut{}
	for i, sql := range labels {
		if !slices.Contains(q.dimensions, sql) {
			q.dimensions, q.dimensionNames = append(q.dimensions, sql), append(q.dimensionNames, names[i].Value)
		}
		wanted.dimensions = append(wanted.dimensions, slices.Index(q.dimensions, sql))
	}
	if i := slices.IndexFunc(q.cuts, func(c *cut) bool { return slices.Equal(c.dimensions, wanted.dimensions) }); i >= 0 {
		return q.cuts[i], nil
	}
	q.cuts = append(q.cuts, wanted)
	return wanted, nil
}

func (q *sourceQuery) addRange(days calendar.Range) {
	if _, ok := q.rangeIndex[days]; !ok {
		q.rangeIndex[days], q.ranges = len(q.ranges), append(q.ranges, days)
	}
}

func (q *sourceQuery) prepare() (err error) {
	q.timeline = newTimeline(q.ranges)
	q.rows.days = q.timeline.runs
	if !q.allTime {
		if q.clock, err = q.rows.Clock(); err != nil {
			return err
		}
	}
	q.byRange = !q.merges() && (len(q.cuts) > 1 || slices.ContainsFunc(q.ranges, func(r calendar.Range) bool {
		first, end := q.timeline.slicesOf(r)
		return end-first > 1
	}))
	q.from, err = q.rows.From()
	return err
}

func (q *sourceQuery) merges() bool {
	return !slices.ContainsFunc(q.totals, func(t total) bool { return !t.merges() })
}

// buckets returns the groups of time that make up a range.
func (q *sourceQuery) buckets(days calendar.Range) (first, end int) {
	if q.byRange {
		return q.rangeIndex[days], q.rangeIndex[days] + 1
	}
	return q.timeline.slicesOf(days)
}

// filters returns the condition on all rows, and what each total adds to it. Rows that no total takes
// are left out, which lets the engine skip them early.
func (q *sourceQuery) filters() (shared string, own []string) {
	const maxAlternatives = 3 // more would cost more to test twice than they could save
	var different []string
	for _, t := range q.totals {
		if own = append(own, t.Filter); len(different) <= maxAlternatives && !slices.Contains(different, t.Filter) {
			different = append(different, t.Filter)
		}
	}
	switch {
	case len(different) == 1:
		return different[0], make([]string, len(own))
	case len(different) <= maxAlternatives && !slices.Contains(different, ""):
		return "(" + strings.Join(different, " OR ") + ")", own
	}
	return "", own
}

// rowSQL returns a row's slice, the condition on all rows, and what each total adds to that.
func (q *sourceQuery) rowSQL() (slice, where string, own []string) {
	zone := q.rows.model.Project.Timezone
	shared, own := q.filters()
	if q.isSliced {
		return "slice", q.where, own
	}
	if q.allTime {
		return "0", expr.And(q.where, shared), own
	}
	return q.timeline.sliceSQL(q.rows.dialect(), q.clock, zone), expr.And(q.timeline.withinSQL(q.clock, zone), q.where, shared), own
}

func (t total) aggregate(d *dialect.Dialect, value string) string {
	switch {
	case t.agg == configs.Distinct:
		return "count(DISTINCT " + value + ")"
	case t.agg == configs.Percentile && t.estimate:
		return d.RoughPercentile.Of(value, grid.Exact(t.percentile/100))
	case t.agg == configs.Percentile:
		return d.Percentile.Of(value, grid.Exact(t.percentile/100))
	}
	return string(t.agg) + "(" + value + ")"
}

// print writes the query, for the rows that also meet a further condition. Each row of its result has
// a bucket, the dimensions, for each of those whether it is left out of the row's cut, and the totals.
func (q *sourceQuery) print(further string) string {
	if keys := q.sharedKeys(); keys != nil {
		if sql := q.printBy(keys, further); len(sql) <= q.rows.dialect().MaxBytes {
			return sql
		}
	}
	return q.printBy(nil, further)
}

func (q *sourceQuery) dimensionAliases() (names []string) {
	for i := range q.dimensions {
		names = append(names, fmt.Sprint("d", i))
	}
	return names
}

func (q *sourceQuery) printBy(keys []string, further string) string {
	slice, where, own := q.rowSQL()
	items, dimensions := []string{slice + " AS slice"}, q.dimensionAliases()
	for i, sql := range q.dimensions {
		if !q.merges() { // null and the empty text are one segment, which cannot be put together afterwards
			sql = "coalesce(" + sql + ", '')"
		}
		items = append(items, sql+" AS "+dimensions[i])
	}
	grouped := slices.Concat([]string{"slice"}, dimensions)
	for i, key := range keys {
		items, grouped = append(items, fmt.Sprintf("%s AS k%d", q.chosenValues(key), i)), append(grouped, fmt.Sprint("k", i))
	}
	families, familyOf := q.families(keys, own)
	aggregates := make([]string, len(families))
	for i, f := range families {
		value := expr.OnlyIf(f.Filter, cmp.Or(f.Value, "1"))
		if aggregates[i] = f.aggregate(q.rows.dialect(), fmt.Sprintf("v%d", i)); value == "1" {
			aggregates[i] = "count(*)"
		} else {
			items = append(items, fmt.Sprintf("%s AS v%d", value, i))
		}
	}
	with, bucket, from := "WITH "+q.sourceRows(items, expr.And(where, further)), "slice", "source_rows"
	if q.merges() && (len(q.cuts) > 1 || q.byRange || keys != nil) {
		// Crossing the cuts first takes each row into one group, and not into one for every cut and range.
		parts := slices.Clone(grouped)
		for i, aggregate := range aggregates {
			parts = append(parts, fmt.Sprintf("%s AS v%d", aggregate, i))
		}
		with, from = with+", parts AS (SELECT "+strings.Join(parts, ", ")+" FROM source_rows GROUP BY "+positions(len(grouped))+")", "parts"
		aggregates = make([]string, len(q.totals))
		for i, t := range q.totals {
			part := fmt.Sprint("v", familyOf[i])
			if key := slices.Index(keys, t.Choice.Key); key >= 0 {
				part = expr.OnlyIf(fmt.Sprintf("k%d IN (%s)", key, t.Choice.Among), part)
			}
			if t.agg == configs.Count {
				t.agg = configs.Sum
			}
			aggregates[i] = t.aggregate(q.rows.dialect(), part)
		}
	}
	if q.byRange {
		bucket, from = "period", from+" JOIN periods USING (slice)"
		with += ", periods AS (" + q.timeline.periodsSQL(q.rows.dialect(), q.ranges) + ")"
	}
	return with + q.printGrouping(bucket, dimensions, aggregates, from)
}

// sourceRows returns the table of a WITH clause that reads the source.
func (q *sourceQuery) sourceRows(items []string, where string) string {
	if where != "" {
		where = "\n  WHERE " + where
	}
	return "source_rows AS (\n  SELECT " + strings.Join(items, ",\n    ") + "\n  FROM " + q.from + where + "\n)"
}

func (q *sourceQuery) printGrouping(bucket string, dimensions, aggregates []string, from string) string {
	items := append([]string{bucket}, dimensions...)
	var sets []string
	for _, c := range q.cuts {
		set := []string{bucket}
		for _, d := range slices.Compact(slices.Sorted(slices.Values(c.dimensions))) {
			set = append(set, dimensions[d])
		}
		sets = grid.AppendNew(sets, strings.Join(set, ", "))
	}
	grouping := sets[0]
	if len(q.cuts) > 1 {
		grouping = "GROUPING SETS ((" + strings.Join(sets, "), (") + "))"
		for _, d := range dimensions {
			items = append(items, "grouping("+d+") AS all_"+d)
		}
	}
	for i, t := range q.totals {
		items = append(items, "CAST("+aggregates[i]+" AS DOUBLE PRECISION) AS "+engine.Identifier(t.name))
	}
	return "\nSELECT " + strings.Join(items, ", ") + "\nFROM " + from + "\nGROUP BY " + grouping
}
