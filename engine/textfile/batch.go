package textfile

import (
	"fmt"
	"strings"
)

const (
	maxColumns = 16384 // as in a spreadsheet
	batchCells = 1 << 15
	batchBytes = 4 << 20
	cellBytes  = 24
	// Each batch has a fixed cost for each column, which a wide table spreads over more cells.
	wideRows, wideCells = 256, 1 << 19
)

var errManyColumns = fmt.Errorf("there are more columns than the limit of %d; export only the ones you need", maxColumns)

// batch is a run of rows from one file, held by column.
type batch struct {
	in      *input
	lines   []int64
	columns [][]cell // by the table's column; nil or short where the rest is blank
	bytes   int      // of text
	done    int64    // bytes of all the files read so far
}

// column returns one cell for each row.
func (b *batch) column(index int) []cell {
	var cells []cell
	if index < len(b.columns) {
		cells = b.columns[index]
	}
	if len(cells) < len(b.lines) {
		cells = append(make([]cell, 0, len(b.lines)), cells...)[:len(b.lines)]
	}
	return cells
}

// spareCells passes the memory of finished batches back to the reader.
type spareCells chan []cell

const maxSpare = 4096

func (s spareCells) recycle(b *batch) {
	for _, cells := range b.columns {
		select {
		case s <- cells:
		default:
		}
	}
}

// take returns no cells, with room for capacity of them. What lies in that room is stale.
func (s spareCells) take(capacity int) []cell {
	select {
	case cells := <-s:
		if cap(cells) >= capacity {
			return cells[:0]
		}
	default:
	}
	return make([]cell, 0, capacity)
}

// columnSet numbers the table's columns in the order they are first seen.
type columnSet struct {
	names   []string
	indexes map[string]int
}

func (s *columnSet) index(name string) (int, error) {
	key := strings.ToLower(name)
	index, ok := s.indexes[key]
	if !ok {
		if index = len(s.names); index == maxColumns {
			return 0, errManyColumns
		}
		s.names = append(s.names, strings.Clone(name))
		s.indexes[strings.Clone(key)] = index
	}
	return index, nil
}

// batcher gathers one file's rows into batches.
type batcher struct {
	in        *input
	columns   *columnSet
	constants []int // the column of each of the file's constants
	spare     spareCells
	send      func(*batch) error
	current   *batch
	capacity  int
}

var clash = cell{"the name is used twice, with different values; rename one of the two", unreadable}

// startRow must come before the row's cells are set.
func (b *batcher) startRow(line int64) {
	if b.current == nil {
		// Batches start small, as a glob may match thousands of small files.
		width := max(1, len(b.columns.names))
		b.capacity = min(max(64, 8*b.capacity), max(batchCells/width, min(wideRows, wideCells/width)))
		b.current = &batch{in: b.in, lines: make([]int64, 0, b.capacity)}
	}
	b.current.lines = append(b.current.lines, line)
}

// set gives the current row a value. Setting a column twice is a fault unless the values agree.
func (b *batcher) set(column int, value cell) {
	current := b.current
	for column >= len(current.columns) {
		current.columns = append(current.columns, nil)
	}
	cells, rows := current.columns[column], len(current.lines)
	switch {
	case len(cells) == rows:
		if cells[rows-1].text != value.text {
			cells[rows-1] = clash
		}
		return
	case cells == nil:
		current.columns[column] = b.spare.take(b.capacity)
	}
	for len(current.columns[column]) < rows-1 {
		current.columns[column] = append(current.columns[column], cell{})
	}
	current.columns[column] = append(current.columns[column], value)
	current.bytes += len(value.text)
}

func (b *batcher) endRow() error {
	if len(b.constants) < len(b.in.Constants) {
		if err := b.addConstants(); err != nil {
			return err
		}
	}
	for i, column := range b.constants {
		b.set(column, textCell(b.in.Constants[i].Value))
	}
	b.in.rows++
	if len(b.current.lines) == b.capacity || b.current.bytes > batchBytes {
		return b.flush()
	}
	return nil
}

// addConstants waits for the file's own columns, so that those come first.
func (b *batcher) addConstants() error {
	for _, constant := range b.in.Constants[len(b.constants):] {
		column, err := b.columns.index(columnName(textCell(constant.Name).text))
		if err != nil {
			return b.in.fileError(err)
		}
		b.constants = append(b.constants, column)
	}
	return nil
}

func (b *batcher) flush() error {
	full := b.current
	if b.current = nil; full == nil {
		return nil
	}
	return b.send(full)
}
