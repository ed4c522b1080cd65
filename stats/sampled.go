package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// SampleGroups is how many groups a sample's subjects are dealt into at random. The spread of the groups'
// totals gives the sampling error of anything made from totals, however rows cluster within subjects.
const SampleGroups = 32

// fewestGroups is how many groups must have rows for that spread to mean much. It takes about 30 subjects.
const fewestGroups = 20

var sampleMultiplier = -distuv.StudentsT{Sigma: 1, Nu: SampleGroups - 1}.Quantile(0.025)

// SampledTotal is an estimate of a total, from subjects that were each kept with the same chance.
type SampledTotal struct {
	Estimate float64
	// Groups has each group's own total, unscaled. It is nil for a total that is known.
	Groups []float64
	// Filled is how many of the groups have rows.
	Filled int
}

// SampledInterval returns a function of totals, and its 95% limits where a share of the subjects was kept.
// They are NaN where a total that matters rests on few subjects, where the sample shows no spread, and
// where the function is undefined or turns back between them.
//
// With dₖ the gradient times group k's deviations from the mean of the K groups, the variance is
// (1 − share)/share² · K/(K − 1) · Σdₖ², which is unbiased for a linear function. The limits are the
// function's values where the totals have moved as they do on average with such an error, so a ratio's are uneven.
func SampledInterval(f Function, totals []SampledTotal, share float64) Interval {
	point := make([]float64, len(totals))
	for j, total := range totals {
		point[j] = total.Estimate
	}
	value, gradient := f(point)
	if share == 1 || !slices.ContainsFunc(totals, func(t SampledTotal) bool { return t.Groups != nil }) {
		return Interval{value, value, value}
	}
	unknown := Interval{value, math.NaN(), math.NaN()}
	var d [SampleGroups]float64
	var size float64
	for j, total := range totals {
		if total.Groups == nil || gradient[j] == 0 {
			continue
		}
		if total.Filled < fewestGroups {
			return unknown
		}
		var mean float64
		for _, part := range total.Groups {
			mean += part / SampleGroups
		}
		for k, part := range total.Groups {
			d[k], size = d[k]+gradient[j]*(part-mean), size+math.Abs(gradient[j]*part)
		}
	}
	var squares, skew float64
	for _, deviation := range d {
		squares += square(deviation)
	}
	norm := math.Sqrt(squares)
	if !(norm > roundoff*size) || math.IsNaN(value) {
		return unknown
	}
	for k := range d {
		d[k] /= norm
		skew += d[k] * d[k] * d[k]
	}
	scale := math.Sqrt((1-share)*SampleGroups/(SampleGroups-1)) / share
	moved := func(errors float64) float64 {
		for j, total := range totals {
			point[j] = total.Estimate
			for k, part := range total.Groups {
				point[j] += errors * scale * d[k] * part
			}
			if total.Groups != nil && total.Estimate >= 0 && slices.Min(total.Groups) >= 0 {
				point[j] = max(point[j], 0)
			}
		}
		limit, _ := f(point)
		return limit
	}
	// A sample that has missed its share of large subjects is both too low and too sure. The limit on the side
	// of the tail moves out by the first term of the t statistic's Edgeworth expansion, tripled because such a
	// sample understates the skewness too.
	lean := 3 * skew * (2*square(sampleMultiplier) + 1) / 6
	low, high := moved(min(lean, 0)-sampleMultiplier), moved(max(lean, 0)+sampleMultiplier)
	if !(low <= value && value <= high) {
		return unknown
	}
	return Interval{value, low, high}
}
