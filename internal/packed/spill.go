package packed

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// spillFile holds the records that a store had no memory for, in runs that each go through all partitions.
type spillFile struct {
	file *os.File
	// starts has the word at which each run's partitions begin, and then the file's end.
	starts []int64
}

// spill moves the store's records to its file, and leaves its slabs free for more.
func (s *Store) spill() error {
	if err := s.writeRun(); err != nil {
		return fmt.Errorf("put rows on disk for lack of memory: %w; make room there, or raise --memory", err)
	}
	s.slabsUsed, s.free = 0, nil
	return nil
}

func (s *Store) writeRun() error {
	f := &s.spilled
	if f.file == nil {
		if err := f.create(s.space.dir); err != nil {
			return err
		}
	}
	out, end := bufio.NewWriterSize(f.file, 256<<10), f.starts[len(f.starts)-1]
	for partition := range Partitions {
		for _, block := range append(s.full[partition], s.open[partition]) {
			_, _ = out.Write(arrow.GetBytes(block)) // Flush has any error
			end += int64(len(block))
		}
		f.starts, s.full[partition], s.open[partition] = append(f.starts, end), nil, nil
	}
	return out.Flush()
}

// create makes a file with no name, so that even a killed process leaves nothing behind.
func (f *spillFile) create(dir string) (err error) {
	if f.file, err = os.CreateTemp(dir, "spill-*"); err != nil {
		return err
	}
	f.starts = []int64{0}
	return os.Remove(f.file.Name())
}

func (f *spillFile) words(partition int) (words int) {
	for at := partition; at+1 < len(f.starts); at += Partitions {
		words += int(f.starts[at+1] - f.starts[at])
	}
	return words
}

func (f *spillFile) appendTo(buffer []uint64, partition int) ([]uint64, error) {
	for at := partition; at+1 < len(f.starts); at += Partitions {
		had, words := len(buffer), int(f.starts[at+1]-f.starts[at])
		buffer = slices.Grow(buffer, words)[:had+words]
		if _, err := f.file.ReadAt(arrow.GetBytes(buffer[had:]), 8*f.starts[at]); err != nil {
			return buffer[:had], errors.Join(errors.New("read back the rows that were put on disk"), err)
		}
	}
	return buffer, nil
}

func (f *spillFile) close() {
	if f.file != nil {
		_ = f.file.Close() // it is scratch
	}
	*f = spillFile{}
}
