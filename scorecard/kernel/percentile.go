package kernel

import (
	"context"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/noctua-metrics/noctua/internal/packed"
	"github.com/noctua-metrics/noctua/scorecard/plan"
	"github.com/noctua-metrics/noctua/stats"
)

// observation is an event that a percentile is of.
type observation struct {
	value            float64
	subject, group   int32
	index            int32  // in the order gathered
	firstDay, endDay uint16 // on which it counts, from the experiment's first
}

// gathered is a percentile's events. Unlike totals, they cannot be summarised one unit at a time.
type gathered struct {
	observations []observation
	segments     [][]int32 // by cut, then index; nil for a cut that the feed lacks
	subjects     int32
}

// These are about what an event takes while it is gathered and merged, and then for each thread that ranks.
const gatheredBytes, rankedBytes = 56, 80

func (w *worker) gatherRanked(x *experiment, t *tally) error {
	r := &w.roster
	for i := range x.ranked {
		c, g := &x.ranked[i], &t.gathered[i]
		hits := w.allHits(x, c.input)
		if len(hits) == 0 {
			continue
		}
		if err := w.space.Reserve(len(hits) * (gatheredBytes + 8*len(x.Cuts))); err != nil {
			return err
		}
		values, records := w.values(c), w.loaded[c.feed.index].records
		for _, h := range hits {
			m := &r.members[h.row]
			first := max(x.axis.day(int64(c.feed.time.Of(records, int(h.record)))), int(m.firstDay))
			g.observations = append(g.observations, observation{
				math.Float64frombits(values[h.record]), g.subjects + h.row, h.group, int32(len(g.observations)), uint16(first - x.firstDay), uint16(int(m.endDay) - x.firstDay),
			})
		}
		g.subjects += int32(len(r.members))
		g.segments = packed.Resized(g.segments, len(x.Cuts))
		for cut := range x.Cuts {
			segmentOf := func(h hit) int32 { return int32(r.codes[cut][h.row]) }
			if x.cuts[cut].kind.CutsEvents() {
				segmentOf = w.segmentsOf(&x.cuts[cut], c.feed)
			}
			for j := 0; segmentOf != nil && j < len(hits); j++ {
				g.segments[cut] = append(g.segments[cut], segmentOf(hits[j]))
			}
		}
	}
	return nil
}

func (g *gathered) merge(other gathered) {
	g.observations = slices.Grow(g.observations, len(other.observations))
	for _, o := range other.observations {
		o.subject, o.index = o.subject+g.subjects, int32(len(g.observations))
		g.observations = append(g.observations, o)
	}
	g.subjects += other.subjects
	for cut, segments := range other.segments {
		g.segments[cut] = append(g.segments[cut], segments...)
	}
}

// sort orders the events by some bits of their values at a time, which takes a fraction of the time of comparing them.
func (g *gathered) sort() {
	var spare []observation
	var starts []int32
	digits := make([]int32, len(g.observations))
	for shift := 0; shift < 64; shift += digitBits {
		for i := range digits {
			bits := math.Float64bits(g.observations[i].value)
			digits[i] = int32((bits ^ (uint64(int64(bits)>>63) | 1<<63)) >> shift & (1<<digitBits - 1)) // negative floats' bits run backwards
		}
		spare, starts = packed.Group(spare, starts, g.observations, digits, 1<<digitBits)
		g.observations, spare = spare, g.observations
	}
}

const digitBits = 11

// rank works out a percentile overall, in each segment and on each day. The events are sorted once:
// whatever is picked from them is then in order too.
func (x *experiment) rank(ctx context.Context, percentile int, tallies []*tally) error {
	all := gathered{segments: make([][]int32, len(x.Cuts))}
	for _, t := range tallies {
		all.merge(t.gathered[percentile])
		t.gathered[percentile] = gathered{}
	}
	cells, lastDay := &x.result.Percentiles[percentile], x.endDay-x.firstDay-1
	space := x.log.population.space
	threads, release, err := space.ReserveThreads(packed.OnEachCore(len(all.observations) * rankedBytes))
	if err != nil {
		return err
	}
	defer release()
	defer space.Release(len(all.observations) * (gatheredBytes + 8*len(x.Cuts)))
	all.sort()
	rankers := make(chan *ranker, threads)
	for range cap(rankers) {
		rankers <- &ranker{experiment: x, share: x.Percentiles[percentile].Share, gathered: &all}
	}
	group, ctx := errgroup.WithContext(ctx)
	onDay := func(day int, job func(*ranker)) {
		r := <-rankers
		group.Go(func() error {
			defer func() { rankers <- r }()
			if ctx.Err() == nil {
				r.pick(day)
				job(r)
			}
			return ctx.Err()
		})
	}
	onDay(lastDay, func(r *ranker) { r.rankStrata(r.picked, cells.Overall) })
	for cut, segments := range all.segments {
		if segments != nil {
			onDay(lastDay, func(r *ranker) { r.rankSegments(cut, cells) })
		}
	}
	for day := 0; day < len(cells.History) && x.HasDailyTotals(); day++ {
		onDay(day, func(r *ranker) { r.rankStrata(r.picked, cells.History[day]) })
	}
	return group.Wait()
}

// ranker is one thread's buffers for ranking.
type ranker struct {
	*experiment
	*gathered
	share float64

	picked, pool []observation
	keys         []int32
	counts       []subjectCount // by subject; all zeros between uses
	counted      []observation  // one for each subject that has a count
}

type subjectCount struct{ below, events int32 }

func (r *ranker) pick(day int) {
	r.picked = filtered(r.picked, r.observations, func(o *observation) bool { return int(o.firstDay) <= day && day < int(o.endDay) })
}

func filtered(buffer, from []observation, keep func(*observation) bool) []observation {
	buffer, kept := packed.Resized(buffer, len(from)), 0
	for i := range from {
		buffer[kept] = from[i]
		kept += packed.Count(keep(&from[i]))
	}
	return buffer[:kept]
}

// split calls visit with each group of observations that has any, still in order.
func (r *ranker) split(observations []observation, size int, key func(observation) int32, visit func(int, []observation)) {
	r.keys = packed.Resized(r.keys, len(observations))
	for i, o := range observations {
		r.keys[i] = key(o)
	}
	sorted, starts := packed.Group(nil, nil, observations, r.keys, size)
	for group := range size {
		if starts[group] < starts[group+1] {
			visit(group, sorted[starts[group]:starts[group+1]])
		}
	}
}

func (r *ranker) rankSegments(cut int, cells *plan.Cells[plan.Rankings, plan.Ranking]) {
	labels := r.cuts[cut].segments
	r.split(r.picked, len(labels), func(o observation) int32 { return r.segments[cut][o.index] }, func(segment int, own []observation) {
		r.rankStrata(own, cells.Segment(cut, labels[segment]))
	})
}

func (r *ranker) rankStrata(observations []observation, into plan.Rankings) {
	if len(observations) == 0 {
		return
	}
	if r.rankArms(observations, r.RankingIn(into, plan.AllStrata)); r.IsStratified() {
		r.split(observations, len(r.strata), func(o observation) int32 { return o.group / int32(len(r.Variants)) }, func(stratum int, own []observation) {
			r.rankArms(own, r.RankingIn(into, r.strata[stratum]))
		})
	}
}

func (r *ranker) rankArms(observations []observation, into plan.Ranking) {
	inArms := func(a, b int) []observation {
		wanted := make([]bool, r.groups())
		for group := range wanted {
			wanted[group] = group%len(r.Variants) == a || group%len(r.Variants) == b
		}
		r.pool = filtered(r.pool, observations, func(o *observation) bool { return wanted[o.group] })
		return r.pool
	}
	for arm := range r.Variants {
		if own := inArms(arm, arm); len(own) > 0 {
			low, high := stats.Band(r.share, float64(len(own)))
			into.Own[arm] = stats.Percentile{Value: quantile(own, r.share), Low: quantile(own, low), High: quantile(own, high), Own: r.shares(own)[arm]}
		}
		if arm == r.Control {
			continue
		}
		if pooled := inArms(arm, r.Control); len(pooled) > 0 {
			shares := r.shares(pooled)
			into.Pooled[arm] = stats.Stratum{Control: shares[r.Control], Treatment: shares[arm]}
		}
	}
}

func quantile(sorted []observation, share float64) float64 {
	rank, fraction := stats.Rank(share, len(sorted))
	return sorted[rank].value + fraction*(sorted[min(rank+1, len(sorted)-1)].value-sorted[rank].value)
}

// shares returns, by arm, the moments of the subjects' events at or below the percentile, and in all.
func (r *ranker) shares(sorted []observation) []stats.Moments {
	if r.counts == nil {
		r.counts = make([]subjectCount, r.subjects)
	}
	rank, _ := stats.Rank(r.share, len(sorted))
	threshold := sorted[rank].value
	r.counted = filtered(r.counted, sorted, func(o *observation) bool {
		count := &r.counts[o.subject]
		count.below += int32(packed.Count(o.value <= threshold))
		count.events++
		return count.events == 1
	})
	byArm, totals := newCube(stats.ShareShape, len(r.Variants)), make([]total, 2)
	for subjects := range slices.Chunk(r.counted, 1024) {
		r.keys, totals[0].values, totals[1].values = r.keys[:0], totals[0].values[:0], totals[1].values[:0]
		for _, o := range subjects {
			count := &r.counts[o.subject]
			r.keys = append(r.keys, o.group%int32(len(r.Variants)))
			totals[0].values, totals[1].values = append(totals[0].values, float64(count.below)), append(totals[1].values, float64(count.events))
			*count = subjectCount{}
		}
		byArm.add(r.keys, totals)
	}
	shares := make([]stats.Moments, len(r.Variants))
	byArm.each(func(arm int, m stats.Moments) { shares[arm] = stats.Merged(stats.ShareShape, m) })
	return shares
}
