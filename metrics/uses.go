package metrics

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// Use is what one read asks of a source.
type Use struct {
	Source string
	// Dimensions are all that it cuts or filters by, in order.
	Metrics, Dimensions []string
	// Rollable is set where a rollup with the dimensions could serve it, and Rollup where one did.
	Rollable bool
	Rollup   string
	Seconds  float64
}

func (q *sourceQuery) use() Use {
	u := Use{Source: q.source.Name, Rollable: slices.ContainsFunc(q.totals, total.merges)}
	for _, t := range q.totals {
		u.Metrics = grid.AppendNew(u.Metrics, t.name)
	}
	names := slices.Clone(q.dimensionNames)
	for _, pick := range q.picks {
		names = append(names, configs.Values(pick.Cut)...)
	}
	for _, filter := range q.asked {
		node, err := expr.Parse(filter.Value)
		if err != nil { // a column's name, such as Is Paid
			names = append(names, filter.Value)
			continue
		}
		for _, name := range expr.Names(node) {
			names = append(names, strings.Join(name.Parts, "."))
		}
	}
	for _, name := range names {
		full, found := q.rows.model.FullName(q.source, name)
		if u.Rollable = u.Rollable && found; found {
			u.Dimensions = grid.AppendNew(u.Dimensions, full)
		}
	}
	slices.Sort(u.Dimensions)
	return u
}

// FullName returns the one spelling of a dimension that all others of it have too.
func (m *Model) FullName(source *configs.Source, name string) (string, bool) {
	dimension, found, err := m.FindDimension(source, configs.Text{Value: name})
	if !found || err != nil {
		return "", false
	}
	full := dimension.Path.qualify(dimension.Definition.Name)
	if again, _, _ := m.FindDimension(source, configs.Text{Value: full}); again.Definition != dimension.Definition {
		return name, true // it takes a source's name to tell it from another
	}
	return full, true
}

// RollupSize reads a source to count the rows that a rollup would have, and its own. It fails if that could not be built.
func (m *Model) RollupSize(ctx context.Context, rollup *configs.Rollup) (rows, sourceRows int64, err error) {
	l, err := m.newLayout(ctx, rollup, false)
	if err != nil {
		return 0, 0, err
	}
	from, err := l.rows.From()
	if err != nil {
		return 0, 0, err
	}
	keys := []string{l.clock.DayNumber(m.Project.Timezone) + " AS day"}
	for _, key := range l.keys {
		keys = append(keys, key.value.sql()+" AS "+key.name)
	}
	sql := fmt.Sprintf("SELECT count(*), CAST(sum(size) AS BIGINT) FROM (SELECT %s, count(*) AS size FROM %s GROUP BY %s) AS rolled", strings.Join(keys, ", "), from, positions(len(keys)))
	sizes, err := fact(ctx, m, sql, l.rows.tables(), func(sizes *[2]int64, row engine.Row) { *sizes = [2]int64{row.Int(0), row.Int(1)} })
	return sizes[0], sizes[1], err
}
