// Package band says, for each day of a series, what was to be expected from the days before it. It takes
// numbers only.
package band

import (
	"math"
	"slices"
)

// Series is a value for each of some consecutive days, with NaN for one that is unknown.
type Series struct {
	Values []float64
	// Sizes, if set, are a ratio's denominators. A day with a small one is noisier.
	Sizes []float64
	// Counts is set where the values or, with Sizes, the numerators count events.
	Counts bool
}

// Options set a band's width.
type Options struct {
	// FalseAlarms is how many days a year noise alone should fall outside.
	FalseAlarms float64
	// MinChange is the least share of the expected value that the band reaches to each side.
	MinChange float64
}

// Status is the judgement of a day.
type Status string

// The statuses. Only the first three come with a band.
const (
	Usual    Status = "usual"
	Low      Status = "low"
	High     Status = "high"
	Learning Status = "learning" // there is too little history
	Closed   Status = "closed"   // its weekday is always zero
	Sparse   Status = "sparse"   // it is an amount that is zero on most days
	Missing  Status = "missing"
)

// Point is a day's band. Its numbers are NaN where it has none.
type Point struct {
	Status              Status
	Expected, Low, High float64
	// Since is, for a day outside its band, the first day of the departure that it is part of.
	Since int
	// Settled is set on the day from which a lasting departure is taken as the usual level.
	Settled bool
}

// IsOutside reports whether the day left its band.
func (p Point) IsOutside() bool { return p.Status == Low || p.Status == High }

const (
	// LearningDays is the least history that a day is judged on.
	LearningDays = 28
	// Memory is about the most history that bears on a day.
	Memory = 26 * week
	// SettlingDays is how many judged days a departure must last to be the new level.
	SettlingDays = 14

	week = 7
	// deadDays is SettlingDays for a series that has fallen to zero, which is more often a fault than a level.
	deadDays = 8 * week
	// habitWeeks is how often in a row a weekday must differ to have changed for good.
	habitWeeks = 3
)

// Judge gives each day its band. A day outside its band is kept out of those that follow.
func Judge(series Series, options Options) []Point {
	j := newJudge(series, options)
	for day := range j.points {
		j.points[day] = j.judge(day)
	}
	for i := range j.points {
		p := &j.points[i]
		p.Expected, p.Low, p.High = p.Expected-j.lift, p.Low-j.lift, p.High-j.lift
	}
	return j.points
}

type judge struct {
	Series
	Options
	// lift is added to a series that goes below zero. Far from zero, factors act as sums do.
	lift float64
	// isShare is set for a rate that never passes 1.
	isShare bool
	points  []Point
	// clean holds the past values that the baseline rests on, at today's level, and NaN for the others.
	clean []float64
	start int // the first day of the history
	// misses is nil until enough history has gathered.
	misses *misses
	// departure is the judged days since the series left its band, for as long as it stays well to that side.
	departure []int
	side      Status
	// formerLevel undoes the last settling, for a series that comes back by the day formerUntil.
	formerLevel float64
	formerUntil int
	quantiles   map[int]float64
}

func newJudge(series Series, options Options) *judge {
	days := len(series.Values)
	j := &judge{Series: series, Options: options, points: make([]Point, days), clean: make([]float64, days), quantiles: map[int]float64{}}
	j.Values = slices.Clone(series.Values)
	var negative, overOne int
	var largest float64
	for day, value := range j.Values {
		if math.IsNaN(value) || math.IsInf(value, 0) || j.Sizes != nil && !(j.Sizes[day] > 0) {
			j.Values[day] = math.NaN()
			continue
		}
		if largest = max(largest, math.Abs(value)); value < 0 {
			negative++
		} else if value > 1 {
			overOne++
		}
	}
	if negative > days/50 {
		j.lift, j.Counts = 1000*largest, false
		for day := range j.Values {
			j.Values[day] += j.lift
		}
	}
	j.isShare = j.Counts && j.Sizes != nil && overOne == 0
	return j
}

func unjudged(status Status) Point {
	return Point{Status: status, Expected: math.NaN(), Low: math.NaN(), High: math.NaN()}
}

func (j *judge) judge(day int) Point {
	value := j.Values[day]
	if j.clean[day] = math.NaN(); math.IsNaN(value) {
		if day == j.start {
			j.start++
		}
		return unjudged(Missing)
	}
	if j.misses == nil && !j.learn(day) {
		j.clean[day] = max(value, 0)
		return unjudged(Learning)
	}
	b := j.fit(day)
	if b.closed[day%week] {
		j.clean[day] = 0
		j.adoptWeekday(day, func(earlier int) bool { return j.Values[earlier] > 0 })
		return unjudged(Closed)
	}
	forecasts := j.forecasts(b, day)
	pace := j.misses.bestPace()
	if b.isSparse || b.seen[day%week] < 2 || !(forecasts[pace] > 0) {
		if j.clean[day] = max(value, 0); b.isSparse {
			return unjudged(Sparse)
		}
		return unjudged(Learning)
	}
	p := j.band(day, forecasts[pace], pace, j.unseenDays(b, day))
	if p.IsOutside() && day <= j.formerUntil && value >= p.Low*j.formerLevel && value <= p.High*j.formerLevel {
		j.rescale(day, j.formerLevel)
		j.formerUntil = 0
		return j.judge(day)
	}
	j.follow(day, &p, forecasts)
	return p
}

// follow takes a judged day into the history or, if it is part of one, into the departure.
func (j *judge) follow(day int, p *Point, forecasts [paces]float64) {
	value := j.Values[day]
	// Half-way back is not back, or a level near the band's edge would be a new departure every other day.
	stays := j.side == Low && value < (p.Expected+p.Low)/2 || j.side == High && value > (p.Expected+p.High)/2
	if !stays {
		j.departure, j.side = nil, ""
		j.misses.add(value, forecasts, j.size(day, p.Expected), 1)
		if !p.IsOutside() {
			j.clean[day] = max(value, 0)
			return
		}
		j.side = p.Status
	}
	j.departure = append(j.departure, day)
	p.Since = j.departure[0]
	j.points[day] = *p
	j.adoptWeekday(day, func(earlier int) bool {
		return j.points[earlier].Status == j.side && (earlier == day || j.points[earlier].Since != p.Since) && earlier-j.points[earlier].Since < 3
	})
	p.Settled = len(j.departure) >= SettlingDays && j.settle(day)
}

// settle takes the departure's level as the usual one, and reports whether it did.
func (j *judge) settle(day int) bool {
	var ratios []float64
	for _, d := range j.departure[len(j.departure)-week:] {
		ratios = append(ratios, j.Values[d]/j.points[d].Expected)
	}
	const unrecognisable = 10
	switch ratio := median(ratios); {
	case ratio <= 0 && len(j.departure) < deadDays:
		return false
	case ratio < 1.0/unrecognisable || ratio > unrecognisable:
		j.start, j.misses = j.departure[0], nil
		for _, d := range j.departure {
			j.clean[d] = max(j.Values[d], 0)
		}
	default:
		j.rescale(day, ratio)
		for _, d := range j.departure {
			if p, value := j.points[d], j.Values[d]; value >= p.Low*ratio && value <= p.High*ratio {
				j.clean[d] = value
			}
		}
		j.formerLevel, j.formerUntil = 1/ratio, day+SettlingDays
	}
	j.departure, j.side = nil, ""
	return true
}

func (j *judge) rescale(day int, ratio float64) {
	for d := j.first(day); d < day; d++ {
		j.clean[d] *= ratio
	}
}

// adoptWeekday makes a weekday's last few values all its history, if each of them differed.
func (j *judge) adoptWeekday(day int, differed func(day int) bool) {
	first := day - (habitWeeks-1)*week
	for d := first; d <= day; d += week {
		if d < j.start || !differed(d) {
			return
		}
	}
	for d := day; d >= j.first(day); d -= week {
		if j.clean[d] = math.NaN(); d >= first {
			j.clean[d] = max(j.Values[d], 0)
		}
	}
}

// size is what a day's noise may shrink with.
func (j *judge) size(day int, expected float64) float64 {
	if j.Sizes != nil {
		return j.Sizes[day]
	}
	return expected
}

// median sorts the values.
func median(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}
