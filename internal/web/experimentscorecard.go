package web

import (
	"cmp"
	"html/template"
	"net/url"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/render"
	"github.com/noctua-metrics/noctua/scorecard"
)

// scorecardAddress is what the URL of a scorecard, or of a part of it, says.
type scorecardAddress struct {
	Experiment *configs.Experiment
	// Day is the as-of day that was asked for, if any.
	Day      *calendar.Date
	Bayesian bool
	IsPart   bool
}

func (r *request) scorecardAddress() (a scorecardAddress, err error) {
	a.Bayesian, a.IsPart = r.Query("bayes") == "1", r.isPart()
	if a.Experiment, err = r.view.Experiment(r.Param("name")); err == nil {
		a.Day, err = r.pickedDay()
	}
	return a, err
}

func (a scorecardAddress) query() url.Values {
	query := url.Values{}
	if a.Day != nil {
		query.Set("as_of", a.Day.String())
	}
	if a.Bayesian {
		query.Set("bayes", "1")
	}
	return query
}

// To returns the URL of the scorecard or of a part of it, with parameters changed, given as names and values in turn.
func (a scorecardAddress) To(part string, changes ...string) string {
	query := a.query()
	for change := range slices.Chunk(changes, 2) {
		if query.Set(change[0], change[1]); change[1] == "" {
			query.Del(change[0])
		}
	}
	return strings.TrimSuffix(pathTo("/experiments", a.Experiment.Name)+part+"?"+query.Encode(), "?")
}

func (a scorecardAddress) Crumbs() []link {
	text := a.Experiment.Name
	if a.Day != nil {
		text += ", as of " + a.Day.String()
	}
	return append(crumbs("/experiments"), link{a.To(""), text})
}

// Downloads have the Bayesian view if the page has.
func (a scorecardAddress) Downloads() []link {
	query := a.query()
	if a.Bayesian {
		query.Set("bayes", "true")
	}
	return downloadLinks(pathTo(apiRoot+"/experiments", a.Experiment.Name)+"/scorecard", query)
}

type scorecardView struct {
	scorecardAddress
	experimentView
	Today calendar.Date
	// ShowsBayes is set by the URL, or by the experiment's prior.
	ShowsBayes bool
	Axis       template.HTML
	Groups     []resultGroup
	// Charted are the results whose history is on the page itself.
	Charted []resultView
	Impacts *grid.Document
	Failure *failure
	// CanDeliver is set for an editor, where the experiment has destinations.
	CanDeliver bool
}

type resultGroup struct {
	Heading string
	Results []resultView
}

// chartedGoals is how many goals have their history on the page. The rest have theirs in their details.
const chartedGoals = 2

func scorecardPage(r *request) error {
	address, err := r.scorecardAddress()
	if err != nil {
		return err
	}
	computed, err := r.view.Scorecard(r.ctx, address.Experiment.Name, scorecard.Options{AsOf: address.Day})
	s, day := computed.Value, *cmp.Or(address.Day, new(r.view.Today()))
	v := scorecardView{scorecardAddress: address, experimentView: experimentView{app.Summarise(address.Experiment, s, day)}, Today: r.view.Today()}
	if err != nil && !isPending(err) && app.CodeOf(err) == app.Failed {
		// The page keeps its as-of picker, since another day may have results.
		v.Failure = new(r.failureOf(err))
		return r.showStatus(statuses[app.Failed], "scorecard", page{Title: v.Name, Content: v})
	} else if err != nil {
		return err
	}
	v.CanDeliver = r.isEditor() && len(address.Experiment.Deliver) > 0
	board := s.Board()
	v.ShowsBayes, v.Impacts = address.Bayesian || s.HasPrior(), board.Impacts()
	if v.Axis, err = render.IntervalAxis(board.Reach); err != nil {
		return err
	}
	for _, group := range board.Groups {
		shown := resultGroup{Heading: group.Heading}
		for _, line := range group.Lines {
			result := newResultView(address, s, line)
			shown.Results = append(shown.Results, result)
			if group.Role == configs.Goal && len(line.Result.History) > 1 && len(v.Charted) < chartedGoals {
				v.Charted = append(v.Charted, result)
			}
		}
		v.Groups = append(v.Groups, shown)
	}
	return r.show("scorecard", page{Title: v.Name, Content: v})
}

func (v scorecardView) Picker() dayPicker {
	picker := dayPicker{Path: pathTo("/experiments", v.Name), Kept: v.query(), Day: cmp.Or(v.Day, v.AsOf), First: v.Start, Today: v.Today}
	picker.Kept.Del("as_of")
	if v.Day == nil && v.Scorecard != nil && v.Scorecard.Final {
		picker.Day = cmp.Or(v.Scorecard.FinalOn, v.AsOf)
	}
	return picker
}

// longFigure is the most characters that the usual column of means holds.
const longFigure = 11

// HasLongFigures widens those columns, since a number that wraps is misread.
func (v scorecardView) HasLongFigures() bool {
	return slices.ContainsFunc(v.Groups, func(g resultGroup) bool {
		return slices.ContainsFunc(g.Results, func(r resultView) bool { return max(len(r.Control.String()), len(r.Mean.String())) > longFigure })
	})
}

type checkView struct {
	Name, Message string
	Status        tonedText
}

var checkNames = map[string]string{
	"sample_ratio": "Split", "daily_ratio": "Split by day", "segment_ratio": "Split by segment", "multiple_variants": "One variant each",
	"unknown_variants": "Known variants", "pre_period_balance": "Balance beforehand", "join": "Join", "freshness": "Freshness", "sources": "Sources",
}

// Checks returns the checks that passed, or the others with the failures first.
func (v scorecardView) Checks(passed bool) (checks []checkView) {
	words := map[scorecard.Status]string{scorecard.Pass: "Passed", scorecard.Warn: "Warning", scorecard.Fail: "Failed"}
	for _, status := range []scorecard.Status{scorecard.Fail, scorecard.Warn, scorecard.Pass} {
		for _, check := range v.Scorecard.Checks {
			if check.Status == status && passed == (status == scorecard.Pass) {
				checks = append(checks, checkView{check.Check, check.Message, withTone(words[status], status.Tone())})
			}
		}
	}
	return checks
}

func (c checkView) Title() string {
	if title, known := checkNames[c.Name]; known {
		return title
	}
	return c.Name
}

// Share returns a variant's share of the subjects.
func (v scorecardView) Share(variant scorecard.Variant) string {
	return grid.Percent.Apply(float64(variant.Subjects) / float64(v.Subjects))
}

// Weight returns a variant's planned share.
func (scorecardView) Weight(variant configs.Variant) string {
	return grid.Percent.Apply(variant.Weight)
}

func (v scorecardView) HasMargins() bool {
	return slices.ContainsFunc(v.Experiment.Metrics, func(use configs.ExperimentMetric) bool { return use.Margin > 0 })
}
