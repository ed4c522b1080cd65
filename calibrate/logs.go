package main

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/noctua-metrics/noctua/internal/demo/tabular"
)

// log is the rows of a source. Each is a time and up to four numbers.
type log struct {
	times   []int64
	numbers [4][]float64
	file    bytes.Buffer
}

// spareLogs keeps the room of logs that have been written, since growing it costs more than drawing the rows.
var spareLogs = sync.Pool{New: func() any { return &log{} }}

func newLog() *log {
	l := spareLogs.Get().(*log)
	l.times = l.times[:0]
	for i := range l.numbers {
		l.numbers[i] = l.numbers[i][:0]
	}
	l.file.Reset()
	return l
}

func (l *log) add(day float64, numbers ...float64) {
	l.times = append(l.times, start.Start(time.UTC).UnixMicro()+int64(day*float64(24*time.Hour/time.Microsecond)))
	for i, number := range numbers {
		l.numbers[i] = append(l.numbers[i], number)
	}
}

// writeLogs draws an experiment from each source of randomness. No two share a subject.
func writeLogs(dir string, w world, sources []*rand.Rand) error {
	exposures, events := newLog(), newLog()
	defer spareLogs.Put(exposures)
	defer spareLogs.Put(events)
	var s subject
	for experiment, r := range sources {
		for i := range w.subjects {
			id := float64(experiment*w.subjects + i)
			w.draw(r, &s)
			exposures.add(s.entry, id, float64(experiment), float64(s.arm), float64(s.group))
			for _, e := range s.events {
				events.add(e.at, id, float64(e.kind), e.value)
			}
		}
	}
	return errors.Join(
		exposures.write(filepath.Join(dir, "exposures.parquet"), "id", "experiment", "arm", "cohort"),
		events.write(filepath.Join(dir, "events.parquet"), "id", "kind", "amount"),
	)
}

// write stores the log as Parquet. Every number but an amount is whole.
func (l *log) write(path string, names ...string) error {
	columns := []tabular.Column{tabular.Timestamps("ts", func(row int) int64 { return l.times[row] })}
	for i, name := range names {
		column := tabular.Integers(name, func(row int) int64 { return int64(l.numbers[i][row]) })
		if name == "amount" {
			column = tabular.Numbers(name, func(row int) float64 { return l.numbers[i][row] })
		}
		columns = append(columns, column)
	}
	if err := (tabular.Table{Name: "log", Rows: len(l.times), Columns: columns}).Write(context.Background(), &l.file, func(int) {}); err != nil {
		return err
	}
	return os.WriteFile(path, l.file.Bytes(), 0o666)
}
