package web

import (
	"context"
	"io"
	"net/http"
	"reflect"
	"slices"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/catalog/ingest"
)

const (
	lineagePath = "/lineage"
	pushPath    = "/catalog/push"
	// maxPushBodyBytes allows for Spark's events, which hold whole plans.
	maxPushBodyBytes = 32 << 20
)

func isPush(r *http.Request) bool {
	return slices.Contains([]string{apiRoot + lineagePath, apiRoot + lineagePath + "/batch", apiRoot + pushPath}, r.URL.Path)
}

// lineageEvent is an event of OpenLineage's, whose own specification describes it.
type lineageEvent map[string]any

func pushEndpoints() []endpoint {
	return []endpoint{
		pushed[lineageEvent](lineagePath, "pushLineage", "Take an OpenLineage event, gzipped or not", (*app.View).PushLineage),
		pushed[[]lineageEvent](lineagePath+"/batch", "pushLineageBatch", "Take a list of OpenLineage events, gzipped or not", (*app.View).PushLineage),
		pushed[ingest.Push](pushPath, "pushCatalog", "Add nodes, edges and reads to the catalog, gzipped or not", (*app.View).Push),
	}
}

// pushed makes an endpoint whose use case reads the body, a B, by itself.
func pushed[B any](path, id, summary string, take func(*app.View, context.Context, io.Reader) (*ingest.Result, error)) endpoint {
	e := get(path, id, summary, func(r *request) (*ingest.Result, error) { return take(r.view, r.ctx, r.Request.Body) })
	e.method, e.body = http.MethodPost, reflect.TypeFor[B]()
	return e
}
