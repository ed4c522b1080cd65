package survey

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/catalog/ingest"
	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/metrics"
)

const (
	// About this many rows are looked at: a random share of a file's, and the first that a warehouse finds.
	fileSample      = 1_000_000
	warehouseSample = 100_000
	// scanTime is how long a warehouse is given to count a larger table's rows and find its days.
	scanTime = time.Minute
	// Visitors can cut only by dimensions. Of another column they see only values that are plainly
	// categories, and ranges of numbers, so that a profile shows nobody's address or pay.
	mostCategories = 50
	leastSharing   = 5
	leastNumbers   = 20
	shownBars      = 12
	mostColumns    = 200
)

// Source returns a source's columns and, if asked, their profiles. They belong to its table, if it has one.
func Source(ctx context.Context, model *metrics.Model, source *configs.Source, profiled bool) (catalog.Snapshot, error) {
	table, err := model.Table(ctx, source)
	if err != nil {
		return catalog.Snapshot{}, err
	}
	own := nodeOf(catalog.Source, &source.Definition)
	node := catalog.Node{ID: cmp.Or(tableOf(model.Project, source).ID, own.ID), Description: own.Description, Owners: own.Owners, AllColumns: true, Supplement: true}
	if source.File.IsSet() {
		node.Updated = metrics.Files(source).Modified().UTC().Truncate(time.Second)
	}
	for _, column := range table.Columns {
		c := catalog.Column{Name: column.Name, Type: column.TypeName()}
		if dimension := dimensionOn(source, column.Name); dimension != nil {
			c.Description = dimension.Description
		}
		node.Columns = append(node.Columns, c)
	}
	if profiled {
		err = (&profiler{ctx: ctx, engine: model.Engine, table: table, source: source, zone: model.Project.Timezone}).profile(&node)
	}
	facts := catalog.Node{ID: own.ID, Updated: node.Updated, Rows: node.Rows, FirstDay: node.FirstDay, LastDay: node.LastDay, Supplement: true}
	return catalog.Snapshot{Precedence: ingest.GuessedPrecedence, Nodes: []catalog.Node{facts, node}}, err
}

func dimensionOn(source *configs.Source, column string) *configs.Dimension {
	for _, dimension := range source.Dimensions.All() {
		if engine.FoldName(dimension.Expr.Value) == engine.FoldName(column) {
			return dimension
		}
	}
	return nil
}

type profiler struct {
	ctx    context.Context
	engine *engine.Engine
	table  *engine.Table
	source *configs.Source // empty for a table that is no source
	zone   *time.Location
	// sample follows the table in a query.
	sample string
}

const alias = "t"

// profile fills in a node's rows, days and columns' profiles. A column that cannot be read is left with none.
func (p *profiler) profile(node *catalog.Node) error {
	limit := ""
	if !p.engine.IsEmbedded() {
		limit = fmt.Sprint(" LIMIT ", warehouseSample)
	}
	var rows int64
	err := p.engine.Rows(p.ctx, "SELECT count(*) FROM (SELECT 1 AS one FROM "+p.table.From(alias)+limit+") AS counted", func(row engine.Row) error {
		rows = row.Int(0)
		return nil
	})
	if err != nil {
		return err
	}
	if p.sample = limit; limit == "" || rows < warehouseSample {
		node.Rows = &rows
	}
	if limit == "" && rows > fileSample {
		p.sample = fmt.Sprintf(" WHERE random() < %g", fileSample/float64(rows))
	}
	for i := range node.Columns[:min(len(node.Columns), mostColumns)] {
		if column, ok := p.table.Column(node.Columns[i].Name); ok {
			if profile, err := p.column(column); err == nil {
				node.Columns[i].Profile = profile
			}
		}
	}
	p.addExtent(node)
	return p.ctx.Err()
}

// addExtent reads all rows, and so gives up on a table that is too large for that to be quick.
func (p *profiler) addExtent(node *catalog.Node) {
	ctx, cancel := context.WithTimeout(p.ctx, scanTime)
	defer cancel()
	dated, ok := p.table.Column(p.source.Time.Value)
	if at := slices.IndexFunc(p.table.Columns, isTime); !ok && !p.source.Time.IsSet() && at >= 0 {
		dated, ok = p.table.Columns[at], true
	}
	day := "CAST(NULL AS BIGINT)"
	if ok {
		if clock, err := dated.Clock(ctx, alias); err == nil {
			day = "CAST(" + clock.DayNumber(p.zone) + " AS BIGINT)"
		}
	}
	_ = p.engine.Rows(ctx, fmt.Sprintf("SELECT count(*), min(%s), max(%[1]s) FROM %s", day, p.table.From(alias)), func(row engine.Row) error {
		if node.Rows = new(row.Int(0)); !row.IsNull(1) {
			node.FirstDay, node.LastDay = calendar.Date(row.Int(1)).String(), calendar.Date(row.Int(2)).String()
		}
		return nil
	})
}

func isTime(column *engine.Column) bool {
	return column.Type == expr.Date || column.Type == expr.Timestamp
}

// values returns a subquery whose column v has an expression's value for each row that is looked at.
func (p *profiler) values(sql string) string {
	return "(SELECT " + sql + " AS v FROM " + p.table.From(alias) + p.sample + ") AS sampled"
}

func (p *profiler) column(column *engine.Column) (*catalog.Profile, error) {
	if isTime(column) {
		return p.days(column)
	}
	label, err := column.Label(alias)
	if err != nil {
		return nil, err
	}
	profile, isDimension := &catalog.Profile{}, dimensionOn(p.source, column.Name) != nil
	sql := fmt.Sprintf("SELECT v, count(*), CAST(sum(count(*)) OVER () AS BIGINT), count(v) OVER () FROM %s GROUP BY v ORDER BY v IS NULL DESC, 2 DESC, 1 LIMIT %d", p.values(label), shownBars+1)
	err = p.engine.Rows(p.ctx, sql, func(row engine.Row) error {
		switch profile.Rows, profile.Distinct = row.Int(2), row.Int(3); {
		case row.IsNull(0):
			profile.Nulls = row.Int(1)
		case len(profile.Top) < shownBars && (isDimension || !p.isID(column) && profile.Distinct <= mostCategories && row.Int(1) >= leastSharing):
			profile.Top = append(profile.Top, catalog.Bar{Label: fmt.Sprintf("%.100s", row.Text(0)), Rows: row.Int(1)})
		}
		return nil
	})
	if err == nil && column.Type == expr.Number && !p.isID(column) && profile.Distinct > shownBars && profile.Rows-profile.Nulls >= leastNumbers {
		profile.Top, err = nil, p.addNumbers(column, profile)
	}
	return profile, err
}

func (p *profiler) isID(column *engine.Column) bool {
	name := engine.FoldName(column.Name)
	return name == "id" || strings.HasSuffix(name, "_id") || strings.HasSuffix(name, " id") ||
		slices.ContainsFunc(slices.Concat(p.source.Subjects, p.source.Describes, p.source.Links), func(key configs.Key) bool { return engine.FoldName(key.Column.Value) == name })
}

func (p *profiler) addNumbers(column *engine.Column, profile *catalog.Profile) error {
	number, err := column.Value(alias).Read(expr.Number)
	if err != nil {
		return err
	}
	values := p.values("CAST(" + number + " AS DOUBLE PRECISION)")
	var low, high float64
	err = p.engine.Rows(p.ctx, "SELECT min(v), max(v), avg(v) FROM "+values, func(row engine.Row) error {
		low, high, profile.Mean = row.Float(0), row.Float(1), new(row.Float(2))
		return nil
	})
	width := roundWidth((high - low) / shownBars)
	if err != nil || !(width > 0) || math.IsInf(width+*profile.Mean, 0) {
		profile.Mean = nil
		return err
	}
	counts, first := make([]int64, shownBars+2), math.Floor(low/width)
	// A value on an edge belongs to the range that it starts, though 0.3 / 0.1 is a little under 3.
	err = p.engine.Rows(p.ctx, fmt.Sprintf("SELECT floor(v / CAST(%g AS DOUBLE PRECISION) + 1e-9), count(*) FROM %s WHERE v IS NOT NULL GROUP BY 1", width, values), func(row engine.Row) error {
		counts[int(min(max(row.Float(0)-first, 0), shownBars+1))] += row.Int(1)
		return nil
	})
	edge := func(i int) string {
		return strconv.FormatFloat((first+float64(i))*width, 'f', max(0, -int(math.Floor(math.Log10(width)+1e-9))), 64)
	}
	for i, count := range counts {
		if slices.Max(counts[i:]) > 0 && slices.Max(counts[:i+1]) > 0 {
			profile.Histogram = append(profile.Histogram, catalog.Bar{Label: edge(i) + " to under " + edge(i+1), Rows: count})
		}
	}
	return err
}

// roundWidth returns the least of 1, 2 and 5 times a power of ten that is at least a number.
func roundWidth(least float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, step := range []float64{1, 2, 5} {
		if step*power >= least {
			return step * power
		}
	}
	return 10 * power
}

func (p *profiler) days(column *engine.Column) (*catalog.Profile, error) {
	clock, err := column.Clock(p.ctx, alias)
	if err != nil {
		return nil, err
	}
	profile := &catalog.Profile{}
	var days []catalog.Bar
	err = p.engine.Rows(p.ctx, "SELECT v, count(*) FROM "+p.values("CAST("+clock.DayNumber(p.zone)+" AS BIGINT)")+" GROUP BY v ORDER BY v", func(row engine.Row) error {
		if profile.Rows += row.Int(1); row.IsNull(0) {
			profile.Nulls = row.Int(1)
		} else {
			days = append(days, catalog.Bar{Label: calendar.Date(row.Int(0)).String(), Rows: row.Int(1)})
		}
		return nil
	})
	if err != nil || days == nil {
		return profile, err
	}
	profile.Min, profile.Max = days[0].Label, days[len(days)-1].Label
	for _, length := range []int{len("2026-03-01"), len("2026-03"), len("2026")} {
		profile.Histogram = nil
		for _, day := range days {
			if period := fmt.Sprintf("%.*s", length, day.Label); len(profile.Histogram) == 0 || profile.Histogram[len(profile.Histogram)-1].Label != period {
				profile.Histogram = append(profile.Histogram, catalog.Bar{Label: period})
			}
			profile.Histogram[len(profile.Histogram)-1].Rows += day.Rows
		}
		if len(profile.Histogram) <= 3*shownBars {
			break
		}
	}
	return profile, nil
}
