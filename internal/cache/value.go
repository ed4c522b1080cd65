package cache

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
)

// ErrDamaged says that a file is not as it was written.
var ErrDamaged = errors.New("a file in the cache is damaged")

// WriteValue stores a checksum, and then the value's JSON, as WriteScrap does.
func WriteValue(ctx context.Context, path string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return WriteScrap(ctx, path, append([]byte(Checksum(text)+"\n"), text...))
}

// ReadValue reads what WriteValue stored into value.
func ReadValue(path string, value any) error {
	stored, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	checksum, text, _ := bytes.Cut(stored, []byte("\n"))
	if string(checksum) != Checksum(text) {
		return ErrDamaged
	}
	return json.Unmarshal(text, value)
}
