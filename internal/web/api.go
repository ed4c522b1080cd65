package web

import (
	"net/http"
	"reflect"
	"slices"
	"sync"

	"github.com/gin-gonic/gin"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/metrics"
	"github.com/noctua-metrics/noctua/reports"
	"github.com/noctua-metrics/noctua/scorecard"
)

const healthPath = "/-/healthy"

func (s *server) routeAPI(router gin.IRouter) {
	var all []endpoint
	document := sync.OnceValue(func() any { return openAPI(all) })
	all = slices.Concat(metricEndpoints(), experimentEndpoints(), reportEndpoints(), runEndpoints(), monitoringEndpoints(), catalogEndpoints(), []endpoint{
		get("/openapi.json", "getOpenAPI", "This document", func(*request) (any, error) { return document(), nil }),
		{method: http.MethodPost, path: ofrepFlags + "/:key", id: "evaluateFlag", summary: "OFREP: assign a subject, and log its exposure",
			body: reflect.TypeFor[evaluationRequest](), answer: reflect.TypeFor[evaluation](), handler: evaluateFlag},
		{method: http.MethodPost, path: ofrepFlags, id: "evaluateFlags", summary: "OFREP: a subject's variants of all experiments, with nothing logged",
			body: reflect.TypeFor[evaluationRequest](), answer: reflect.TypeFor[bulkEvaluation](), handler: evaluateFlags},
		{method: http.MethodGet, path: "/-/metrics", id: "getPrometheusMetrics", summary: "The server's own metrics, for Prometheus", handler: getMeters},
	})
	all = append(all, pushEndpoints()...)
	for _, e := range all {
		router.Handle(e.method, e.path, s.handle(e.handler))
	}
	router.GET(healthPath, healthy)
	all = append(all, endpoint{method: http.MethodGet, path: healthPath, id: "getHealth", summary: "Whether the server answers; it needs no sign-in", answer: reflect.TypeFor[health]()})
}

var asOfParameter = parameter{"as_of", "date", "The last day to count; by default the latest that the data allow"}

// asOf hands a handler the day that was asked for.
func asOf[T any](answer func(*request, *calendar.Date) (T, error)) func(*request) (T, error) {
	return func(r *request) (none T, _ error) {
		day, err := r.date(asOfParameter.name)
		if err != nil {
			return none, err
		}
		return answer(r, day)
	}
}

func valueOf[T any](computed app.Computed[T], err error) (T, error) { return computed.Value, err }

// listed keeps an empty list from being null.
func listed[T any](items []T) []T { return append([]T{}, items...) }

func lineageEndpoint(kind, id string) endpoint {
	return get("/"+kind+"s/:name/lineage", id, "The sources that the "+kind+" rests on", func(r *request) (app.Lineage, error) {
		return r.view.Lineage(r.ctx, kind, r.Param("name"))
	})
}

type (
	statementList struct {
		Statements []metrics.Statement `json:"statements"`
	}
	stepList struct {
		Steps []app.ExploreStep `json:"steps"`
	}
	keyMetricList struct {
		Metrics []app.KeyMetric `json:"metrics"`
	}
	exploreAnswer struct{ *app.Explored }
	valuesRequest struct {
		app.ExploreRequest
		Dimension string `json:"dimension"`
		Search    string `json:"search,omitempty" doc:"Keep the values that hold this text"`
	}
	metricSearch struct {
		Search string             `json:"search,omitempty" doc:"Words that a metric's name, label, description, owner or tags must hold"`
		Page   int                `json:"page,omitempty" doc:"From 1"`
		Beside app.ExploreRequest `json:"beside,omitzero" doc:"A request that the metrics would join"`
	}
)

func (e exploreAnswer) Document() *grid.Document { return e.Table().Document }

func metricEndpoints() []endpoint {
	return []endpoint{
		post("/query", "query", "Metrics by dimensions and periods", func(r *request, asked app.QueryRequest) (*metrics.Result, error) {
			query, err := asked.Query()
			if err != nil {
				return nil, err
			}
			return valueOf(r.view.Query(r.ctx, query))
		}),
		post("/query/sql", "explainQuery", "What a query would ask of each source", func(r *request, asked app.QueryRequest) (statementList, error) {
			query, err := asked.Query()
			if err != nil {
				return statementList{}, err
			}
			found, err := r.view.QuerySQL(r.ctx, query)
			return statementList{found.Value}, err
		}),
		get("/metrics", "listMetrics", "The metrics, with the dimensions that each can be cut by", func(r *request) (*metrics.Listing, error) { return r.view.Metrics() }),
		get("/metrics/:name", "getMetric", "A metric's definition and uses", func(r *request) (*app.MetricOverview, error) { return r.view.MetricOverview(r.Param("name")) }),
		get("/metrics/:name/report", "getMetricReport", "A metric's headline periods and trends", asOf(func(r *request, day *calendar.Date) (*reports.Report, error) {
			return valueOf(r.view.MetricReport(r.ctx, r.Param("name"), r.Query("by"), day))
		}), asOfParameter, parameter{"by", "string", "A dimension, whose largest segments to give instead"}),
		get("/metrics/:name/moves", "getMetricMoves", "What the experiments that measure a metric found", func(r *request) (app.MetricMoves, error) {
			return r.view.MetricMoves(r.ctx, r.Param("name"))
		}),
		lineageEndpoint("metric", "getMetricLineage"),
		get("/key-metrics", "listKeyMetrics", "The home page's metrics", func(r *request) (keyMetricList, error) {
			found, err := r.view.KeyMetrics(r.ctx)
			return keyMetricList{listed(found.Value)}, err
		}),
		post("/explore", "explore", "The explorer's totals, groups and trends", func(r *request, asked app.ExploreRequest) (exploreAnswer, error) {
			found, err := r.view.Explore(r.ctx, asked)
			return exploreAnswer{found.Value}, err
		}),
		post("/explore/sql", "explainExploration", "What an exploration asks of each source", func(r *request, asked app.ExploreRequest) (stepList, error) {
			found, err := r.view.ExploreSQL(r.ctx, asked)
			return stepList{listed(found.Value)}, err
		}),
		post("/explore/choices", "listChoices", "The dimensions, grains and comparisons that suit a request", func(r *request, asked app.ExploreRequest) (*app.Choices, error) {
			return r.view.ExploreChoices(asked)
		}),
		post("/explore/values", "listValues", "A dimension's values, ranked by volume", func(r *request, asked valuesRequest) (*metrics.Values, error) {
			return valueOf(r.view.DimensionValues(r.ctx, asked.ExploreRequest, asked.Dimension, asked.Search))
		}),
		post("/explore/metrics", "findMetrics", "A page of the metrics that match some words", func(r *request, asked metricSearch) (*app.FoundMetrics, error) {
			return r.view.FindMetrics(asked.Search, max(asked.Page, 1), asked.Beside), nil
		}),
	}
}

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

type reportList struct {
	Reports []app.Publication `json:"reports"`
}

func reportEndpoints() []endpoint {
	return []endpoint{
		get("/reports", "listReports", "The reports, with their schedules and last runs", func(r *request) (reportList, error) {
			found, err := r.view.Reports(r.ctx)
			return reportList{listed(found)}, err
		}),
		get("/reports/:name", "getReport", "A report", asOf(func(r *request, day *calendar.Date) (*reports.Report, error) {
			r.view.NoRollups = r.Query("no_rollups") == "true"
			return valueOf(r.view.Report(r.ctx, r.Param("name"), day))
		}), asOfParameter, parameter{"no_rollups", "boolean", "With true, read the sources themselves"}),
		lineageEndpoint("report", "getReportLineage"),
	}
}
