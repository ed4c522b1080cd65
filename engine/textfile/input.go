package textfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/xuri/excelize/v2"
)

type format uint8

const (
	unknownFormat format = iota
	delimitedFormat
	jsonFormat
	workbookFormat
)

// endingOf returns a name's ending in lower case, less any .gz.
func endingOf(path string) (ending string, gzipped bool) {
	name, gzipped := strings.CutSuffix(strings.ToLower(path), ".gz")
	return filepath.Ext(name), gzipped
}

func formatOf(path string) format {
	switch ending, gzipped := endingOf(path); ending {
	case ".csv", ".tsv", ".tab", ".txt":
		return delimitedFormat
	case ".jsonl", ".ndjson", ".json":
		return jsonFormat
	case ".xlsx", ".xlsm":
		if !gzipped {
			return workbookFormat
		}
	}
	return unknownFormat
}

// input is one file during one pass, and what reading it has shown.
type input struct {
	File
	index int32
	size  int64
	read  atomic.Int64 // bytes so far

	sheet     string
	usesPoint bool        // the format's custom is a decimal point
	positions map[int]int // where in the file each of the table's columns is; nil in JSON
	rows      int64
	notes     []string
	spoiled   map[int]string // faults of whole columns
	// leftOut lists the lines below the header that are not data. The second pass is given the first's.
	leftOut []int64
	again   bool
}

// place names a line, or a row of the sheet.
func (in *input) place(line int64) string {
	if in.sheet != "" {
		return fmt.Sprintf("%s: sheet %q, row %d", in.Label, in.sheet, line)
	}
	return fmt.Sprintf("%s:%d", in.Label, line)
}

// cellPlace names a line, or a cell of the sheet.
func (in *input) cellPlace(line int64, column int) string {
	if position, ok := in.positions[column]; ok && in.sheet != "" {
		if name, err := excelize.CoordinatesToCellName(position+1, int(line)); err == nil {
			return fmt.Sprintf("%s: sheet %q, cell %s", in.Label, in.sheet, name)
		}
	}
	return in.place(line)
}

func (in *input) errorf(line int64, format string, args ...any) error {
	return fmt.Errorf("%s: %w", in.place(line), fmt.Errorf(format, args...))
}

func (in *input) notef(line int64, format string, args ...any) {
	in.notes = append(in.notes, in.place(line)+": "+fmt.Sprintf(format, args...))
}

// fileError names the file by its label, not by its path.
func (in *input) fileError(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", in.Label, err)
}

func (in *input) emptyError() error {
	if formatOf(in.Path) == jsonFormat {
		return fmt.Errorf("%s is empty; export it again", in.Label)
	}
	return fmt.Errorf("%s is empty; export it again, with a header row", in.Label)
}

// readInto sends the file's rows to out.
func (in *input) readInto(ctx context.Context, out *batcher, opts Options) error {
	file, err := os.Open(in.Path)
	if err != nil {
		return in.fileError(err)
	}
	defer file.Close() //nolint:errcheck // only read
	source := meteredFile{ctx, file, &in.read}
	if formatOf(in.Path) == workbookFormat {
		return readWorkbook(ctx, in, source, opts.Sheet, out)
	}
	lines, err := newLineReader(in, io.NewSectionReader(source, 0, in.size), opts.Encoding)
	if err != nil {
		return err
	}
	if formatOf(in.Path) == jsonFormat {
		return readJSON(in, lines, out)
	}
	return readDelimited(in, lines, out)
}

// meteredFile counts the bytes read, and stops when the context ends.
type meteredFile struct {
	ctx  context.Context
	file io.ReaderAt
	read *atomic.Int64
}

func (m meteredFile) ReadAt(p []byte, offset int64) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.file.ReadAt(p, offset)
	m.read.Add(int64(n))
	return n, err
}
