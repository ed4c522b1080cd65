package kernel

import (
	"math"

	"github.com/noctua-metrics/noctua/internal/packed"
	"github.com/noctua-metrics/noctua/scorecard/plan"
	"github.com/noctua-metrics/noctua/stats"
)

// tail keeps the largest of some totals, enough of them to hold a high percentile.
type tail struct {
	count, keep int
	floor       float64 // what is not above this is not among them
	largest     []float64
}

// newTails returns a tail for each day of each column whose cap is a percentile.
func newTails(x *experiment) map[int][]tail {
	exposures := 0
	for partition := range packed.Partitions {
		exposures += x.log.words(partition) / x.log.width
	}
	tails := map[int][]tail{}
	for i, c := range x.Columns {
		for day := x.firstDay; c.Cap.Share > 0 && day < x.endDay; day++ {
			tails[i] = append(tails[i], tail{keep: int((1-c.Cap.Share)*float64(exposures)) + 3, floor: math.Inf(-1)})
		}
	}
	return tails
}

func (t *tail) add(value float64) {
	if t.count++; value <= t.floor {
		return
	}
	if t.largest = append(t.largest, value); len(t.largest) == 2*t.keep {
		t.largest = append(t.largest[:0], stats.Largest(t.largest, t.keep)...)
		t.floor = t.largest[0]
	}
}

// observeCap takes in the members' totals on a day, before their cap.
func (t *tally) observeCap(x *experiment, column, day int, r *roster, totals []float64, limit float64) {
	if tails := t.tails[column]; tails != nil {
		for row, total := range totals {
			if m := &r.members[row]; total != 0 && int(m.firstDay) <= day && day < int(m.endDay) {
				tails[day-x.firstDay].add(total)
			}
		}
	} else if day == x.endDay-1 {
		for _, total := range totals[:r.staying] {
			t.touched[column] += int64(packed.Count(total > limit && total != 0))
		}
	}
}

func (x *experiment) settleCaps(tallies []*tally) {
	for column, tails := range tallies[0].tails {
		for day := range tails {
			var all tail
			for _, t := range tallies {
				all.count, all.largest = all.count+t.tails[column][day].count, append(all.largest, t.tails[column][day].largest...)
			}
			if all.count > 0 {
				x.columns[column].caps[day] = stats.UpperQuantile(all.largest, all.count, x.Columns[column].Cap.Share)
			}
		}
	}
}

func (x *experiment) collectCaps(tallies []*tally) {
	for i, c := range x.columns {
		if c.caps == nil || math.IsInf(c.caps[len(c.caps)-1], 1) || len(x.result.Overall) == 0 {
			continue
		}
		applied := plan.AppliedCap{Value: c.caps[len(c.caps)-1]}
		for _, t := range tallies {
			applied.Touched += t.touched[i]
		}
		x.result.Caps[i] = applied
	}
}
