package scorecard

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/scorecard/plan"
	"github.com/noctua-metrics/noctua/stats"
)

// Impact is what launching a variant would do to a metric as the company's reports show it.
type Impact struct {
	// CompanyTotal is the metric over everyone on the experiment's days, and Coverage the share of it
	// (of its numerator, for a ratio) that the subjects made after their exposure.
	CompanyTotal grid.Float `json:"company_total"`
	Coverage     grid.Float `json:"coverage"`
	// Delta is the change in that total with everyone in the variant, against everyone in the control.
	Delta grid.Float `json:"delta"`
	// Lift is Delta as a share of the total with everyone in the control.
	Lift     grid.Float `json:"lift"`
	LiftLow  grid.Float `json:"lift_low"`
	LiftHigh grid.Float `json:"lift_high"`
	StdError grid.Float `json:"std_error"` // of Lift
	// SelectionBias is this variant's share of the winner's curse: what it is expected to add to a sum of
	// shipped variants' Lifts beyond the truth, whether or not it won.
	SelectionBias grid.Float `json:"selection_bias"`
}

// whyNoImpact says what keeps the subjects' shares of a metric from adding up to its company total.
func (a *analysis) whyNoImpact(m *measure) string {
	has := func(test func(plan.Column) bool) bool { return slices.ContainsFunc(m.columns(), test) }
	_, simple := m.metric.Formula.Shape(len(m.metric.Aggregates))
	switch {
	case m.percentile >= 0:
		return "subjects' percentiles do not add up to the company's"
	case has(func(c plan.Column) bool { return c.Balance.Reading != plan.NoBalance }):
		return "a balance has no total over the experiment's days"
	case has(func(c plan.Column) bool { return c.Op == plan.Min || c.Op == plan.Max }):
		return "subjects' extremes do not add up to the company's"
	case has(func(c plan.Column) bool { return c.Op == plan.Distinct }):
		return "subjects can share the values that a distinct count counts"
	case has(func(c plan.Column) bool { return a.readOf(c.Feed) == a.log }):
		return "the metric comes from the assignment log, which holds only the experiment's subjects"
	case has(func(c plan.Column) bool { return a.readOf(c.Feed).clock == nil }):
		return "a source with no `time` has no total over the experiment's days"
	case !simple:
		return "the formula is neither a weighted sum nor a ratio of two"
	}
	return ""
}

// planImpact asks for a goal's company totals, where its subjects' shares of them add up.
func (a *analysis) planImpact(m *measure) {
	if m.Role != configs.Goal || a.interactions || a.whyNoImpact(m) != "" {
		return
	}
	for _, column := range m.outcome.columns {
		whole := m.track.Columns[column]
		whole.Name, whole.Cap = whole.Name+"_uncapped", plan.Cap{}
		m.uncapped = append(m.uncapped, m.track.addColumn(whole))
		if !slices.Contains(m.track.Company, column) {
			m.track.Company = append(m.track.Company, column)
		}
	}
}

func (a *analysis) addImpact(r *Result, c *contrast, overall []*contrast) {
	m := c.measure
	// Where the log is the only source, as with a single file, nobody looks for a company.
	if m.Role != configs.Goal || math.IsNaN(c.Delta) || len(a.used) == 1 {
		return
	}
	why := a.whyNoImpact(m)
	if a.lostDeciding() != nil {
		why = "its share of the winner's curse depends on the goals and guardrails that are missing"
	} else if m.uncapped != nil {
		r.Impact, why = a.impact(c, overall)
	}
	if why != "" {
		r.Notes = append(r.Notes, "There is no company-wide impact: "+why+".")
	}
}

// impact compares the company's figure between the arms, as a function of the subjects' means. A ratio
// thus moves by mix too, where the variant changes the subjects' weight in its denominator.
func (a *analysis) impact(c *contrast, overall []*contrast) (impact *Impact, whyNot string) {
	m, sample, control := c.measure, c.measure.track.result.Overall, a.definition.Control
	columns, arms, subjects := m.outcome.columns, m.track.Whole(sample), subjectsIn(sample)
	reach := a.definition.Reach(a.main.Days, a.model.Project.Timezone)
	if reach == 0 {
		return nil, "the experiment's `traffic` is 0%"
	}
	strata := sample.Pair(control, c.variant)
	inside, company, untreated := make([]float64, len(columns)), make([]float64, len(columns)), make([]float64, len(columns))
	covered := make([]float64, len(columns))
	for i, column := range columns {
		for _, arm := range arms {
			covered[i] += arm.N * arm.Mean[m.uncapped[i]]
			inside[i] += arm.N * arm.Mean[column]
		}
		company[i] = m.track.result.Company[column]
		untreated[i] = stats.Compare(strata, stats.Quantity{Columns: []int{column}, Function: itself}, nil).Base
	}
	launched := func(means []float64) (float64, []float64) {
		totals := make([]float64, len(means))
		for i, mean := range means {
			totals[i] = company[i] - inside[i] + subjects*untreated[i] + (mean-untreated[i])*subjects/reach
		}
		value, gradient := m.outcome.at(totals)
		floats.Scale(subjects/reach, gradient)
		return value, gradient
	}
	change := m.compare(strata, launched)

	shape, _ := m.metric.Formula.Shape(len(columns))
	base, margin := math.Abs(change.Base), c.test.Multiplier(c.level)*change.StdError
	impact = &Impact{
		CompanyTotal: grid.Float(m.metric.Formula.Value(company)), Coverage: grid.Float(floats.Dot(shape.Numerator, covered) / floats.Dot(shape.Numerator, company)),
		Delta: grid.Float(change.Delta), Lift: grid.Float(change.Delta / base), StdError: grid.Float(change.StdError / base),
		LiftLow: grid.Float((change.Delta - margin) / base), LiftHigh: grid.Float((change.Delta + margin) / base),
	}
	if !impact.Lift.IsDefined() || !impact.Coverage.IsDefined() {
		return nil, "the company's total is 0 or undefined, with or without the variant"
	}
	if errors := a.selectionBias(c, overall); errors > 0 {
		impact.SelectionBias = grid.Float(m.direction()*errors) * impact.StdError
	}
	return impact, ""
}

func itself(means []float64) (float64, []float64) { return means[0], []float64{1} }

// selectionBias returns a goal's share of the winner's curse, in its standard errors. The bias arises at
// the bar that decides what ships (Lee and Shen 2018): significance, or else the lead over a rival.
func (a *analysis) selectionBias(c *contrast, overall []*contrast) float64 {
	own := a.standing(c.variant, overall)
	if len(own.unproven) > 0 || slices.ContainsFunc(own.harms, func(harm *contrast) bool { return harm != c }) {
		return 0 // no luck on this goal could ship it
	}
	var ready []standing
	for _, variant := range a.treatments() {
		if s := a.standing(variant, overall); s.ships() {
			ready = append(ready, s)
		}
	}
	direction := c.measure.direction()
	if len(ready) == 0 || len(ready) == 1 && own.ships() {
		return stats.Effect{Value: direction * c.Delta, StdError: c.StdError}.SelectionBias(c.test.Multiplier(c.level)) / c.StdError
	}
	winner := slices.MaxFunc(ready, compareStandings).goals[slices.Index(own.goals, c)]
	if !own.ships() || winner == c {
		return 0 // each runner-up carries the bias of its own race with the winner
	}
	// The control's noise is in both differences, so it drops out of the lead.
	armVariance := func(c *contrast) float64 {
		return c.StdError * c.StdError * c.subjects[0] / (c.subjects[0] + c.subjects[1])
	}
	lead := stats.Effect{Value: winner.Delta - c.Delta, StdError: math.Sqrt(armVariance(winner) + armVariance(c))}
	return lead.SelectionBias(0) / c.StdError
}
