package textfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// Version changes whenever the same input would convert differently.
const Version = 2

const (
	// keptBytes is how much is held between the passes. Larger inputs are read twice.
	keptBytes = 96 << 20
	maxNotes  = 12
)

// Handles reports whether Convert reads files with this name's ending.
func Handles(path string) bool { return formatOf(path) != unknownFormat }

// Convert writes the files' rows as one Parquet file, and describes it. One pass judges each column
// by all its values, and a second writes the readings that they allow. Progress may be nil; it is
// called from the caller's goroutine. Convert does not close parquet.
func Convert(ctx context.Context, files []File, opts Options, parquet io.Writer, progress func(done, total int64)) (*Schema, error) {
	return convert(ctx, files, opts, parquet, progress, keptBytes)
}

func convert(ctx context.Context, files []File, opts Options, parquet io.Writer, progress func(done, total int64), room int) (*Schema, error) {
	c, err := newConversion(files, opts)
	if err != nil {
		return nil, err
	}
	if progress == nil {
		progress = func(int64, int64) {}
	}

	judge := tableJudge{opts: c.opts}
	var kept []*batch
	if c.bytes > int64(room) {
		room = -1
	}
	judged, err := c.scan(ctx, nil, func(b *batch) error {
		judge.observe(b)
		if room -= b.bytes + len(b.lines)*len(b.columns)*cellBytes; room >= 0 {
			kept = append(kept, b)
		} else {
			kept = nil
			defer c.spare.recycle(b)
		}
		progress(b.done, 2*c.bytes)
		return nil
	})
	if err != nil {
		return nil, err
	}
	schema, fields := judge.conclude(judged)

	writer, err := newParquetWriter(parquet, fields)
	if err != nil {
		return nil, err
	}
	write := func(b *batch) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		progress(c.bytes+b.done, 2*c.bytes)
		defer c.spare.recycle(b)
		return writer.write(b)
	}
	for _, b := range kept {
		if err := write(b); err != nil {
			return nil, err
		}
	}
	if room < 0 {
		if _, err := c.scan(ctx, judged, write); err != nil {
			return nil, err
		}
	}
	if writer.rows != schema.Rows {
		return nil, fmt.Errorf("%s %w", c.files[0].Label, ErrChanged)
	}
	if err := writer.close(); err != nil {
		return nil, err
	}
	progress(2*c.bytes, 2*c.bytes)
	return schema, nil
}

// ErrChanged follows the name of what two reads found to differ.
var ErrChanged = errors.New("changed while it was being read; run again once it is written")

// conversion is the checked request.
type conversion struct {
	files []File
	sizes []int64
	bytes int64
	opts  Options
	spare spareCells
}

func newConversion(files []File, opts Options) (*conversion, error) {
	switch {
	case len(files) == 0:
		return nil, errors.New("there are no files to read")
	case !slices.Contains([]string{"", "mdy", "dmy"}, opts.DateOrder):
		return nil, fmt.Errorf("`date_order` is %q; it must be mdy or dmy", opts.DateOrder)
	case !slices.Contains([]string{"", ".", ","}, opts.Decimal):
		return nil, fmt.Errorf("`decimal` is %q; it must be \".\" or \",\"", opts.Decimal)
	case opts.Zone == nil:
		opts.Zone = time.UTC
	}
	c := &conversion{opts: opts, spare: make(spareCells, maxSpare)}
	for _, file := range files {
		if file.Label == "" {
			file.Label = file.Path
		}
		if !Handles(file.Path) {
			return nil, fmt.Errorf("%s is not named as a CSV, TSV, JSON lines or xlsx file; give it the ending of its format", file.Label)
		}
		info, err := os.Stat(file.Path)
		if err != nil {
			return nil, (&input{File: file}).fileError(err)
		}
		if file.Listed != nil {
			info = file.Listed
		}
		c.files, c.sizes = append(c.files, file), append(c.sizes, info.Size())
		c.bytes += info.Size()
	}
	return c, nil
}

// survey is what a pass learns besides the values.
type survey struct {
	inputs  []*input
	columns columnSet
}

// scan reads the files on another goroutine, and hands their batches to visit on this one.
// Earlier is nil in the first pass.
func (c *conversion) scan(ctx context.Context, earlier *survey, visit func(*batch) error) (*survey, error) {
	found := &survey{columns: columnSet{indexes: map[string]int{}}}
	reading, stop := context.WithCancel(ctx)
	defer stop()
	batches := make(chan *batch, 2)
	var reader errgroup.Group
	reader.Go(func() error {
		defer close(batches)
		return c.read(reading, earlier, found, batches)
	})
	var err error
	for b := range batches {
		if err == nil && ctx.Err() == nil {
			if err = visit(b); err != nil {
				stop()
			}
		}
	}
	if readErr := reader.Wait(); err == nil {
		err = readErr
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return found, err
}

func (c *conversion) read(ctx context.Context, earlier, found *survey, batches chan<- *batch) error {
	var before int64
	for i, file := range c.files {
		in := &input{File: file, index: int32(i), size: c.sizes[i], spoiled: map[int]string{}}
		if earlier != nil {
			in.again, in.leftOut = true, earlier.inputs[i].leftOut
		}
		found.inputs = append(found.inputs, in)
		out := &batcher{in: in, columns: &found.columns, spare: c.spare, send: func(b *batch) error {
			b.done = before + min(in.read.Load(), in.size)
			batches <- b
			return ctx.Err()
		}}
		if err := in.readInto(ctx, out, c.opts); err != nil {
			return err
		}
		if err := errors.Join(out.addConstants(), out.flush()); err != nil {
			return err
		}
		before += in.size
	}
	return nil
}

// inParallel calls work for each number below n, on every core.
func inParallel(n int, work func(int)) {
	var next atomic.Int64
	drain := func() {
		for i := next.Add(1) - 1; i < int64(n); i = next.Add(1) - 1 {
			work(int(i))
		}
	}
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		workers.Go(drain)
	}
	drain()
	workers.Wait()
}
