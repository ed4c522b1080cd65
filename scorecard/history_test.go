package scorecard

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/internal/fixture"
)

// TestHistoryIsEachDaysScorecard also holds every scorecard that it makes to what must be true of any.
func TestHistoryIsEachDaysScorecard(t *testing.T) {
	for i := range uint64(fixture.Rounds(*seeds / 5)) {
		seed := 2*i + 1 // the odd seeds have the features that depend on time
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 2))
			model := fixture.Model(t, soundLog(randomProject(random, pick(random, 60, 1500, 1500), seed), random))
			experiments := model.Project.Experiments.All()
			latest, err := Run(t.Context(), model, experiments, Options{SinceExposure: true})
			if err != nil {
				t.Fatal(err)
			}
			first, last := *latest[0].Start, *latest[0].AsOf
			for _, s := range latest {
				checkScorecard(t, s)
				first, last = min(first, *s.Start), max(last, *s.AsOf)
			}
			compared := 0
			for day := first; day <= last; day++ {
				// On its first days, a small experiment may have nobody to score.
				earlier, err := Run(t.Context(), model, experiments, Options{AsOf: &day})
				if err != nil && day == last {
					t.Fatal(err)
				}
				for _, then := range earlier {
					checkScorecard(t, then)
					now := latest[slices.IndexFunc(latest, func(s *Scorecard) bool { return s.Experiment == then.Experiment })]
					for i, r := range then.Results {
						if r.Dimension != nil {
							break
						}
						for _, entry := range now.Results[i].History {
							if entry.Date == day {
								compared++
								checkSame(t, fmt.Sprint(then.Experiment, " ", r.Metric, " ", r.Variant, " on ", day), entry.Comparison, r.Comparison)
							}
						}
					}
				}
			}
			if compared < 100 {
				t.Errorf("only %d days were compared", compared)
			}
		})
	}
}

// soundLog gives most subjects of a random project one variant, so that arms are large enough for CUPED.
func soundLog(project string, random *rand.Rand) string {
	before, rest, _ := strings.Cut(project, "-- log.parquet.sql --\n")
	log, after, _ := strings.Cut(rest, "\n")
	return fmt.Sprintf(`%s-- log.parquet.sql --
SELECT * REPLACE (['control', 'b', 'c'][1 + CAST((hash(lower(ltrim(CAST(user_id AS VARCHAR), '0'))) + if(hash(user_id, ts, %d) %% 50 = 0, 1, 0)) %% 3 AS INT)] AS arm) FROM (%s)
%s`, before, random.Uint32(), log, after)
}

func decoded(t *testing.T, value any) (fields map[string]any) {
	t.Helper()
	text, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(text, &fields)
	}
	if err != nil {
		t.Fatal(err)
	}
	return fields
}

func checkSame(t *testing.T, what string, inHistory, onTheDay Comparison) {
	t.Helper()
	got := decoded(t, inHistory)
	for name, want := range decoded(t, onTheDay) {
		x, isNumber := got[name].(float64)
		y, both := want.(float64)
		if got[name] != want && (!isNumber || !both || math.Abs(x-y) > 1e-5*max(math.Abs(y), 0.01)) {
			t.Errorf("%s: %s is %v in the history, and was %v", what, name, got[name], want)
		}
	}
}

func checkScorecard(t *testing.T, s *Scorecard) {
	t.Helper()
	for _, r := range s.Results {
		what := fmt.Sprint(s.Experiment, " ", r.Metric, " ", r.Variant, " as of ", s.AsOf)
		checkComparison(t, what, r.Comparison, s.Alpha, r.Notes)
		if hasNull(decoded(t, r.Plain)) && !slices.ContainsFunc(r.Notes, explainsNull.MatchString) {
			t.Errorf("%s: no note for %+v", what, r.Plain)
		}
		for _, day := range r.History {
			checkComparison(t, what+", history", day.Comparison, s.Alpha, day.Notes)
		}
		for _, day := range r.SinceExposure {
			checkComparison(t, what+", since exposure", day.Comparison, s.Alpha, day.Notes)
		}
	}
	for _, test := range s.Differences {
		if hasNull(decoded(t, test)) && len(test.Notes) == 0 {
			t.Errorf("%s: no note for %+v", s.Experiment, test)
		}
	}
}

func hasNull(fields map[string]any) bool {
	for _, value := range fields {
		if value == nil {
			return true
		}
	}
	return false
}

var explainsNull = regexp.MustCompile("interval|nothing to compare|undefined|no lift|no plain test")

// checkComparison wants a reason for any null, and the p-value, both intervals and the verdict to agree.
func checkComparison(t *testing.T, what string, c Comparison, alpha float64, notes []string) {
	t.Helper()
	if hasNull(decoded(t, c)) && !slices.ContainsFunc(notes, explainsNull.MatchString) {
		t.Errorf("%s: no note for %+v, only %q", what, c, notes)
	}
	significant := float64(c.PValue) < alpha
	if significant != (c.Verdict != Unclear) || significant != (c.DeltaLow > 0 || c.DeltaHigh < 0) || c.LiftLow.IsDefined() && significant != (c.LiftLow > 0 || c.LiftHigh < 0) {
		t.Errorf("%s: these disagree: %+v", what, c)
	}
	if c.DeltaLow > c.Delta || c.DeltaHigh < c.Delta || float64(c.LiftLow-c.Lift) > 1e-9 || float64(c.Lift-c.LiftHigh) > 1e-9 {
		t.Errorf("%s: an estimate is outside its interval: %+v", what, c)
	}
}
