package monitor

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/internal/monitor/band"
	"github.com/noctua-metrics/noctua/metrics"
)

var effort = flag.Int("effort", 1, "simulate this many times as many years")

// simulated is a metric that has been running for eight weeks, and then runs for a year.
const simulatedPast, simulatedDays = 56, 56 + 365

// simulate gives each segment, or the total alone, a trend, weekdays and 3% daily noise of its own.
func simulate(r *rand.Rand, segments int) (lines []*Line, numbers []band.Series) {
	lines, numbers = []*Line{newLine(nil, nil)}, []band.Series{{Values: make([]float64, simulatedDays)}}
	for n := range max(segments, 1) {
		level, growth, values := 1000*math.Exp(r.NormFloat64()), (r.Float64()*1.5-0.5)/365, make([]float64, simulatedDays)
		var weekdays [7]float64
		for w := range weekdays {
			weekdays[w] = 0.6 + 0.7*r.Float64()
		}
		for day := range values {
			values[day] = level * math.Exp(growth*float64(day)) * weekdays[day%7] * (1 + 0.03*r.NormFloat64())
			numbers[0].Values[day] += values[day]
		}
		if segments > 0 {
			lines = append(lines, newLine([]configs.Text{{Value: "shop"}}, metrics.Segment{fmt.Sprint(n)}))
			numbers = append(numbers, band.Series{Values: values})
		}
	}
	return lines, numbers
}

func incidentsIn(lines []*Line, numbers []band.Series) []*Incident {
	judgeLines(lines, numbers, 0)
	return slices.DeleteFunc(gather(departuresOf(lines, 0, "")), func(i *Incident) bool { return i.From < simulatedPast })
}

func TestPlantedDropsAreCaughtWithFewFalseAlerts(t *testing.T) {
	for _, c := range []struct{ segments, years int }{{0, 30}, {5, 10}, {30, 10}} {
		years, falseAlerts := c.years**effort, 0
		var planted, caught [2]int // in the whole metric, and in one segment alone
		for year := range years {
			r := rand.New(rand.NewPCG(uint64(year), uint64(c.segments)))
			lines, numbers := simulate(r, c.segments)
			falseAlerts += len(incidentsIn(lines, numbers))

			drops := map[calendar.Date]int{} // the line that each is planted in
			for day := simulatedPast + r.IntN(30); day < simulatedDays; day += 20 + r.IntN(21) {
				in := min(c.segments, len(drops)%2*(1+r.IntN(max(c.segments, 1))))
				if drops[calendar.Date(day)] = in; in > 0 {
					numbers[0].Values[day] -= 0.2 * numbers[in].Values[day]
				}
				for i := range numbers {
					if in == 0 || i == in {
						numbers[i].Values[day] *= 0.8
					}
				}
			}
			incidents := incidentsIn(lines, numbers)
			for day, in := range drops {
				planted[min(in, 1)]++
				if slices.ContainsFunc(incidents, func(i *Incident) bool {
					return i.From == day && slices.ContainsFunc(i.Departures, func(d *Departure) bool { return d.line == lines[in] && d.From == day && d.Direction == Drop })
				}) {
					caught[min(in, 1)]++
				}
			}
		}
		t.Logf("%d segments, %d years: %.2f false alerts a year; alerted on their day: %d of %d drops of the metric, %d of %d of one segment",
			c.segments, years, float64(falseAlerts)/float64(years), caught[0], planted[0], caught[1], planted[1])
		if falseAlerts >= years || caught[0]*100 < planted[0]*99 || caught[1]*100 < planted[1]*90 {
			t.Errorf("with %d segments, that is too many false alerts or too few drops caught", c.segments)
		}
	}
}

func bakery(t *testing.T) string {
	return fixture.Dir(t, fmt.Sprintf(`-- noctua.yaml --
sources:
  sales: {file: %q, time: Datum, complete: all, dimensions: {group: Warengruppe}}
metrics:
  total: {source: sales, agg: sum, of: Umsatz, watch: true}
  by_group: {source: sales, agg: sum, of: Umsatz, watch: {by: [group]}}
`, fixture.PublicFile(t, "bakery/umsatzdaten_gekuerzt.csv")))
}

func TestABakerysSales(t *testing.T) {
	model := fixture.Open(t, bakery(t))
	for _, metric := range []string{"total", "by_group"} {
		a, err := Detect(t.Context(), model, Request{Metric: configs.Text{Value: metric}, From: new(calendar.NewDate(2013, 1, 1))})
		if err != nil {
			t.Fatal(err)
		}
		// A day's band rests only on earlier days, so a drop planted on it is caught if it falls under that band.
		var missing, judged, fifths, halves int
		for _, day := range a.Lines[0].Days {
			if day.Status == band.Missing {
				missing++
			} else if day.Low.IsDefined() {
				if judged++; day.Value*0.8 < day.Low {
					fifths++
				}
				if day.Value*0.5 < day.Low {
					halves++
				}
			}
		}
		var days []string
		for _, i := range a.Incidents {
			days = append(days, fmt.Sprint(i.From, " ", i.Direction))
		}
		years := float64(len(a.Lines[0].Days)) / 365.25
		t.Logf("%s: %d incidents in %.1f years: %q; of %d days, a 20%% drop is caught on %d, and a 50%% drop on %d", metric, len(days), years, days, judged, fifths, halves)
		// The data's own notes give the missing days. On New Year's Eve a German bakery sells several days' worth.
		if missing != 38 || !slices.ContainsFunc(a.Incidents, func(i *Incident) bool { return i.To == calendar.NewDate(2015, 12, 31) && i.Direction == Rise }) || float64(len(days)) > 12*years {
			t.Errorf("%s: %d missing days, and incidents on %q", metric, missing, days)
		}
	}
}
