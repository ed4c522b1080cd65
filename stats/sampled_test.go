package stats

import (
	"math"
	"math/rand/v2"
	"testing"
)

func first(x []float64) (float64, []float64) { return x[0], []float64{1, 0} }

func quotient(x []float64) (float64, []float64) {
	return x[0] / x[1], []float64{1 / x[1], -x[0] / x[1] / x[1]}
}

func drawSample(random *rand.Rand, subjects [][2]float64, share float64) []SampledTotal {
	totals := []SampledTotal{{Groups: make([]float64, SampleGroups)}, {Groups: make([]float64, SampleGroups)}}
	for _, values := range subjects {
		if random.Float64() >= share {
			continue
		}
		group := random.IntN(SampleGroups)
		for j, value := range values {
			if totals[j].Groups[group] == 0 && value != 0 {
				totals[j].Filled++
			}
			totals[j].Groups[group] += value
			totals[j].Estimate += value / share
		}
	}
	return totals
}

func TestSampledIntervalsCoverSkewedTotals(t *testing.T) {
	for _, c := range []struct {
		subjects            int
		share, sigma, least float64
	}{{500, 0.1, 0, 0.94}, {500, 0.1, 1, 0.93}, {2000, 0.1, 1, 0.93}, {2000, 0.1, 1.5, 0.91}, {10000, 0.1, 2, 0.89}, {400, 0.5, 1, 0.93}} {
		random := rand.New(rand.NewPCG(8, uint64(c.subjects)))
		var covered, shown [2]float64
		for range 20 {
			subjects, truth := make([][2]float64, c.subjects), make([]float64, 2)
			for i := range subjects {
				visits := math.Ceil(random.ExpFloat64() * 3)
				subjects[i] = [2]float64{visits * math.Exp(c.sigma*random.NormFloat64()-c.sigma) * (1 + random.Float64()), visits}
				truth[0], truth[1] = truth[0]+subjects[i][0], truth[1]+visits
			}
			for range 100 {
				totals := drawSample(random, subjects, c.share)
				for j, f := range []Function{first, quotient} {
					want, _ := f(truth)
					if i := SampledInterval(f, totals, c.share); !math.IsNaN(i.Low) {
						if shown[j]++; i.Low <= want && want <= i.High {
							covered[j]++
						}
					}
				}
			}
		}
		for j, name := range []string{"total", "ratio"} {
			rate := covered[j] / shown[j]
			if t.Logf("%+v: %s covered in %.3f of %v", c, name, rate, shown[j]); rate < c.least || rate > 0.98 || shown[j] < 1800 {
				t.Errorf("%+v: the %s is covered in %.3f of %v samples", c, name, rate, shown[j])
			}
		}
	}
}

// Sixteen groups of 9 and sixteen of 11 from a half: the variance is 0.5/0.25 × 32/31 × 32, and t(31) is 2.039513.
func TestSampledIntervalByHand(t *testing.T) {
	total := SampledTotal{Estimate: 640, Filled: SampleGroups}
	for k := range SampleGroups {
		total.Groups = append(total.Groups, float64(9+k%2*2))
	}
	known, reach := SampledTotal{Estimate: 2}, 2.039513*math.Sqrt(2*32.0/31*32)
	if i := SampledInterval(quotient, []SampledTotal{total, known}, 0.5); math.Abs(i.Low-(640-reach)/2) > 1e-4 || math.Abs(i.High-(640+reach)/2) > 1e-4 {
		t.Errorf("got %+v, want 320 ± %v", i, reach/2)
	}
	if i := SampledInterval(quotient, []SampledTotal{total, total}, 0.5); !math.IsNaN(i.Low) {
		t.Errorf("a ratio that does not vary in the sample looks sure: %+v", i)
	}
	total.Filled = 19
	if i := SampledInterval(first, []SampledTotal{total, known}, 0.5); !math.IsNaN(i.Low) {
		t.Errorf("few subjects have an interval: %+v", i)
	}
}
