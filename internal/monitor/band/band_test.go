package band_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/noctua-metrics/noctua/internal/monitor/band"
)

var (
	options  = band.Options{FalseAlarms: 0.25}
	weekdays = [7]float64{1, 1.05, 1.1, 1.05, 1.2, 0.8, 0.6}
)

// shape is a series without its noise: it grows by 44% a year.
func shape(day int) float64 { return 1000 * math.Exp(0.001*float64(day)) * weekdays[day%7] }

func noisy(seed uint64, days int) []float64 {
	r, values := rand.New(rand.NewPCG(seed, 1)), make([]float64, days)
	for day := range values {
		values[day] = shape(day) * (1 + 0.03*r.NormFloat64())
	}
	return values
}

func scale(values []float64, from, to int, by float64) {
	for day := from; day < to; day++ {
		values[day] *= by
	}
}

// departures returns the first day of each.
func departures(points []band.Point) (starts []int) {
	for day, p := range points {
		if p.IsOutside() && p.Since == day {
			starts = append(starts, day)
		}
	}
	return starts
}

func TestNoiseOfManyKindsRarelyLeavesTheBand(t *testing.T) {
	poisson := func(r *rand.Rand, mean float64) float64 { return distuv.Poisson{Lambda: mean, Src: r}.Rand() }
	share := func(trials, p float64) func(*rand.Rand, int, float64) (float64, float64) {
		return func(r *rand.Rand, day int, _ float64) (float64, float64) {
			n := 1 + poisson(r, trials*weekdays[day%7]*weekdays[day%7])
			return distuv.Binomial{N: n, P: p, Src: r}.Rand() / n, n
		}
	}
	count := func(mean float64) func(*rand.Rand, int, float64) (float64, float64) {
		return func(r *rand.Rand, day int, _ float64) (float64, float64) { return poisson(r, mean*weekdays[day%7]), 0 }
	}
	amounts := func(orders float64) func(*rand.Rand, int, float64) (float64, float64) {
		return func(r *rand.Rand, day int, _ float64) (sum, _ float64) {
			for range int(poisson(r, orders*weekdays[day%7])) {
				sum += 50 * math.Exp(0.7*r.NormFloat64())
			}
			return sum, 0
		}
	}
	for _, kind := range []struct {
		name   string
		counts bool
		draw   func(r *rand.Rand, day int, last float64) (value, size float64)
	}{
		{"one event a week", true, count(0.15)},
		{"two events a day", true, count(2)},
		{"twenty events a day", true, count(20)},
		{"quiet weekends", true, func(r *rand.Rand, day int, _ float64) (float64, float64) {
			return poisson(r, []float64{900, 900, 900, 900, 900, 30, 20}[day%7]), 0
		}},
		{"an order a day", false, amounts(1.2)},
		{"three orders a day", false, amounts(3)},
		{"forty orders a day", false, amounts(40)},
		{"a rare share of few", true, share(20, 0.05)},
		{"a share near all", true, share(80, 0.99)},
		{"a share of many", true, share(5000, 0.3)},
		{"a profit around zero", false, func(r *rand.Rand, day int, _ float64) (float64, float64) {
			return shape(day) - 1200 + 40*r.NormFloat64(), 0
		}},
		{"a balance", false, func(r *rand.Rand, _ int, last float64) (float64, float64) {
			return max(last, 9000) + 10 + 30*r.NormFloat64(), 0
		}},
		{"fast growth", false, func(r *rand.Rand, day int, _ float64) (float64, float64) {
			return shape(day) * math.Exp(0.01*float64(day)) * (1 + 0.03*r.NormFloat64()), 0
		}},
		{"seasons", false, func(r *rand.Rand, day int, _ float64) (float64, float64) {
			return shape(day) * (1 + 0.3*math.Sin(float64(day)/58)) * (1 + 0.03*r.NormFloat64()), 0
		}},
		{"closed on Sundays, with days missing", false, func(r *rand.Rand, day int, _ float64) (float64, float64) {
			if r.IntN(10) == 0 {
				return math.NaN(), 0
			}
			return shape(day) * float64(min(day%7, 1)) * (1 + 0.03*r.NormFloat64()), 0
		}},
	} {
		const years = 8
		alarms, judged := 0, 0
		for seed := range uint64(years) {
			r, series, last := rand.New(rand.NewPCG(seed, 2)), band.Series{Counts: kind.counts}, 0.0
			for day := range band.LearningDays + 365 {
				value, size := kind.draw(r, day, last)
				if series.Values, last = append(series.Values, value), value; size > 0 {
					series.Sizes = append(series.Sizes, size)
				}
			}
			points := band.Judge(series, options)
			alarms += len(departures(points))
			judged += len(slices.DeleteFunc(points, func(p band.Point) bool { return math.IsNaN(p.Low + p.High) }))
		}
		t.Logf("%s: %.2f false alarms a year, on %d judged days", kind.name, float64(alarms)/years, judged/years)
		if alarms >= years || judged < years*250 {
			t.Errorf("%s: %d false alarms and %d judged days in %d years", kind.name, alarms, judged, years)
		}
	}
}

func TestDepartures(t *testing.T) {
	for _, c := range []struct {
		name   string
		change func(values []float64)
		want   []int
	}{
		{"a day's drop", func(v []float64) { v[100] *= 0.8 }, []int{100}},
		{"ten low days, and then a drop again", func(v []float64) { scale(v, 100, 110, 0.7); v[114] *= 0.8 }, []int{100, 114}},
		{"three low weeks end quietly", func(v []float64) { scale(v, 100, 121, 0.7) }, []int{100}},
		{"five weeks of nothing end quietly", func(v []float64) { scale(v, 100, 135, 0) }, []int{100}},
		{"a lower level for good, and a drop from it", func(v []float64) { scale(v, 100, 200, 0.6); v[120] *= 0.8 }, []int{100, 120}},
		{"a higher level for good, and a drop from it", func(v []float64) { scale(v, 100, 200, 1.3); v[135] *= 0.8 }, []int{100, 135}},
		{"a hundred times the level", func(v []float64) { scale(v, 100, 200, 100); v[160] *= 0.8 }, []int{100, 160}},
		{"a spike hides no later drop", func(v []float64) { v[100] *= 1000; v[102] *= 0.8; v[107] *= 0.8 }, []int{100, 102, 107}},
		{"nor does one in the first weeks", func(v []float64) { v[10] *= 50; v[45] *= 0.8 }, []int{45}},
		{"a drop after three missing weeks", func(v []float64) { scale(v, 100, 121, math.NaN()); v[121] *= 0.8 }, []int{121}},
		{"a negative day", func(v []float64) { v[100] = -50 }, []int{100}},
		{"a weekday closes for good", func(v []float64) {
			for day := 104; day < 200; day += 7 {
				v[day] = 0
			}
		}, []int{104, 111, 118}},
		{"a closed weekday opens once, and later for good", func(v []float64) {
			for day := 6; day < 140; day += 7 {
				if day != 13 && day != 69 {
					v[day] = 0
				}
			}
			v[188] *= 0.7
		}, []int{188}},
	} {
		values := noisy(3, 200)
		c.change(values)
		if got := departures(band.Judge(band.Series{Values: values}, options)); !slices.Equal(got, c.want) {
			t.Errorf("%s: departures begin on %v, want %v", c.name, got, c.want)
		}
	}
}

func TestBaselineIsNotDraggedAndThenSettles(t *testing.T) {
	values := noisy(4, 160)
	scale(values, 100, 160, 0.5)
	for day, p := range band.Judge(band.Series{Values: values}, options) {
		want := shape(day)
		if day >= 100+band.SettlingDays {
			want /= 2
		}
		if day < band.LearningDays && p.Status != band.Learning || day >= 60 && !(math.Abs(p.Expected/want-1) < 0.05) || p.Settled != (day == 113) {
			t.Errorf("day %d: %+v, want about %.0f", day, p, want)
		}
	}
}

func TestADayIsJudgedOnlyByThoseBefore(t *testing.T) {
	values := noisy(5, 150)
	scale(values, 90, 150, 0.7)
	all, some := band.Judge(band.Series{Values: values}, options), band.Judge(band.Series{Values: values[:100]}, options)
	if !slices.Equal(all[band.LearningDays:100], some[band.LearningDays:]) {
		t.Error("later days changed earlier bands")
	}
}

func TestRareAmountsAreNotJudged(t *testing.T) {
	values := make([]float64, 100)
	for day := 0; day < len(values); day += 5 {
		values[day] = float64(20 + day%3*500)
	}
	if p := band.Judge(band.Series{Values: values}, options)[95]; p.Status != band.Sparse {
		t.Errorf("got %+v", p)
	}
}

func TestSmallNumbers(t *testing.T) {
	last := func(usual, value float64, counts bool, sizes ...float64) band.Status {
		series := band.Series{Values: append(slices.Repeat([]float64{usual}, 60), value), Counts: counts}
		if sizes != nil {
			series.Sizes = append(slices.Repeat(sizes[:1], 60), sizes[1])
		}
		return band.Judge(series, options)[60].Status
	}
	for name, c := range map[string][2]band.Status{
		"one error after none":         {last(0, 1, true), band.Usual},
		"nine errors after none":       {last(0, 9, true), band.High},
		"one row more than ever":       {last(50, 51, true), band.Usual},
		"half of a fixed count":        {last(6, 3, true), band.Low},
		"a constant":                   {last(0.1, 0.1, false), band.Usual},
		"a first amount":               {last(0, 80, false), band.Learning},
		"one failure in two":           {last(0.99, 0.5, true, 1000, 2), band.Usual},
		"five hundred failures in all": {last(0.99, 0.5, true, 1000, 1000), band.Low},
		"no denominator":               {last(0.5, 0, true, 10, 0), band.Missing},
	} {
		if c[0] != c[1] {
			t.Errorf("%s is %s, want %s", name, c[0], c[1])
		}
	}
}
