package metrics

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/metrics/tally"
	"github.com/noctua-metrics/noctua/stats"
)

// Segment is a value for each of a cut's dimensions. The empty text is blank.
type Segment []string

// A label may hold any byte, but text from the engine is valid UTF-8, which never has this one.
const labelSeparator = "\xff"

func (s Segment) key() string { return strings.Join(s, labelSeparator) }

// cut holds a source's totals for each segment of some dimensions.
type cut struct {
	dimensions []int
	segments   map[string]*groups
	// sampled has, under a sample, each segment's unscaled totals in each of the sample's groups.
	sampled map[string]*[stats.SampleGroups]*groups
}

// groups holds one segment's totals in the buckets where it has rows. A total with no value is NaN.
type groups struct {
	buckets []int32 // in order
	values  []float64
}

// add merges values into a bucket, and reports whether the bucket is new.
func (g *groups) add(totals []total, bucket int32, values []float64) bool {
	at, found := slices.BinarySearch(g.buckets, bucket)
	if !found {
		g.buckets, g.values = slices.Insert(g.buckets, at, bucket), slices.Insert(g.values, at*len(totals), values...)
		return true
	}
	for i, t := range totals {
		g.values[at*len(totals)+i] = tally.Merge(t.agg, g.values[at*len(totals)+i], values[i])
	}
	return false
}

// over returns a total over a run of buckets.
func (g *groups) over(totals []total, total, first, end int) float64 {
	value, size := math.NaN(), 0.0
	if g == nil {
		return value
	}
	for at, _ := slices.BinarySearch(g.buckets, int32(first)); at < len(g.buckets) && int(g.buckets[at]) < end; at++ {
		if part := g.values[at*len(totals)+total]; !math.IsNaN(part) {
			value, size = tally.Merge(totals[total].agg, value, part), size+math.Abs(part)
		}
	}
	if totals[total].agg == configs.Sum {
		return expr.Settled(value, size)
	}
	return value
}

func (g *groups) merge(totals []total, other *groups) {
	for at, bucket := range other.buckets {
		g.add(totals, bucket, other.values[at*len(totals):][:len(totals)])
	}
}

// gathering is what a query has found so far: each cut's segments.
type gathering struct {
	*sourceQuery
	segments     []map[string]*groups
	count, limit int
	// nearZero is set once a sum has come out so small that it may be only the rounding of larger values.
	nearZero bool
	rollup   string // that it read through, if any
}

func (q *sourceQuery) newGathering(limit int) *gathering {
	g := &gathering{sourceQuery: q, segments: make([]map[string]*groups, len(q.cuts)), limit: limit}
	for i := range g.segments {
		g.segments[i] = map[string]*groups{}
	}
	return g
}

func (g *gathering) tooMany() error {
	return tooManyRows(g.limit, fmt.Sprintf("source %q gives more groups than that", g.source.Name))
}

// add takes in the totals of one segment in one bucket.
func (g *gathering) add(cut int, key string, bucket int, values []float64) error {
	for i, t := range g.totals {
		switch size := math.Abs(values[i]); {
		case math.IsInf(size, 0):
			return fmt.Errorf("source %q: the values of %s are too large to add up, or not numbers; check its `of`", g.source.Name, t.name)
		case size == 0 && (t.agg == configs.Count || t.agg == configs.Distinct):
			values[i] = math.NaN()
		case size > 0 && size < 1e-4 && t.agg == configs.Sum:
			g.nearZero = true
		}
	}
	segment := g.segments[cut][key]
	if segment == nil {
		segment = &groups{}
		g.segments[cut][key] = segment
	}
	if segment.add(g.totals, int32(bucket), values) {
		g.count++
	}
	if g.count > g.limit {
		return g.tooMany()
	}
	return nil
}

// each visits the totals of every segment and bucket.
func (g *gathering) each(visit func(cut int, key string, bucket int, values []float64) error) error {
	for cut, segments := range g.segments {
		for key, segment := range segments {
			for at, bucket := range segment.buckets {
				if err := visit(cut, key, int(bucket), segment.values[at*len(g.totals):][:len(g.totals)]); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
