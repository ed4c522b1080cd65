package metrics

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/noctua-metrics/noctua/configs"
)

// fewRows is about how many it costs as much to repeat as it does to plan a second statement and scan them again.
const fewRows = 250_000

// hasFewRows reports whether the query's days are known to hold few.
func (q *sourceQuery) hasFewRows() bool {
	c := q.rows.model.censusOf(q.source)
	c.Lock()
	defer c.Unlock()
	if q.daily || q.allTime || len(c.of("").lacking(q.timeline.runs...)) > 0 {
		return false
	}
	var rows int64
	for _, run := range q.timeline.runs {
		rows += rowsIn(c.of("").within(run))
	}
	return rows < fewRows
}

// fetchApart reads a warehouse for overlapping ranges or several cuts. One statement would repeat each row
// for every range and cut, so only percentiles are read that way.
func (q *sourceQuery) fetchApart(ctx context.Context, maxGroups int) (*gathering, error) {
	var repeated []int
	var values []string
	distinct, counts := map[string][]int{}, *q
	counts.totals = slices.Clone(q.totals)
	hasMarks := q.suitsMarks()
	for i, t := range q.totals {
		switch {
		case t.merges():
			continue
		case t.agg != configs.Distinct || !hasMarks:
			repeated = append(repeated, i)
		case distinct[t.Value] == nil:
			values = append(values, t.Value)
			fallthrough
		default:
			distinct[t.Value] = append(distinct[t.Value], i)
		}
		counts.totals[i].agg = configs.Count // which finds its segments
	}
	found := q.newGathering(maxGroups)
	if len(repeated) == len(q.totals) {
		return found, found.fetch(ctx, "")
	}

	added, err := counts.fetchRaw(ctx, maxGroups)
	if err != nil {
		return nil, err
	}
	err = added.each(func(cut int, key string, bucket int, totals []float64) error {
		for i, t := range q.totals {
			if !t.merges() {
				totals[i] = math.NaN()
			}
		}
		return found.add(cut, key, bucket, totals)
	})
	for _, value := range values {
		for totalsAt := range slices.Chunk(distinct[value], maxMarkWords/q.rangeBlocks()) {
			if err == nil {
				err = found.countDistinct(ctx, q.whole().narrowed(totalsAt))
			}
		}
	}
	if err != nil || repeated == nil {
		return found, err
	}
	s := q.whole().narrowed(repeated)
	part := s.newGathering(maxGroups)
	if err := part.fetch(ctx, ""); err != nil {
		return nil, err
	}
	return found, found.take(s, part)
}

// countDistinct adds distinct counts of one value, for the segments that have been found.
func (g *gathering) countDistinct(ctx context.Context, s share) error {
	part, err := s.fetchMarks(ctx, g.segments, g.limit)
	if errors.Is(err, errNewSegment) {
		part, err = s.fetchMarks(ctx, nil, g.limit)
	}
	if err != nil {
		return err
	}
	return g.take(s, part)
}
