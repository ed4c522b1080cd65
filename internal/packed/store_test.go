package packed

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var omittedWords = Field{Word: 1, Shift: 62, Mask: 3}

// fillStore files random records of two to five words, and returns what each partition should then hold.
func fillStore(s *Store, batches int) (want [Partitions][]uint64, err error) {
	random, columns := rand.New(rand.NewPCG(1, 2)), make([][]uint64, 5)
	for range batches {
		var rows []uint16
		for i := range columns {
			columns[i] = columns[i][:0]
		}
		for row := range uint16(2048) {
			var record []uint64
			for i := range columns {
				record = append(record, random.Uint64())
				columns[i] = append(columns[i], record[i])
			}
			if row%3 > 0 {
				partition := record[0] >> 54
				rows, want[partition] = append(rows, row), append(want[partition], record[:5-record[1]>>62]...)
			}
		}
		if err := s.Scatter(columns, omittedWords, rows); err != nil {
			return want, err
		}
	}
	return want, nil
}

func TestAStoreKeepsItsRecordsWithinItsLimit(t *testing.T) {
	const limit = 3 << 20
	dir := t.TempDir()
	space := NewPool(limit).NewSpace(dir)
	s := space.NewStore()
	want, err := fillStore(s, 300)
	if err != nil || space.held.Load() > limit || len(s.spilled.runs) < 3 {
		t.Fatalf("it holds %d bytes, and spilled %d times: %v", space.held.Load(), len(s.spilled.runs), err)
	}
	for _, when := range []string{"partly in memory", "all on disk"} {
		for partition, want := range want {
			got, err := s.AppendTo([]uint64{7}, partition)
			if err != nil || got[0] != 7 || !slices.Equal(got[1:], want) || s.Words(partition) != len(want) {
				t.Fatalf("%s, partition %d has %d words, want %d: %v", when, partition, len(got)-1, len(want), err)
			}
		}
		if err := space.MakeRoom(limit); err != nil || space.held.Load() != 0 {
			t.Fatalf("it still holds %d bytes: %v", space.held.Load(), err)
		}
	}
	if files, _ := os.ReadDir(dir); len(files) > 0 {
		t.Errorf("%s could outlive the process", files[0].Name())
	}
	if err := errors.Join(space.Reserve(limit), space.Reserve(1)); !errors.Is(err, ErrMemory) || space.held.Load() != limit {
		t.Errorf("%d bytes are reserved: %v", space.held.Load(), err)
	}
	if space.Close(); space.pool.heldByAll.Load() != 0 {
		t.Errorf("%d bytes are still counted", space.pool.heldByAll.Load())
	}
}

func TestAFailedSpillIsAnError(t *testing.T) {
	space := NewPool(1 << 20).NewSpace(filepath.Join(t.TempDir(), "missing"))
	defer space.Close()
	if _, err := fillStore(space.NewStore(), 100); err == nil || !strings.Contains(err.Error(), "raise --memory") {
		t.Errorf("got %v", err)
	}
}

func TestAPartitionLargerThanTheBufferIsReadBackWhole(t *testing.T) {
	space := NewPool(1 << 30).NewSpace(t.TempDir())
	defer space.Close()
	s, rows := space.NewStore(), []uint16{0, 1, 2}
	var want []uint64
	for n := range uint64(bufferWords) {
		keys := []uint64{1<<63 + 3*n, n, 1<<63 + 3*n + 1}
		if want = append(want, keys[0], keys[2]); s.Scatter([][]uint64{keys}, Field{}, rows) != nil {
			t.Fatal("it could not be filled")
		}
	}
	if err := space.MakeRoom(1 << 30); err != nil {
		t.Fatal(err)
	}
	if got, err := s.AppendTo(nil, Partitions/2); err != nil || len(s.spilled.runs) != 1 || !slices.Equal(got, want) {
		t.Errorf("%d words, want %d: %v", len(got), len(want), err)
	}
}

func TestThreadsAreReservedWithinHalfOfTheLimit(t *testing.T) {
	for _, c := range []struct {
		held          int
		needs         []int
		threads, then int
	}{
		{0, []int{20, 20, 10, 1}, 3, 50},
		{0, []int{90, 1}, 1, 90},
		{70, []int{20, 20}, 1, 90},
		{90, []int{20, 5}, 0, 90},
	} {
		space := NewPool(100).NewSpace(t.TempDir())
		space.hold(c.held)
		threads, release, err := space.ReserveThreads(c.needs)
		if threads != c.threads || space.held.Load() != int64(c.then) || errors.Is(err, ErrMemory) != (threads == 0) {
			t.Errorf("%v: %d threads, and %d bytes held: %v", c, threads, space.held.Load(), err)
		}
		if err == nil {
			release()
		}
		if space.held.Load() != int64(c.held) {
			t.Errorf("%v: %d bytes are still held", c, space.held.Load())
		}
		space.Close()
	}
}

func TestSpacesShareTheirPool(t *testing.T) {
	pool := NewPool(6400)
	first, second := pool.NewSpace(t.TempDir()), pool.NewSpace(t.TempDir())
	if err := errors.Join(first.Reserve(6400), second.Reserve(100)); err != nil {
		t.Errorf("a small space beside a full one: %v", err)
	}
	if err := second.Reserve(1); !errors.Is(err, ErrMemory) {
		t.Errorf("a larger one: %v", err)
	}
	if first.Close(); second.Reserve(6300) != nil {
		t.Error("what the first held was not freed")
	}
}

func TestAFullDiskIsNamed(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err)
	}
	space := NewPool(1 << 20).NewSpace("scratch")
	defer space.Close()
	s := space.NewStore()
	s.spilled.file = full
	if _, err := fillStore(s, 100); !errors.Is(err, ErrMemory) || !strings.Contains(err.Error(), "the disk under scratch is too full") {
		t.Errorf("got %v", err)
	}
}
