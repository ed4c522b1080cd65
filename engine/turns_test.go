package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/noctua-metrics/noctua/internal/packed"
)

// sharing opens engines that have 64 MiB for DuckDB and 64,000 bytes for rows between them, and cannot spill.
func sharing(t *testing.T, count int) (engines []*Engine) {
	b := &budget{duckDB: 64 << 20, rows: packed.NewPool(64000), seats: 4, free: semaphore.NewWeighted(4), turns: map[*Engine]int{}}
	for range count {
		e, err := Open(t.Context(), Options{CacheDir: t.TempDir(), Zone: time.UTC, NoSpill: true})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(e.Close)
		e.budget, engines = b, append(engines, e)
	}
	return engines
}

func textOf(ctx context.Context, e *Engine, sql string) (text string, err error) {
	err = e.Rows(ctx, "SELECT CAST(("+sql+") AS VARCHAR)", func(row Row) error {
		text += row.Text(0)
		return nil
	})
	return text, err
}

// holdTurn has an engine reserve so many bytes for rows until the function that it returns is called.
func holdTurn(t *testing.T, e *Engine, bytes int) (turn context.Context, end func()) {
	held, ending := make(chan context.Context), make(chan struct{})
	var holder sync.WaitGroup
	holder.Go(func() {
		if _, err := InSpace(t.Context(), e, func(ctx context.Context, space *packed.Space) (any, error) {
			err := space.Reserve(bytes)
			held <- ctx
			<-ending
			return nil, err
		}); err != nil {
			t.Error(err)
		}
	})
	end = sync.OnceFunc(func() { close(ending); holder.Wait() })
	t.Cleanup(end)
	return <-held, end
}

func TestEnginesAtWorkDivideTheMemory(t *testing.T) {
	engines := sharing(t, 3)
	check := func(ctx context.Context, e *Engine, want string) {
		t.Helper()
		if got, err := textOf(ctx, e, "current_setting('memory_limit')"); got != want || err != nil {
			t.Errorf("the limit is %s, want %s: %v", got, want, err)
		}
	}
	first, _ := holdTurn(t, engines[0], 0)
	check(first, engines[0], "64.0 MiB")
	check(t.Context(), engines[1], "32.0 MiB")
	check(first, engines[0], "64.0 MiB")
	check(t.Context(), engines[0], "64.0 MiB")
	_, _ = InSpace(t.Context(), engines[2], func(context.Context, *packed.Space) (any, error) {
		check(first, engines[0], "32.0 MiB")
		return nil, nil
	})
	if err := engines[1].Exec(t.Context(), "SET enable_external_file_cache = true"); err == nil {
		t.Error("other settings are not locked")
	}
	if first := budgetOf(5e9); budgetOf(5e9) != first {
		t.Error("engines of one limit do not share it")
	}
}

func TestWorkThatLacksMemoryBesideOtherWorkRunsAgainAlone(t *testing.T) {
	const sql = "SELECT len(list(i)) FROM range(%d) AS r(i)"
	for name, work := range map[string]func(context.Context, *Engine, int) (string, error){
		"in DuckDB": func(ctx context.Context, e *Engine, size int) (string, error) {
			return textOf(ctx, e, fmt.Sprintf(sql, size))
		},
		"in Go": func(ctx context.Context, e *Engine, size int) (string, error) {
			return InSpace(ctx, e, func(_ context.Context, space *packed.Space) (string, error) {
				return fmt.Sprint(size), space.Reserve(size / 50)
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			engines := sharing(t, 4)
			var ends []func()
			for _, e := range engines[1:] {
				_, end := holdTurn(t, e, 20000)
				ends = append(ends, end)
			}
			b := engines[0].budget
			go func() {
				defer func() {
					for _, end := range ends {
						end()
					}
				}()
				for waits := false; !waits && t.Context().Err() == nil; time.Sleep(time.Millisecond) {
					b.mutex.Lock()
					waits = b.begun == 4 && b.turns[engines[0]] == 0
					b.mutex.Unlock()
				}
			}()
			if got, err := work(t.Context(), engines[0], 2000000); got != "2000000" || err != nil || b.begun != 5 {
				t.Errorf("got %s after %d turns: %v", got, b.begun, err)
			}
			if _, err := work(t.Context(), engines[0], 20000000); !errors.Is(err, ErrMemory) || b.begun != 6 {
				t.Errorf("what cannot fit gave %v after %d turns", err, b.begun)
			}
		})
	}
}

func TestWaitingForMemoryEndsWithItsContext(t *testing.T) {
	engines := sharing(t, 2)
	_, end := holdTurn(t, engines[0], 64000)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := InSpace(ctx, engines[1], func(_ context.Context, space *packed.Space) (any, error) { return nil, space.Reserve(2000) })
	if end(); !errors.Is(err, context.DeadlineExceeded) || !engines[0].budget.free.TryAcquire(4) {
		t.Errorf("got %v, or a seat is still taken", err)
	}
}

func TestADiskTooFullToSpillToIsNamed(t *testing.T) {
	e := sharing(t, 1)[0]
	e.options.NoSpill = false // its database still has no room
	_, err := textOf(t.Context(), e, "SELECT count(DISTINCT i) FROM range(20000000) AS r(i)")
	if !errors.Is(err, packed.FullError{Dir: e.CacheDir()}) || !errors.Is(err, ErrMemory) {
		t.Errorf("got %v", err)
	}
}
