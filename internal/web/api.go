package web

import (
	"net/http"
	"reflect"
	"slices"
	"sync"

	"github.com/gin-gonic/gin"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/app"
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
