package web

import (
	"cmp"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/metrics"
)

// endpoint is one operation of the API. Both its route and its part of the OpenAPI document come from it.
type endpoint struct {
	method, path, id, summary string
	parameters                []parameter
	body, answer              reflect.Type // body is nil where there is none
	// formats are those that it has beside JSON.
	formats []string
	handler func(*request) error
}

// parameter is one of a URL's query. Its kind is a JSON type, or "date".
type parameter struct{ name, kind, description string }

const apiRoot = "/api/v1"

// get makes an endpoint that answers with a T.
func get[T any](path, id, summary string, answer func(*request) (T, error), parameters ...parameter) endpoint {
	e := endpoint{method: http.MethodGet, path: apiRoot + path, id: id, summary: summary, parameters: parameters, answer: reflect.TypeFor[T]()}
	if e.answer.Implements(reflect.TypeFor[documented]()) || e.answer.Implements(reflect.TypeFor[laidOut]()) {
		e.formats = slices.Clone(fileFormats)
		if e.answer == reflect.TypeFor[*metrics.Result]() {
			e.formats = append(e.formats, "arrow")
		}
		e.parameters = append(e.parameters, parameter{"format", "string", "The answer's format; by default as the Accept header says, or JSON"})
	}
	e.handler = func(r *request) error {
		if err := r.checkParameters(e.parameters); err != nil {
			return err
		}
		format, err := r.format(e.formats)
		if err != nil {
			return err
		}
		value, err := answer(r)
		if err != nil {
			return err
		}
		return r.answerAs(format, strings.TrimSuffix(cmp.Or(r.Param("name"), id)+"-"+r.Query("as_of"), "-"), value)
	}
	return e
}

// post makes an endpoint that takes a B, and answers with a T.
func post[B, T any](path, id, summary string, answer func(*request, B) (T, error)) endpoint {
	e := get(path, id, summary, func(r *request) (none T, _ error) {
		text, err := io.ReadAll(r.Request.Body)
		if err != nil {
			return none, err
		}
		body, err := decodeBody[B](text)
		if err != nil {
			return none, err
		}
		return answer(r, body)
	})
	e.method, e.body = http.MethodPost, reflect.TypeFor[B]()
	return e
}

// checkParameters refuses what would be ignored: a misspelt as_of must not give another day's numbers.
func (r *request) checkParameters(known []parameter) error {
	given, err := url.ParseQuery(r.Request.URL.RawQuery)
	if err != nil {
		return app.Errorf(app.Invalid, "the URL's query cannot be read: %w", err)
	}
	var names []string
	for _, p := range known {
		names = append(names, p.name)
	}
	for name, values := range given {
		switch at := slices.Index(names, name); {
		case at < 0:
			return app.Errorf(app.Invalid, "unknown parameter %q; %s", name, configs.Suggest(name, "parameters", names))
		case len(values) > 1:
			return app.Errorf(app.Invalid, "%s is given %d times; give it once", name, len(values))
		case known[at].kind == "boolean" && values[0] != "true" && values[0] != "false":
			return app.Errorf(app.Invalid, "%s is %q; write true or false", name, values[0])
		case known[at].kind == "integer":
			if n, err := strconv.ParseInt(values[0], 10, 64); err != nil || n < 1 {
				return app.Errorf(app.Invalid, "%s is %q; write a whole number from 1", name, values[0])
			}
		}
	}
	return nil
}

// isTrue and integer read parameters that checkParameters has passed. One that was left out is false or 0.
func (r *request) isTrue(name string) bool { return r.Query(name) == "true" }

func (r *request) integer(name string) int64 {
	n, _ := strconv.ParseInt(r.Query(name), 10, 64)
	return n
}
