package textfile

import (
	"context"
	"errors"
)

// Record is one row as text. It is valid only until the function that is given it returns.
type Record struct {
	// Names are the columns seen so far, which in JSON lines can grow.
	Names []string

	batch *batch
	row   int
}

// Place names the row's line, or its row of the sheet.
func (r Record) Place() string { return r.batch.in.place(r.batch.lines[r.row]) }

// Text returns a column's value, trimmed, or why it has none that can be read.
func (r Record) Text(column int) (string, error) {
	if column >= len(r.batch.columns) || r.row >= len(r.batch.columns[column]) {
		return "", nil
	}
	value := r.batch.columns[column][r.row]
	if value.origin == unreadable {
		return "", errors.New(value.text)
	}
	return value.text, nil
}

// Records gives a file's rows in order, in one pass and with no judging of types. It returns the notes.
func Records(ctx context.Context, file File, each func(Record) error) ([]string, error) {
	c, err := newConversion([]File{file}, Options{})
	if err != nil {
		return nil, err
	}
	in, columns := &input{File: c.files[0], size: c.sizes[0], spoiled: map[int]string{}}, &columnSet{indexes: map[string]int{}}
	out := &batcher{in: in, columns: columns, spare: c.spare, send: func(b *batch) error {
		defer c.spare.recycle(b)
		for row := range b.lines {
			if err := each(Record{columns.names, b, row}); err != nil {
				return err
			}
		}
		return ctx.Err()
	}}
	if err = in.readInto(ctx, out, c.opts); err == nil {
		err = out.flush()
	}
	return in.notes, err
}
