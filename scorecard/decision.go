package scorecard

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/stats"
)

// Decision is what to do about an experiment.
type Decision string

// The decisions.
const (
	Ship         Decision = "ship"
	DoNotShip    Decision = "do_not_ship"
	KeepRunning  Decision = "keep_running"
	Inconclusive Decision = "inconclusive"
	Invalid      Decision = "invalid"
	// Undecided stands where a goal or a guardrail is missing, because its source failed.
	Undecided Decision = "undecided"
)

const (
	// UsualPower is the chance of finding an effect that counts as enough.
	UsualPower = 0.8
	// maxDaysNeeded is how far ahead the days still needed are worked out.
	maxDaysNeeded = 365
)

// standing is one treatment's overall contrasts, by what they mean for a decision.
type standing struct {
	name          string
	goals, guards []*contrast
	wins, harms   []*contrast
	unproven      []*contrast // guardrails that are neither safe nor harmed
}

func (a *analysis) standing(variant int, overall []*contrast) standing {
	own := slices.DeleteFunc(slices.Clone(overall), func(c *contrast) bool { return c.variant != variant })
	s := standing{name: a.main.Variants[variant], goals: withRole(own, configs.Goal), guards: withRole(own, configs.Guardrail)}
	for _, c := range s.goals {
		switch c.verdict() {
		case Better:
			s.wins = append(s.wins, c)
		case Worse:
			s.harms = append(s.harms, c)
		default:
		}
	}
	for _, c := range s.guards {
		switch c.guardrail() {
		case Harmed:
			s.harms = append(s.harms, c)
		case Unknown:
			s.unproven = append(s.unproven, c)
		default:
		}
	}
	return s
}

func (s standing) ships() bool { return len(s.wins) > 0 && len(s.harms)+len(s.unproven) == 0 }

func (s standing) hasInterval() bool {
	return slices.ContainsFunc(slices.Concat(s.goals, s.guards), func(c *contrast) bool { return !math.IsNaN(c.delta.Low) })
}

func (a *analysis) decide(s *Scorecard, overall []*contrast) {
	var ready, open, harmful []standing
	for _, variant := range a.treatments() {
		switch standing := a.standing(variant, overall); {
		case standing.ships():
			ready = append(ready, standing)
		case len(standing.harms) > 0:
			harmful = append(harmful, standing)
		default:
			open = append(open, standing)
		}
	}
	var reasons []string
	switch {
	case s.Failed():
		failed := slices.DeleteFunc(slices.Clone(s.Checks), func(c Check) bool { return c.Status != Fail })
		s.Decision, s.Reason = Invalid, "The results cannot be trusted: "+listOf(failed, func(c Check) string { return c.Check })+" failed."
		return
	case a.lostDeciding() != nil:
		s.Decision, s.Reason = Undecided, "A decision needs "+listOf(a.lostDeciding(), func(l lostMetric) string { return l.Name })+", whose data cannot be read."
		return
	case len(ready) > 0:
		best := slices.MaxFunc(ready, compareStandings)
		s.Decision, s.Winner, reasons = Ship, &best.name, []string{best.whyShip(len(ready))}
	case len(open) == 0:
		s.Decision = DoNotShip
	case s.Final || a.futile(open):
		s.Decision = Inconclusive
		for _, standing := range open {
			reasons = append(reasons, standing.whyOpen())
		}
		if !s.Final && len(open[0].goals) > 0 {
			reasons = append(reasons, fmt.Sprintf("A lift of %s is ruled out, and that is the least worth finding (`mde`), so the experiment can stop.", exactly(a.definition.MDE)))
		}
	default:
		s.Decision = KeepRunning
		for _, standing := range open {
			reasons = append(reasons, standing.whyOpen())
		}
		reasons = append(reasons, a.timeNeeded(s, open))
	}
	for _, standing := range harmful {
		reasons = append(reasons, standing.whyNot())
	}
	s.Reason = strings.Join(reasons, " ")
}

// compareStandings prefers the treatment that wins the earliest listed goal, and then its larger gain there.
func compareStandings(a, b standing) int {
	gain := func(s standing) float64 { return s.wins[0].Delta * s.wins[0].measure.direction() }
	return cmp.Or(slices.Index(b.goals, b.wins[0])-slices.Index(a.goals, a.wins[0]), cmp.Compare(gain(a), gain(b)))
}

// futile reports whether every goal has ruled out the smallest lift worth finding or, with no goals
// and no end, every guardrail is settled.
func (a *analysis) futile(open []standing) bool {
	return !slices.ContainsFunc(open, func(s standing) bool {
		if len(s.goals) == 0 {
			return a.definition.End != nil || len(s.guards) == 0 || len(s.unproven) > 0
		}
		return a.definition.MDE == 0 || len(s.wins) > 0 || slices.ContainsFunc(s.goals, func(c *contrast) bool {
			_, best := c.gain(c.lift)
			return !(best < a.definition.MDE)
		})
	})
}

func listOf[T any](items []T, text func(T) string) string {
	var list strings.Builder
	for i, item := range items {
		switch {
		case i == 0:
		case i == len(items)-1:
			list.WriteString(" and ")
		default:
			list.WriteString(", ")
		}
		list.WriteString(text(item))
	}
	return list.String()
}

func percent(share float64) string { return grid.Percent.WithDigits(2, share).Apply(share) }

func growth(lift float64) string { return grid.Growth.WithDigits(2, lift).Apply(lift) }

// limits words a contrast's interval: of the lift or, where that has none, of the difference.
func (c *contrast) limits() (value, low, high string) {
	if !math.IsNaN(c.lift.Low) {
		return growth(c.lift.Value), growth(c.lift.Low), growth(c.lift.High)
	}
	format := c.measure.format.Or(c.delta.Low, c.delta.High).WithDigits(2, c.delta.Value, c.delta.Low, c.delta.High)
	return format.Change(c.delta.Value).String(), format.Change(c.delta.Low).String(), format.Change(c.delta.High).String()
}

func (c *contrast) movement() string {
	value, low, high := c.limits()
	return fmt.Sprintf("%s by %s (%s to %s)", c.measure.Name, value, low, high)
}

func (s standing) whyShip(ready int) string {
	reason := fmt.Sprintf("%s improves %s", s.name, listOf(s.wins, (*contrast).movement))
	if len(s.wins) < len(s.goals) {
		reason += "; no goal is worse"
	}
	if len(s.guards) > 0 {
		reason += ", and every guardrail is safe"
	}
	if ready > 1 {
		reason += fmt.Sprintf(". Of the %d variants that could ship, it gains the most, though they were not tested against each other", ready)
	}
	return reason + "."
}

func (s standing) whyNot() string {
	reason := s.name + " harms " + listOf(s.harms, func(c *contrast) string {
		if c.measure.Margin > 0 {
			return c.movement() + ", beyond its margin of " + exactly(c.measure.Margin)
		}
		return c.movement()
	})
	if len(s.wins) > 0 {
		reason += ", though it improves " + listOf(s.wins, (*contrast).movement)
	}
	return reason + "."
}

func (s standing) whyOpen() string {
	switch {
	case len(s.goals) == 0:
		reason := fmt.Sprintf("There are no `goals`, so nothing can show that %s should ship", s.name)
		if len(s.guards) > 0 {
			reason += "; " + cmp.Or(listOf(s.unproven, (*contrast).doubt), "every guardrail is safe")
		}
		return reason + "."
	case len(s.wins) > 0:
		return fmt.Sprintf("%s improves %s, but %s.", s.name, listOf(s.wins, (*contrast).movement), listOf(s.unproven, (*contrast).doubt))
	}
	var findings []string
	for _, c := range s.goals {
		finding := c.measure.Name + " has no interval"
		if _, low, high := c.limits(); !math.IsNaN(c.delta.Low) {
			finding = fmt.Sprintf("for %s, effects outside %s to %s are ruled out", c.measure.Name, low, high)
		}
		findings = append(findings, finding)
	}
	return fmt.Sprintf("No clear effect of %s: %s.", s.name, strings.Join(findings, "; "))
}

func (c *contrast) doubt() string {
	worst, _ := c.relativeGain()
	switch {
	case math.IsNaN(worst) || math.IsInf(worst, 0):
		return fmt.Sprintf("the guardrail %s has no interval, so it cannot be called safe", c.measure.Name)
	case c.measure.Margin == 0:
		return fmt.Sprintf("the guardrail %s could be %s worse, and has no `margin` to allow for any harm", c.measure.Name, percent(-worst))
	}
	return fmt.Sprintf("the guardrail %s could be %s worse, which is beyond its margin of %s", c.measure.Name, percent(-worst), exactly(c.measure.Margin))
}

// timeNeeded sets the days until the final test or, with no end, until a decision is likely.
func (a *analysis) timeNeeded(s *Scorecard, open []standing) string {
	if a.definition.End != nil {
		day, _ := a.finalDay()
		if s.DaysNeeded = new(max(int(day-*s.AsOf), 1)); day <= *s.AsOf {
			return fmt.Sprintf("The final test comes once the data through %s is complete.", day)
		}
		return fmt.Sprintf("The final test, on the data through %s, is %s away.", day, grid.Plural(*s.DaysNeeded, "day"))
	}
	aim, advice := "the effects seen so far", "an `end`, or an `mde` to stop at"
	switch s := open[0]; {
	case len(s.goals)+len(s.guards) == 0:
		return "Move a metric to `goals`, or give the experiment an `end`."
	case !slices.ContainsFunc(open, standing.hasInterval):
		return "It is too early to tell how long it will take."
	case len(s.goals) == 0:
		aim, advice = "the guardrails", "an `end`, or the guardrails wider margins"
	case a.definition.MDE > 0:
		aim, advice = "a lift of "+exactly(a.definition.MDE), "an `end`, or a larger `mde`"
	}
	for days := 1; days <= maxDaysNeeded; days++ {
		if slices.ContainsFunc(open, func(s standing) bool { return a.likelyDecided(s, days) }) {
			s.DaysNeeded = &days
			return fmt.Sprintf("At this rate, it takes about %s to decide on %s. A planned `end` makes a sharper test.", grid.Plural(days, "more day"), aim)
		}
	}
	return fmt.Sprintf("At this rate, it would take over a year to decide on %s; give the experiment %s.", aim, advice)
}

// likelyDecided reports whether more days would likely settle a treatment, if its information grows as it has so far.
func (a *analysis) likelyDecided(s standing, days int) bool {
	finds := func(c *contrast, effect float64) bool {
		// Nobody counts before the first window closes.
		idle := max(slices.IndexFunc(c.measure.track.sizes, func(n float64) bool { return n > 0 }), 0)
		scale := 1 + float64(days)/float64(a.days().Days()-idle)
		level := c.look.Grown(scale).FixedLevel(a.definition.Alpha)
		return stats.Detectable(c.StdError/math.Sqrt(scale), stats.NormalMultiplier(level), UsualPower) <= effect
	}
	found := len(s.wins) > 0 || len(s.goals) == 0
	for _, c := range s.goals {
		effect := cmp.Or(a.definition.MDE*math.Abs(c.Base), math.Abs(c.Delta))
		if finds(c, effect) && (a.definition.MDE > 0 || c.Delta*c.measure.direction() < 0) && len(s.wins) == 0 {
			return true // a goal that does not win needs no guardrail
		}
		found = found || finds(c, effect)
	}
	return found && !slices.ContainsFunc(s.unproven, func(c *contrast) bool {
		return !finds(c, math.Abs(c.Delta*c.measure.direction()+c.measure.Margin*math.Abs(c.Base)))
	})
}
