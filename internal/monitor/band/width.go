package band

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	keptMisses, fewestMisses = 20 * week, 10
	// outlying is how many standard deviations make a miss no part of the noise.
	outlying = 3.6
	// roundoff is the least noise, as a share of the value.
	roundoff = 1e-9
	// fewEvents is the count under which chance alone decides a band.
	fewEvents = 100
)

// miss is how far a day was from what each pace expected, as a squared share of that.
type miss struct {
	squares       [paces]float64
	size, logSize float64
}

type misses struct {
	recent []miss
}

func (m *misses) add(value float64, forecasts [paces]float64, size, inflation float64) {
	added := miss{size: size, logSize: math.Log(size)}
	for pace, expected := range forecasts {
		if !(expected > 0) {
			return
		}
		share := inflation * (value/expected - 1)
		added.squares[pace] = share * share
	}
	m.recent = append(m.recent[max(0, len(m.recent)+1-keptMisses):], added)
}

// bestPace returns the pace that has missed least. A quicker one must be clearly better.
func (m *misses) bestPace() (best int) {
	var losses [paces]float64
	for _, miss := range m.recent {
		for pace, square := range miss.squares {
			losses[pace] += math.Sqrt(min(square, 1))
		}
	}
	for pace := range paces {
		if losses[pace] < losses[best]*(1-1/math.Sqrt(8*float64(len(m.recent)))) {
			best = pace
		}
	}
	return best
}

// variance returns the noise of a day of some size, as a squared share of its expected value. Noise may keep its
// share, or shrink with the size as a count's does, or stay the same amount; each law counts by how well it fits.
func (m *misses) variance(pace int, size float64, laws int) float64 {
	var store [keptMisses]float64
	squares, logSizes := store[:len(m.recent)], -float64(len(m.recent))*math.Log(size)
	for i, miss := range m.recent {
		squares[i], logSizes = miss.squares[pace], logSizes+miss.logSize
	}
	var variances, fits [3]float64
	best := math.Inf(-1)
	for law := range laws {
		variances[law] = max(usualSquare(squares), roundoff*roundoff)
		fits[law] = (float64(law)*logSizes - float64(len(squares))*math.Log(variances[law])) / 2
		for i, miss := range m.recent {
			fits[law] -= min(squares[i]/variances[law], outlying*outlying) / 2
			squares[i] *= miss.size / size
		}
		best = max(best, fits[law])
	}
	var sum, weights float64
	for law := range laws {
		weight := math.Exp(fits[law] - best)
		sum, weights = sum+weight*variances[law], weights+weight
	}
	return sum / weights
}

// usualSquare is the mean of the squares that are not outlying.
func usualSquare(squares []float64) float64 {
	var mean float64
	for _, square := range squares {
		mean += math.Sqrt(square*math.Pi/2) / float64(len(squares))
	}
	mean *= mean
	for range 8 {
		var sum, kept float64
		for _, square := range squares {
			if square <= outlying*outlying*mean {
				sum, kept = sum+square, kept+1
			}
		}
		if kept == 0 || sum/kept == mean {
			break
		}
		mean = sum / kept
	}
	return mean
}

// tail is the chance that noise alone takes a day past one edge.
func (j *judge) tail() float64 { return j.FalseAlarms / 365 / 2 }

// reach returns how many standard deviations the band spans to each side. Fewer misses make it wider.
func (j *judge) reach() float64 {
	count := len(j.misses.recent)
	if count > 40 { // the quantile is dear, and by now changes slowly
		count -= count % 10
	}
	if _, known := j.quantiles[count]; !known {
		j.quantiles[count] = -distuv.StudentsT{Sigma: 1, Nu: 0.75 * float64(count)}.Quantile(j.tail())
	}
	return j.quantiles[count]
}

func (j *judge) band(day int, expected float64, pace, unseenDays int) Point {
	laws := 3
	if j.Sizes != nil {
		laws = 2
	}
	// A level that moves has had the unseen days to move in.
	drift := 1 + float64(unseenDays)*(1-fading[pace])*(1-fading[pace])
	variance := j.misses.variance(pace, j.size(day, expected), laws) * drift
	spread := j.reach() * math.Sqrt(variance)
	// Large noise is skewed upwards: as a gamma's or, for amounts, a log-normal's.
	p := Point{Status: Usual, Expected: expected, Low: expected * (1 - spread), High: expected * math.Exp(min(spread, 20))}
	if j.Counts {
		root := 1 + spread/3
		p.High = expected * root * root * root
		j.allowChance(&p, variance, j.size(day, 1))
	}
	least := j.MinChange * math.Abs(expected-j.lift)
	p.Low, p.High = max(0, min(p.Low, expected-least)), max(p.High, expected+least)
	if j.isShare {
		p.Expected, p.High = min(p.Expected, 1), min(p.High, 1)
	}
	switch value := j.Values[day]; {
	case value < p.Low:
		p.Status = Low
	case value > p.High:
		p.Status = High
	}
	return p
}

// allowChance widens a band to what chance does with few events or, in a share, with few exceptions.
func (j *judge) allowChance(p *Point, variance, size float64) {
	variance *= p.Expected * size * p.Expected * size
	low, high := j.chance(p.Expected*size, variance)
	p.Low, p.High = min(p.Low, low/size), max(p.High, high/size)
	if j.isShare && p.Expected > 0.5 {
		_, most := j.chance(max(1-p.Expected, 0.05/size)*size, variance)
		p.Low = min(p.Low, 1-most/size)
	}
}

// chance returns the edges of a Poisson count. One that is large, or plainly steadier than chance, may be off by one.
func (j *judge) chance(mean, variance float64) (low, high float64) {
	if mean >= fewEvents || mean > 2 && variance < mean/2 {
		return mean - 1.5, mean + 1.5
	}
	mass := math.Exp(-mean)
	for below := mass; 1-below > j.tail(); below += mass {
		if high++; below <= j.tail() {
			low = high
		}
		mass *= mean / high
	}
	return low - 0.5, high + 0.5
}
