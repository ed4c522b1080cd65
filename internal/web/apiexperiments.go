package web

import (
	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/scorecard"
)

type (
	experimentList struct {
		Experiments []app.ExperimentSummary `json:"experiments"`
	}
	scorecardList struct {
		Scorecards []*scorecard.Scorecard `json:"scorecards"`
		layout     scorecard.Layout
	}
	powerOptions struct {
		Metrics      []string `json:"metrics"`
		Subjects     []string `json:"subjects"`
		Sources      []string `json:"sources"`
		UsualSubject string   `json:"usual_subject,omitempty"`
	}
	sqlText struct {
		SQL string `json:"sql"`
	}
)

func (l scorecardList) Document() *grid.Document { return l.Scorecards[0].Document(l.layout) }

func experimentEndpoints() []endpoint {
	return []endpoint{
		get("/experiments", "listExperiments", "The experiments, with state, health and decision", func(r *request) (experimentList, error) {
			search := app.ExperimentSearch{Words: r.Query("q"), State: app.ExperimentState(r.Query("state"))}
			if err := search.Check(); err != nil || r.isTrue("definitions_only") {
				return experimentList{search.Among(r.view.ExperimentDefinitions())}, err
			}
			found, err := r.view.Experiments(r.ctx)
			return experimentList{search.Among(found.Value)}, err
		}, parameter{"q", "string", "Words that the name, description, owner, tags or metrics must hold"}, parameter{"state", "string", "running, closing, upcoming or finished"},
			parameter{"definitions_only", "boolean", "Read no data, and leave the results out"}),
		get("/experiments/:name/scorecard", "getScorecard", "An experiment's results", asOf(func(r *request, day *calendar.Date) (scorecardList, error) {
			found, err := r.view.Scorecard(r.ctx, r.Param("name"), scorecard.Options{AsOf: day, SinceExposure: r.isTrue("since_exposure")})
			return scorecardList{[]*scorecard.Scorecard{found.Value}, scorecard.Layout{History: r.isTrue("history"), Bayesian: r.isTrue("bayes")}}, err
		}), asOfParameter, parameter{"since_exposure", "boolean", "Add each metric's effect by days since exposure"},
			parameter{"history", "boolean", "In a file, add the results day by day"}, parameter{"bayes", "boolean", "In a file, add the chance to win and the expected loss"}),
		get("/experiments/:name/sql", "explainScorecard", "The one statement that gives a scorecard's moments", asOf(func(r *request, day *calendar.Date) (sqlText, error) {
			if metric := r.Query("metric"); metric != "" {
				found, err := r.view.ExperimentMetricSQL(r.ctx, r.Param("name"), metric, day)
				return sqlText{found.Value}, err
			}
			found, err := r.view.ExperimentSQL(r.ctx, r.Param("name"), day)
			return sqlText{found.Value}, err
		}), asOfParameter, parameter{"metric", "string", "Only this metric of the experiment, with no segments"}),
		lineageEndpoint("experiment", "getExperimentLineage"),
		get("/interactions", "findInteractions", "Pairs of experiments that change each other's effects", asOf(func(r *request, day *calendar.Date) (app.InteractionScan, error) {
			return valueOf(r.view.Interactions(r.ctx, day))
		}), asOfParameter),
		post("/power", "findPower", "The lift that an experiment could detect, by duration", func(r *request, asked app.PowerRequest) (*scorecard.Power, error) {
			return valueOf(r.view.Power(r.ctx, asked))
		}),
		get("/power/choices", "listPowerChoices", "What a power calculation can name", func(r *request) (powerOptions, error) {
			choices := r.view.PowerChoices()
			options := powerOptions{[]string{}, listed(choices.Subjects), listed(choices.Sources), choices.UsualSubject}
			for _, metric := range choices.Metrics {
				options.Metrics = append(options.Metrics, metric.Name)
			}
			return options, nil
		}),
	}
}
