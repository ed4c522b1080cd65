package packed

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
)

// The file is read and written in whole pages, through a buffer that begins at one.
const pageWords, bufferWords = 512, 128 << 10

var spillBuffers = sync.Pool{New: func() any {
	words := make([]uint64, bufferWords+pageWords)
	return (*[bufferWords]uint64)(words[-uintptr(unsafe.Pointer(&words[0]))%(8*pageWords)/8:])
}}

func wholePages(words int) int { return (words + pageWords - 1) / pageWords * pageWords }

// spillFile holds the records that a store had no memory for, in runs that each go through all partitions.
type spillFile struct {
	file *os.File
	size int // in words
	// runs has the word at which each partition begins, and the last one's end.
	runs [][Partitions + 1]int
}

// FullError is an ErrMemory that more room in a folder would also mend.
type FullError struct{ Dir string }

func (e FullError) Error() string {
	return fmt.Sprintf("the query needs more memory than it may use, and the disk under %s is too full to take the rest; free some space, or raise --memory", e.Dir)
}

func (FullError) Unwrap() error { return ErrMemory }

// spill moves the store's records to its file, and leaves its slabs free for more.
func (s *Store) spill() error {
	if err := s.writeRun(); errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return FullError{s.space.dir}
	} else if err != nil {
		return fmt.Errorf("put rows on disk for lack of memory: %w; mend that, or raise --memory", err)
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
	buffer, filled := spillBuffers.Get().(*[bufferWords]uint64), 0
	defer spillBuffers.Put(buffer)
	flush := func() error {
		_, err := f.file.Write(arrow.GetBytes(buffer[:wholePages(filled)]))
		f.size, filled = f.size+wholePages(filled), 0
		return err
	}
	starts := [Partitions + 1]int{f.size}
	for partition := range Partitions {
		for _, block := range append(s.full[partition], s.open[partition]) {
			for len(block) > 0 {
				copied := copy(buffer[filled:], block)
				if block, filled = block[copied:], filled+copied; filled < bufferWords {
					break
				}
				if err := flush(); err != nil {
					return err
				}
			}
		}
		starts[partition+1], s.full[partition], s.open[partition] = f.size+filled, nil, nil
	}
	f.runs = append(f.runs, starts)
	return flush()
}

// create makes a file with no name, so that even a killed process leaves nothing behind.
func (f *spillFile) create(dir string) (err error) {
	if f.file, err = os.CreateTemp(dir, "spill-*"); err != nil {
		return err
	}
	preferNoCache(f.file)
	return os.Remove(f.file.Name())
}

func (f *spillFile) words(partition int) (words int) {
	for run := range f.runs {
		words += f.runs[run][partition+1] - f.runs[run][partition]
	}
	return words
}

func (f *spillFile) appendTo(records []uint64, partition int) ([]uint64, error) {
	if f.runs == nil {
		return records, nil
	}
	buffer := spillBuffers.Get().(*[bufferWords]uint64)
	defer spillBuffers.Put(buffer)
	for run := range f.runs {
		for from, end := f.runs[run][partition], f.runs[run][partition+1]; from < end; {
			page := from / pageWords * pageWords
			to := min(end, page+bufferWords)
			if _, err := f.file.ReadAt(arrow.GetBytes(buffer[:wholePages(to-page)]), 8*int64(page)); err != nil {
				return records, fmt.Errorf("read back the rows that were put on disk: %w", err)
			}
			records, from = append(records, buffer[from-page:to-page]...), to
		}
	}
	return records, nil
}

func (f *spillFile) close() {
	if f.file != nil {
		_ = f.file.Close() // it is scratch
	}
	*f = spillFile{}
}
