package web

import (
	"maps"
	"net/http"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/store"
	"github.com/noctua-metrics/noctua/metrics"
)

const (
	jsonType   = "application/json"
	schemaRoot = "#/components/schemas/"
)

// openAPI describes the endpoints. Its schemas come from the Go types that they take and give.
func openAPI(endpoints []endpoint) *huma.OpenAPI {
	schemas := huma.NewMapRegistry(schemaRoot, schemaName)
	for own, written := range writtenAs {
		schemas.RegisterTypeAlias(own, written)
	}
	document := &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info:    &huma.Info{Title: "Noctua", Version: "1", Description: "Metrics, scorecards and reports. An undefined number is null, with a note. Lifts and growth are fractions."},
		Components: &huma.Components{Schemas: schemas, SecuritySchemes: map[string]*huma.SecurityScheme{
			"token": {Type: "http", Scheme: "bearer", Description: "From `noctua token`. A server with no sign-in needs none."},
		}},
		Security: []map[string][]string{{"token": {}}, {}},
	}
	for _, e := range endpoints {
		document.AddOperation(e.operation(schemas))
	}
	for name, schema := range schemas.Map() {
		allowNulls(schemas.TypeFromRef(schemaRoot+name), schema)
	}
	return document
}

func (e endpoint) operation(schemas huma.Registry) *huma.Operation {
	content := func(t reflect.Type) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{jsonType: {Schema: schemas.Schema(t, true, e.id)}}
	}
	failure := reflect.TypeFor[errorAnswer]()
	if strings.HasPrefix(e.path, ofrepFlags) {
		failure = reflect.TypeFor[evaluationFailure]()
	}
	success := &huma.Response{Description: "The answer", Content: map[string]*huma.MediaType{"text/plain": {}}}
	if e.answer != nil {
		success.Content = content(e.answer)
	}
	success.Headers = map[string]*huma.Param{computedHeader: {
		Description: "Where data were read: when. Send Cache-Control: no-cache to have them read again", Schema: &huma.Schema{Type: huma.TypeString, Format: "date-time"},
	}}
	for _, format := range e.formats {
		success.Content[mediaType(format)] = &huma.MediaType{}
		success.Headers[notesHeader] = &huma.Param{Description: "With a file: how many notes the JSON has", Schema: &huma.Schema{Type: huma.TypeInteger}}
		success.Headers[failedHeader] = &huma.Param{Description: "Only with an incomplete answer: how many sources failed", Schema: &huma.Schema{Type: huma.TypeInteger}}
	}
	o := &huma.Operation{Method: e.method, OperationID: e.id, Summary: e.summary, Responses: map[string]*huma.Response{
		"200": success, "default": {Description: "A failure", Content: content(failure)},
	}}
	if e.path == ofrepFlags {
		o.Parameters = []*huma.Param{{Name: "If-None-Match", In: "header", Schema: &huma.Schema{Type: huma.TypeString}}}
		success.Headers = map[string]*huma.Param{"ETag": {Schema: &huma.Schema{Type: huma.TypeString}}}
		o.Responses["304"] = &huma.Response{Description: http.StatusText(http.StatusNotModified)}
	}
	if e.body != nil {
		o.RequestBody = &huma.RequestBody{Required: true, Content: content(e.body)}
	}
	for segment := range strings.SplitSeq(e.path[1:], "/") {
		if name, ok := strings.CutPrefix(segment, ":"); ok {
			segment = "{" + name + "}"
			o.Parameters = append(o.Parameters, &huma.Param{Name: name, In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}})
		}
		o.Path += "/" + segment
	}
	for _, p := range e.parameters {
		schema := &huma.Schema{Type: p.kind}
		if p.kind == "date" {
			schema = dateText("").Schema(schemas)
		} else if p.name == "format" {
			schema.Enum = anys(append([]string{"json"}, e.formats...))
		}
		o.Parameters = append(o.Parameters, &huma.Param{Name: p.name, In: "query", Description: p.description, Schema: schema})
	}
	return o
}

// schemaName tells apart the types of one name in several packages.
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	name, home := huma.DefaultSchemaNamer(t, hint), path.Base(t.PkgPath())
	if t.Name() == "" || home == "web" || home == "app" || strings.EqualFold(name, strings.TrimSuffix(home, "s")) {
		return name
	}
	return grid.Capitalised(home) + name
}

// allowNulls marks the pointers and maps that encoding/json may write as null. The library marks only some.
func allowNulls(t reflect.Type, schema *huma.Schema) {
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		property := schema.Properties[name]
		if kind := field.Type.Kind(); property == nil || strings.Contains(options, "omit") || kind != reflect.Pointer && kind != reflect.Map {
			continue
		}
		if property.Ref == "" {
			property.Nullable = true
		} else {
			schema.Properties[name] = &huma.Schema{AnyOf: []*huma.Schema{property, {Type: "null"}}}
		}
	}
}

func anys[T ~string](words []T) (all []any) {
	for _, word := range words {
		all = append(all, string(word))
	}
	return all
}

// writtenAs has the form of each type that writes its own JSON, or that has only some values.
var writtenAs = map[reflect.Type]reflect.Type{
	reflect.TypeFor[grid.Float]():     reflect.TypeFor[*float64](),
	reflect.TypeFor[calendar.Date]():  reflect.TypeFor[dateText](),
	reflect.TypeFor[metrics.Result](): reflect.TypeFor[queryResult](),
	reflect.TypeFor[store.Moment]():   reflect.TypeFor[time.Time](),
	reflect.TypeFor[app.Code]():       reflect.TypeFor[codeText](),
	reflect.TypeFor[flagOutcome]():    reflect.TypeFor[eitherOutcome](),
}

type queryResult struct {
	Sample   *metrics.Sample  `json:"sample,omitempty" doc:"Set where the numbers are estimates. Each then has columns that end in _low and _high."`
	Columns  []metrics.Column `json:"columns"`
	Rows     []map[string]any `json:"rows" doc:"Each has a key for each column and, with a grain, partial. A blank or undefined value is null."`
	Notes    []string         `json:"notes"`
	Failures metrics.Failures `json:"failures,omitempty"`
}

type (
	dateText      string
	codeText      string
	eitherOutcome struct{}
)

func (dateText) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Format: "date"}
}

func (codeText) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Enum: anys(slices.Sorted(maps.Keys(statuses)))}
}

func (eitherOutcome) Schema(schemas huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{schemas.Schema(reflect.TypeFor[evaluation](), true, ""), schemas.Schema(reflect.TypeFor[evaluationFailure](), true, "")}}
}
