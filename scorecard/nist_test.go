package scorecard

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/metrics"
	"github.com/noctua-metrics/noctua/stats"
)

// NIST's reference data sets have a mean far above their spread. The certified standard deviation is 0.1.
func TestNISTKeepsItsDigits(t *testing.T) {
	checkNIST(t, func(project string) *metrics.Model { return fixture.Model(t, project) })
}

func checkNIST(t *testing.T, open func(project string) *metrics.Model) {
	for name, mean := range map[string]float64{"NumAcc3": 1000000.2, "NumAcc4": 10000000.2} {
		text, err := os.ReadFile(fixture.PublicFile(t, "nist/"+name+".txt"))
		if err != nil {
			t.Fatal(err)
		}
		values := strings.Fields(strings.Join(strings.Split(string(text), "\n")[60:], "\n"))
		check := func(how string, gotMean, deviation float64) {
			if !(math.Abs(gotMean/mean-1) < 1e-14 && math.Abs(deviation/0.1-1) < 1e-7) {
				t.Errorf("%s %s: mean %.15g, standard deviation %.15g", name, how, gotMean, deviation)
			}
		}

		moments := stats.NewShape(1).Zeros(0)
		rows := "id,arm,exposed,at,y\n"
		for i, value := range values {
			number, err := strconv.ParseFloat(value, 64)
			if err != nil {
				t.Fatal(err)
			}
			moments.Add(number)
			rows += fmt.Sprintf("c%d,control,2026-03-01,2026-03-02,%s\nb%[1]d,b,2026-03-01,2026-03-02,%[2]s\n", i, value)
		}
		check("in stats", moments.Mean[0], math.Sqrt(moments.Covariance(0, 0)))

		model := open(`-- noctua.yaml --
sources:
  log: {file: rows.csv, time: exposed, subjects: {user: id}, assignments: {variant: arm}}
  events: {file: rows.csv, time: at, subjects: {user: id}}
metrics:
  y: {source: events, agg: sum, of: y}
experiments:
  test: {assignments: log, variants: [control, b], start: 2026-03-01, end: 2026-03-04, goals: [y]}
-- rows.csv --
` + rows)
		scorecards, err := Run(t.Context(), model, model.Project.Experiments.All(), Options{})
		if err != nil {
			t.Fatal(err)
		}
		result := scorecards[0].Results[0]
		perStdError := math.Sqrt(float64(len(values)) / 2)
		check("in the scorecard", float64(result.Mean), float64(result.Plain.StdError)*perStdError)
		day := result.History[2]
		check("in the history", float64(day.Mean), float64(day.StdError)*perStdError)
	}
}
