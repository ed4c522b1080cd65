package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"strconv"
	"strings"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/jsonfault"
)

// decodeBody reads one JSON object that has only the fields of T.
func decodeBody[T any](body []byte) (request T, err error) {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&request); err == nil {
		if _, end := decoder.Token(); !errors.Is(end, io.EOF) {
			return request, app.Errorf(app.Invalid, "the body goes on after its JSON object; send one object")
		}
		return request, nil
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field == "" {
			return request, app.Errorf(app.Invalid, "the body must be a JSON object")
		}
		return request, app.Errorf(app.Invalid, "%s: %w", mismatch.Field, jsonfault.Mismatch(mismatch))
	}
	if quoted, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		name, _ := strconv.Unquote(quoted) // the decoder quoted it
		return request, app.Errorf(app.Invalid, "unknown field %s; %s", quoted, configs.Suggest(name, "fields", jsonFields(reflect.TypeFor[T]())))
	}
	if errors.Is(err, io.EOF) {
		return request, app.Errorf(app.Invalid, "the body is empty; send a JSON object")
	}
	if !json.Valid(body) {
		return request, app.Errorf(app.Invalid, "the body is not valid JSON: %w", err)
	}
	return request, app.Errorf(app.Invalid, "in the body: %w", err)
}

func jsonFields(t reflect.Type) (names []string) {
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			names = append(names, name)
		}
	}
	return names
}
