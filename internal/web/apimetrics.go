package web

import (
	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/metrics"
	"github.com/noctua-metrics/noctua/reports"
)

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
