package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/noctua-metrics/noctua/internal/packed"
)

// A budget is the memory that a process's engines share. Each statement, and each space, takes a turn at it.
// DuckDB's part is divided between the engines that have a turn, so one by itself has it all. Work that runs
// out of memory beside other work is done again alone.
//
// Nothing in a turn waits for another turn, or for a lock that is held across one, so there is no deadlock.
type budget struct {
	duckDB int64
	rows   *packed.Pool
	seats  int64
	free   *semaphore.Weighted // first come, first served, so that none starves

	mutex sync.Mutex
	turns map[*Engine]int
	begun int // turns so far
}

// seatBytes is about the least in which a thread of DuckDB gets anything done.
const seatBytes = 48 << 20

var budgets sync.Map // by Options.Memory, which is the same for all engines of a program

func budgetOf(memory int64) *budget {
	b := &budget{duckDB: duckDBMemory(memory), rows: packed.NewPool(shareOf(memory, rowsShare)), turns: map[*Engine]int{}}
	b.seats = max(1, b.duckDB/seatBytes/int64(runtime.GOMAXPROCS(0)))
	b.free = semaphore.NewWeighted(b.seats)
	first, _ := budgets.LoadOrStore(memory, b)
	return first.(*budget)
}

// hasTurn marks the context of work in a turn, whose statements are part of it.
type hasTurn struct{}

// inTurn does some work, and again if it lacked memory that other work had.
func (e *Engine) inTurn(ctx context.Context, work func(context.Context) error) error {
	if !e.IsEmbedded() || ctx.Value(hasTurn{}) != nil {
		return work(ctx)
	}
	if err := e.db.Ready(); err != nil {
		return err
	}
	ctx = context.WithValue(ctx, hasTurn{}, true)
	crowded, err := e.takeTurn(ctx, 1, work)
	if crowded && isOutOfMemory(err) {
		_, err = e.takeTurn(ctx, e.budget.seats, work)
	}
	return err
}

func isOutOfMemory(err error) bool {
	return err != nil && (errors.Is(err, ErrMemory) || strings.HasPrefix(err.Error(), "Out of Memory"))
}

// takeTurn also reports whether any other turn overlapped this one.
func (e *Engine) takeTurn(ctx context.Context, seats int64, work func(context.Context) error) (crowded bool, err error) {
	b := e.budget
	if err := b.free.Acquire(ctx, seats); err != nil {
		return false, err
	}
	defer b.free.Release(seats)

	b.mutex.Lock()
	b.begun++
	number, found := b.begun, len(b.turns)
	b.turns[e]++
	err = b.divide()
	b.mutex.Unlock()
	defer func() {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		crowded = found > 0 || b.begun > number
		if b.turns[e]--; b.turns[e] == 0 {
			delete(b.turns, e)
		}
		_ = b.divide() // one that fails keeps the limit that it had
	}()
	if err != nil {
		return false, err
	}
	return false, work(ctx)
}

// divide gives the engines that have a turn equal parts. DuckDB spills to get under a lower limit, and runs
// out of memory if it cannot.
func (b *budget) divide() error {
	for e := range b.turns {
		if part := b.duckDB / int64(len(b.turns)); part != e.limit {
			if err := e.db.Exec(context.Background(), setLimit(part)); err != nil {
				return err
			}
			e.limit = part
		}
	}
	return nil
}

func setLimit(bytes int64) string { return fmt.Sprintf("SET memory_limit = '%d B'", bytes) }

// InSpace lends work the memory for rows that are scanned into Go. It may call work twice.
func InSpace[T any](ctx context.Context, e *Engine, work func(context.Context, *packed.Space) (T, error)) (result T, err error) {
	err = e.inTurn(ctx, func(ctx context.Context) error {
		space := e.local.budget.rows.NewSpace(e.local.writable)
		defer space.Close()
		result, err = work(ctx, space)
		return err
	})
	return result, err
}
