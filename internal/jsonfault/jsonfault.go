// Package jsonfault says what an error of encoding/json means to the person who wrote the JSON.
package jsonfault

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
)

// IsCutShort reports whether the JSON stopped before its end. After More, Go 1.27's decoder says so only in words.
func IsCutShort(err error) bool {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return syntax.Error() == "unexpected end of JSON input"
	}
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// Mismatch words a value of the wrong type in JSON's terms, and not in Go's.
func Mismatch(err *json.UnmarshalTypeError) error {
	expected := "an object"
	switch err.Type.Kind() {
	case reflect.Slice:
		expected = "a list"
	case reflect.String:
		expected = "a string"
	case reflect.Bool:
		expected = "true or false"
	case reflect.Int, reflect.Int64:
		expected = "a whole number"
	case reflect.Float64:
		expected = "a number"
	}
	return fmt.Errorf("expected %s, and found a JSON %s", expected, err.Value)
}
