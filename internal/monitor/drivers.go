package monitor

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/monitor/band"
	"github.com/noctua-metrics/noctua/metrics"
)

// Driver is a segment that moved the total by more than its size accounts for.
type Driver struct {
	Segment  Segment    `json:"segment"`
	Label    string     `json:"label"`
	Value    grid.Float `json:"value"`
	Expected grid.Float `json:"expected"`
	// Share is how much of the total's change would be gone had the segment been as usual. It is null for percentiles and extremes.
	Share grid.Float `json:"share"`

	rank float64
}

const (
	// searchedCuts is how many cuts the metric's own dimensions bring those that it is watched by up to.
	searchedCuts = 8
	namedDrivers = 5
	// likeDays is how many usual days of the same weekday say what a segment is like.
	likeDays = 4
	// A driver explains at least leastShare of the change, and has moved leastExcess times as much as the rest.
	leastShare, leastExcess = 0.1, 2
)

// findDrivers gives the total's departures that reach into some days their drivers, in one read.
func (d *daily) findDrivers(ctx context.Context, departures []*Departure, watched [][]configs.Text, shown calendar.Range) error {
	cuts := slices.Clone(watched)
	for _, name := range d.model.Dimensions(d.Metric) {
		cut := []configs.Text{{Value: name}}
		if len(cuts) < searchedCuts && !slices.ContainsFunc(cuts, func(have []configs.Text) bool { return d.isSameCut(have, cut[0]) }) {
			cuts = append(cuts, cut)
		}
	}
	var days []calendar.Date
	periods := map[*Departure][]int{}
	for _, departure := range departures {
		if departure.line.isTotal() && departure.To >= shown.From-band.SettlingDays {
			for _, day := range departure.withLikeDays(shown.To) {
				periods[departure], days = append(periods[departure], len(days)), append(days, day)
			}
		}
	}
	if len(days) == 0 || len(cuts) == 0 {
		return nil
	}
	series, err := d.read(ctx, days, cuts)
	if err != nil && ctx.Err() == nil {
		// A dimension that nobody asked for must not keep the alert back. `noctua check` tells of its fault.
		series, err = d.read(ctx, days, watched)
	}
	if err != nil {
		return err
	}
	for departure, own := range periods {
		for _, cut := range series[1:] {
			departure.Searched = append(departure.Searched, joined(cut.Cut))
			departure.Drivers = append(departure.Drivers, d.driversIn(series[0], cut, own, departure.First)...)
		}
		slices.SortStableFunc(departure.Drivers, func(a, b Driver) int { return cmp.Compare(b.rank, a.rank) })
		departure.Drivers = departure.Drivers[:min(len(departure.Drivers), namedDrivers)]
	}
	return nil
}

func (d *daily) isSameCut(cut []configs.Text, name configs.Text) bool {
	a, _, _ := d.model.FindDimension(d.Aggregates[0].Source, cut[0])
	b, _, _ := d.model.FindDimension(d.Aggregates[0].Source, name)
	return len(cut) == 1 && a.Definition == b.Definition && slices.Equal(a.Path, b.Path)
}

// withLikeDays returns the departure's first day, and then the like days before it. Its line ends on last.
func (d *Departure) withLikeDays(last calendar.Date) []calendar.Date {
	days, points := []calendar.Date{d.From}, d.line.points
	for i := len(points) - 1 - int(last-d.From) - 7; i >= 0 && len(days) <= likeDays; i -= 7 {
		if points[i].Status == band.Usual || points[i].Status == band.Learning {
			days = append(days, last-calendar.Date(len(points)-1-i))
		}
	}
	return days
}

// usualInputs returns the mean of a segment's aggregates over some periods.
func usualInputs(series *metrics.Series, segment metrics.Segment, periods []int) []float64 {
	sums, counts := make([]float64, len(series.Metric.Aggregates)), make([]float64, len(series.Metric.Aggregates))
	for _, period := range periods {
		for i, input := range series.Inputs(segment, period) {
			if !math.IsNaN(input) {
				sums[i], counts[i] = sums[i]+input, counts[i]+1
			}
		}
	}
	floats.Div(sums, counts)
	return sums
}

// keptItsPart reports whether a segment's part of a sum differs in the first period by no more than it does among the others.
func keptItsPart(total, cut *metrics.Series, segment metrics.Segment, periods []int) bool {
	parts := make([]float64, len(periods))
	for i, period := range periods {
		parts[i] = cut.Value(segment, period) / total.Value(nil, period)
	}
	const deviations = 3
	mean, spread := stat.MeanStdDev(parts[1:], nil)
	return math.Abs(parts[0]-mean) < deviations*spread
}

// driversIn sets each segment's first period against its others.
func (d *daily) driversIn(total, cut *metrics.Series, periods []int, day Day) (drivers []Driver) {
	all, usualAll := total.Inputs(nil, periods[0]), usualInputs(total, nil, periods[1:])
	change, last := float64(day.Value-day.Expected), len(all)-1
	// The like days are weeks old, so a sum is brought up to the level that was expected.
	grown := float64(day.Expected) / d.Formula.Value(usualAll)
	if !d.IsLinear() || !(grown > 0.25 && grown < 4) {
		grown = 1
	}
	segments := metrics.Segments(cut)
	var someStayed bool
	for _, segment := range segments {
		own, usual := cut.Inputs(segment, periods[0]), usualInputs(cut, segment, periods[1:])
		weight := math.Abs(usual[last] / usualAll[last])
		floats.Scale(grown, usual)
		line := newLine(cut.Cut, segment)
		driver := Driver{Segment: line.Segment, Label: line.Label, Value: grid.Float(d.Formula.Value(own)), Expected: grid.Float(d.Formula.Value(usual)), Share: grid.Float(math.NaN())}
		if !d.addsUp() {
			// Such a total is no mix of its segments. One that moved about as far, while another did not, pulled it along.
			if driver.rank = float64(driver.Value-driver.Expected) / change; driver.rank >= 0.9 {
				drivers = append(drivers, driver)
			}
			someStayed = someStayed || driver.rank < 0.5
			continue
		}
		mended := slices.Clone(all)
		floats.Sub(mended, own)
		floats.Add(mended, usual)
		share := (float64(day.Value) - d.Formula.Value(mended)) / change
		if math.IsNaN(weight) {
			weight = 0
		}
		// Of two that explain as much, the smaller says more.
		driver.Share, driver.rank = grid.Float(share), share-weight
		isLarge := share >= leastShare && share > weight && weight < 1 && share*(1-weight) >= leastExcess*weight*(1-share)
		if isLarge && (!d.IsLinear() || !keptItsPart(total, cut, segment, periods)) {
			drivers = append(drivers, driver)
		}
	}
	if !d.addsUp() && !someStayed {
		return nil
	}
	return drivers
}
