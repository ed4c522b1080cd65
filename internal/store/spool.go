package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Spool is a file of JSON lines that wait to go into the database, since opening that would take a quick query a tenth longer.
type Spool[T any] struct {
	name string
	// room is how many bytes may wait.
	room int64
}

// Add appends to the spool of the store in dir. It reports whether it is time to take what waits.
func (s Spool[T]) Add(dir string, item T) (isDue bool, err error) {
	file, err := os.OpenFile(filepath.Join(dir, s.name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return false, err
	}
	err = json.NewEncoder(file).Encode(item)
	info, statErr := file.Stat()
	return statErr == nil && info.Size() > s.room, errors.Join(err, statErr, file.Close())
}

// Take empties the spool. Only one caller at a time may.
func (s Spool[T]) Take(dir string) (items []T, err error) {
	taken := filepath.Join(dir, s.name+".taken")
	if err := os.Rename(filepath.Join(dir, s.name), taken); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	lines, err := os.ReadFile(taken)
	for line := range bytes.Lines(lines) {
		var item T
		if json.Unmarshal(line, &item) == nil { // a full disk may have cut one short
			items = append(items, item)
		}
	}
	return items, errors.Join(err, os.Remove(taken))
}

// Visit is one look at some of the catalog's nodes, by somebody or by a schedule.
type Visit struct {
	At     int64
	Person string
	Nodes  []string
}

// Visits wait for the catalog.
var Visits = Spool[Visit]{"visits.jsonl", 4 << 20}
