package band

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

const (
	fittedWeeks = 12
	// trendFading is the weight of a week, against the one after it, in the trend.
	trendFading = 0.8
	paces       = 4
)

// fading is, for each pace, the weight of a day against the one after it in the level. A steady series is best
// told by many days, and a balance by yesterday alone.
var fading = [paces]float64{0.93, 0.75, 0.45, 0.05}

// baseline is a series' shape: value = level × its weekday's factor × growth to the power of days.
// Weekdays are days modulo 7.
type baseline struct {
	factor [week]float64
	seen   [week]int
	closed [week]bool
	growth float64
	// event is what one more event adds to a value, and 0 where the values count none.
	event float64
	// isSparse is set for amounts that are mostly zero, which say too little of how large the next may be.
	isSparse bool
}

func (j *judge) first(day int) int { return max(j.start, day-fittedWeeks*week) }

// fit works the shape out from the clean days before one. Every estimate is a ratio of sums, which zeros do not upset.
func (j *judge) fit(day int) baseline {
	b := baseline{growth: 1}
	var sums [week]float64
	var zeros [week]int
	var sizes, days float64
	for d := j.first(day); d < day; d++ {
		if value := j.clean[d]; !math.IsNaN(value) {
			sums[d%week], sizes, days = sums[d%week]+value, sizes+j.size(d, 1), days+1
			if b.seen[d%week]++; value == 0 {
				zeros[d%week]++
			}
		}
	}
	if j.Counts {
		b.event = days / sizes
	}
	busiest := slices.Index(sums[:], slices.Max(sums[:]))
	b.isSparse = !j.Counts && 2*zeros[busiest] > b.seen[busiest]
	isBusy := zeros[busiest] == 0 && sums[busiest] > 3*b.event*float64(b.seen[busiest])
	for w := range week {
		if b.closed[w] = isBusy && b.seen[w] > 0 && sums[w] == 0; b.seen[w] > 0 && !b.closed[w] {
			b.factor[w] = (sums[w] + b.event) / float64(b.seen[w])
		}
	}
	for range 2 {
		levels := j.weeklyLevels(b, day)
		b.growth = growthOf(levels)
		j.refitWeekdays(&b, day, levels, sums)
	}
	return b
}

// grown returns the growth from a week's middle to each of its days, latest first.
func (b baseline) grown() (by [week]float64) {
	by[0] = b.growth * b.growth * b.growth
	for i := 1; i < week; i++ {
		by[i] = by[i-1] / b.growth
	}
	return by
}

type weekLevel struct{ sum, weight float64 }

// weeklyLevels returns the level of each seven days before one, latest first.
func (j *judge) weeklyLevels(b baseline, day int) (levels [fittedWeeks]weekLevel) {
	grown := b.grown()
	for d := j.first(day); d < day; d++ {
		if back := day - 1 - d; !math.IsNaN(j.clean[d]) {
			levels[back/week].sum += j.clean[d]
			levels[back/week].weight += b.factor[d%week] * grown[back%week]
		}
	}
	return levels
}

// growthOf fits a line to the levels' logarithms, and keeps as much of its slope as stands out from the noise.
func growthOf(levels [fittedWeeks]weekLevel) float64 {
	var store [3][fittedWeeks]float64
	days, logs, weights := store[0][:0], store[1][:0], store[2][:0]
	fade, total := 1.0, 0.0
	for back, level := range levels {
		if fade *= trendFading; level.sum > 0 && level.weight > 0 {
			days, logs, weights = append(days, float64(-back*week)), append(logs, math.Log(level.sum/level.weight)), append(weights, fade*level.weight)
			total += fade * level.weight
		}
	}
	if len(days) < 3 {
		return 1
	}
	for i := range weights {
		weights[i] *= float64(len(days)) / total
	}
	intercept, slope := stat.LinearRegression(days, logs, weights, false)
	explained := stat.RSquared(days, logs, weights, intercept, slope)
	if !(explained > 0) {
		return 1
	}
	return math.Exp(slope * max(0, 1-(1-explained)/explained/float64(len(days)-2)))
}

func (j *judge) refitWeekdays(b *baseline, day int, levels [fittedWeeks]weekLevel, sums [week]float64) {
	var against [week]float64
	var sum, all float64
	grown := b.grown()
	for d := j.first(day); d < day; d++ {
		if back := day - 1 - d; !math.IsNaN(j.clean[d]) && levels[back/week].weight > 0 && !b.closed[d%week] {
			level := levels[back/week].sum / levels[back/week].weight * grown[back%week]
			against[d%week], sum, all = against[d%week]+level, sum+j.clean[d], all+level
		}
	}
	// A few events more on every weekday keep small counts from showing a pattern that is only chance.
	prior := 3 * b.event
	for w := range week {
		if against[w] > 0 {
			b.factor[w] = (sums[w] + prior) / (against[w] + prior*all/sum)
		}
	}
}

// forecasts returns a day's expected value at each pace.
func (j *judge) forecasts(b baseline, day int) (expected [paces]float64) {
	var sums, weights [paces]float64
	fades, shrunk := [paces]float64{1, 1, 1, 1}, 1.0
	for d := day - 1; d >= j.first(day); d-- {
		if shrunk /= b.growth; math.IsNaN(j.clean[d]) || b.factor[d%week] == 0 {
			continue
		}
		for pace := range paces {
			sums[pace] += fades[pace] * j.clean[d]
			weights[pace] += fades[pace] * b.factor[d%week] * shrunk
			fades[pace] *= fading[pace]
		}
	}
	for pace := range paces {
		expected[pace] = max(sums[pace], b.event/2) / weights[pace] * b.factor[day%week]
	}
	return expected
}

// unseenDays counts the open days since the last clean one.
func (j *judge) unseenDays(b baseline, day int) (unseen int) {
	for d := day - 1; d >= j.first(day) && (math.IsNaN(j.clean[d]) || b.factor[d%week] == 0); d-- {
		if b.factor[d%week] > 0 {
			unseen++
		}
	}
	return unseen
}

// learn reports whether the days before one are enough to judge it by. If so, it replays them to learn their noise.
func (j *judge) learn(day int) bool {
	if day-j.start < LearningDays {
		return false
	}
	unscreened := slices.Clone(j.clean[j.first(day):day])
	j.screen(day)
	b, found := j.fit(day), &misses{}
	for d := j.first(day) + week/2; d < day; d++ {
		if seen := float64(b.seen[d%week]); !math.IsNaN(j.clean[d]) && !b.closed[d%week] && seen > 1 {
			// The weekday's factor has seen this value, which makes its miss too small.
			forecasts := j.forecasts(b, d)
			found.add(j.clean[d], forecasts, j.size(d, forecasts[0]), math.Sqrt((seen+1)/(seen-1)))
		}
	}
	if len(found.recent) < fewestMisses {
		copy(j.clean[j.first(day):], unscreened)
		return false
	}
	j.misses = found
	return true
}

// screen takes the wild days out of the first weeks, which had no band to do so. It goes by medians alone.
func (j *judge) screen(day int) {
	var byWeekday [week][]float64
	var all []float64
	for d := j.first(day); d < day; d++ {
		if value := j.clean[d]; !math.IsNaN(value) {
			byWeekday[d%week], all = append(byWeekday[d%week], value), append(all, value)
		}
	}
	var usual [week]float64
	for w := range week {
		usual[w] = median(byWeekday[w])
	}
	var gaps []float64
	for d := j.first(day); d < day; d++ {
		if !math.IsNaN(j.clean[d]) && usual[d%week] > 0 {
			gaps = append(gaps, math.Abs(j.clean[d]/usual[d%week]-1))
		}
	}
	// The gaps from a median of four are small, so this is about four standard deviations.
	const wild, steady = 8, 0.15
	gap := median(gaps)
	if !(gap < steady) || len(gaps) < len(all)/2 {
		return
	}
	for d := j.first(day); d < day; d++ {
		if off := math.Abs(j.clean[d] - usual[d%week]); off > wild*gap*usual[d%week] && (!j.Counts || off*j.size(d, 1) > 4*math.Sqrt(1+usual[d%week]*j.size(d, 1))) {
			j.clean[d] = math.NaN()
		}
	}
}
