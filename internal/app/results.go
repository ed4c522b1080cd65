package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/noctua-metrics/noctua/engine"
)

// Limits bound the work that visitors can ask for. Each kind of work has its own, so that long ones
// never hold up the quick.
type Limits struct {
	Queries, Analyses Pool
	// CacheBytes is about how much the cached results take as JSON.
	CacheBytes int
}

// Pool is how many computations run at once, how many more can wait, and how long one can take.
type Pool struct {
	Running, Waiting int
	Time             time.Duration
}

// DefaultLimits are set above real use.
var DefaultLimits = Limits{Queries: Pool{4, 256, time.Minute}, Analyses: Pool{2, 64, 15 * time.Minute}, CacheBytes: 256 << 20}

// lineagePool allows for the first reading of a large text file, whose columns settle what a name means.
var lineagePool = Pool{4, 256, 15 * time.Minute}

// Pending says that a result is still being worked out. Ask again, with the same View.Asked.
type Pending struct {
	Task string `json:"task"`
	// Done is out of Total, which is 0 where that is unknown.
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
}

func (p *Pending) Error() string { return "the result is still being worked out: " + p.Task }

// Computed is a result, and when it was begun. It is shared, so it must not be changed.
type Computed[T any] struct {
	Value T
	At    time.Time
}

// workKind picks a pool.
type workKind int

const (
	queryWork    workKind = iota // queries and lists of values
	analysisWork                 // scorecards, reports and trials
	lineageWork                  // which every request of some visitors waits for
)

// compute returns what work gives for a request, which must marshal to JSON that holds all that work
// depends on. Equal requests share one computation, and then its result for as long as the definitions,
// the day and the files that it read stay the same, and on a warehouse for `cache_for` at most. The cache is in memory, so it ends with its program.
func compute[T any](ctx context.Context, v *View, kind workKind, name string, request any, work func(context.Context, *App) (T, error)) (Computed[T], error) {
	text, err := json.Marshal(request)
	if err != nil {
		return Computed[T]{}, err
	}
	project, options := v.Project, v.service.options // the work can outlast the request
	options.Now, options.NoRollups, options.spare = v.Now, v.NoRollups, &v.service.results.spare
	run := func(ctx context.Context, f *flight) (any, error) {
		options := options
		options.opening, options.failing = f.noteInput, func() { f.unsound.Store(true) }
		if project.Engine.IsSet() {
			defer func() { f.expires = options.Clock().Add(project.CacheFor) }()
		}
		options.Progress = func(task string, done, total int64) { f.progress.Store(&Pending{task, done, total}) }
		a, err := open(ctx, project, options)
		if err != nil {
			return nil, err
		}
		defer a.Close()
		a.model.DimensionsOnly = true
		return work(ctx, a)
	}
	f, err := v.service.results.get(ctx, v, kind, fmt.Sprint(v.scope, " ", v.NoRollups, " ", name, " ", string(text)), run)
	if err != nil {
		return Computed[T]{}, err
	}
	if kind != lineageWork {
		v.noteComputed(f.at)
	}
	return Computed[T]{f.value.(T), f.at}, nil
}

// flight is one computation, and then its outcome.
type flight struct {
	begun, at time.Time // by the machine's clock, and by the project's
	cancel    context.CancelFunc
	done      chan struct{}
	progress  atomic.Pointer[Pending]
	inputs    sync.Map    // the fingerprint of each engine.Files, from before it was read
	unsound   atomic.Bool // whether it met a failure on a warehouse, even one that it went on without

	// These are guarded by the results' mutex.
	waiters     int
	wantedUntil time.Time // by somebody who is coming back

	// These are set before done is closed.
	value   any
	err     error
	bytes   int
	ended   time.Time
	expires time.Time // by the project's clock; zero where fingerprints tell all
}

func (f *flight) noteInput(files engine.Files, fingerprint string) {
	f.inputs.LoadOrStore(files, fingerprint)
}

// answers reports whether an outcome is as good as a new one for a visitor.
func (f *flight) answers(v *View, kind workKind) bool {
	if !f.begun.Before(v.Asked) {
		return true
	} else if f.begun.Before(v.Refreshed) && kind != lineageWork {
		return false
	}
	for files, fingerprint := range f.inputs.Range {
		if files.(engine.Files).Fingerprint() != fingerprint {
			return false
		}
	}
	return f.ended.After(v.Asked) || f.err == nil && !f.unsound.Load() && (f.expires.IsZero() || v.Now.Before(f.expires))
}

type pool struct {
	Pool
	slots    chan struct{}
	admitted int
}

// results holds the computations under way and the latest outcomes.
type results struct {
	limits Limits
	pools  map[workKind]*pool
	ctx    context.Context
	stop   context.CancelFunc
	work   sync.WaitGroup
	spare  engine.Spare

	mutex    sync.Mutex
	flying   map[string]*flight
	finished *simplelru.LRU[string, *flight]
	usage    Usage
}

// Usage counts a service's work.
type Usage struct {
	// Hits were answered from the cache, Shared by another's computation, and Refused not at all.
	Hits, Shared, Computed, Refused int64
	InFlight, CacheBytes            int
}

// Usage returns the counts since the service was opened.
func (s *Service) Usage() Usage {
	s.results.mutex.Lock()
	defer s.results.mutex.Unlock()
	return s.results.usage
}

func newResults(limits Limits) *results {
	r := &results{limits: limits, pools: map[workKind]*pool{}, flying: map[string]*flight{}}
	for kind, p := range map[workKind]Pool{queryWork: limits.Queries, analysisWork: limits.Analyses, lineageWork: lineagePool} {
		r.pools[kind] = &pool{Pool: p, slots: make(chan struct{}, p.Running)}
	}
	r.ctx, r.stop = context.WithCancel(context.Background())
	r.finished, _ = simplelru.NewLRU(math.MaxInt, func(_ string, f *flight) { r.usage.CacheBytes -= f.bytes }) // only a size under 1 fails
	return r
}

func (r *results) close() {
	r.mutex.Lock()
	r.stop()
	r.mutex.Unlock()
	r.work.Wait()
	r.spare.Close()
}

type runner func(context.Context, *flight) (any, error)

func (r *results) get(ctx context.Context, v *View, kind workKind, key string, run runner) (*flight, error) {
	var stale *flight
	for {
		f, err := r.join(v, r.pools[kind], key, stale, run)
		if err == nil {
			err = r.wait(ctx, key, f, v.Patience)
		}
		if err != nil {
			return nil, err
		}
		if f.answers(v, kind) {
			return f, f.err
		}
		stale = f
	}
}

// join returns the key's latest flight, or starts one in place of a stale one.
func (r *results) join(v *View, p *pool, key string, stale *flight, run runner) (*flight, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	f, known := r.finished.Get(key)
	switch {
	case known && f != stale:
		r.usage.Hits++
	case r.flying[key] != nil:
		f = r.flying[key]
		r.usage.Shared++
	case r.ctx.Err() != nil:
		return nil, Errorf(Busy, "the server is stopping; try again shortly")
	case p.admitted >= p.Running+p.Waiting:
		r.usage.Refused++
		return nil, Errorf(Busy, "%d computations are running or waiting, which is the limit; try again shortly", p.admitted)
	default:
		ctx, cancel := context.WithCancel(r.ctx)
		f = &flight{begun: time.Now(), at: v.Now, cancel: cancel, done: make(chan struct{})}
		f.progress.Store(&Pending{Task: "Waiting for other work to finish"})
		r.flying[key], p.admitted = f, p.admitted+1
		r.usage.Computed++
		r.usage.InFlight++
		r.work.Go(func() {
			f.fly(ctx, p, run)
			r.land(key, p, f)
		})
	}
	f.waiters++
	return f, nil
}

// changedTries is how often work is begun while its files keep being replaced under it.
const changedTries = 3

func (f *flight) fly(ctx context.Context, p *pool, run runner) {
	defer f.cancel()
	defer func() {
		if fault := recover(); fault != nil {
			f.err = Errorf(Internal, "internal error: %v\n%s", fault, debug.Stack())
		}
	}()
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		f.err = ctx.Err()
		return
	}
	f.progress.Store(&Pending{Task: "Reading the data"})
	ctx, cancel := context.WithTimeout(ctx, p.Time)
	defer cancel()
	f.value, f.err = run(ctx, f)
	for tries := 1; tries < changedTries && errors.Is(f.err, engine.ErrChanged); tries++ {
		f.inputs.Clear()
		f.value, f.err = run(ctx, f)
	}
	if ctx.Err() == context.DeadlineExceeded {
		f.err = Errorf(TimedOut, "this took more than %s, which is the limit; ask for fewer days, cuts or metrics", p.Time)
	} else if ctx.Err() != nil {
		f.err = ctx.Err() // whatever it gave may be incomplete
	}
	text, _ := json.Marshal(f.value) // only for its size
	f.bytes = len(text) + leastEntryBytes
}

const leastEntryBytes = 4 << 10

// land keeps an outcome. A failure is kept too, but only those who asked before it ended are given it.
func (r *results) land(key string, p *pool, f *flight) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	p.admitted--
	r.usage.InFlight--
	if r.flying[key] == f {
		delete(r.flying, key)
		r.finished.Remove(key)
		r.finished.Add(key, f)
		for r.usage.CacheBytes += f.bytes; r.usage.CacheBytes > r.limits.CacheBytes && r.finished.Len() > 1; {
			r.finished.RemoveOldest()
		}
	}
	f.ended = time.Now()
	close(f.done)
}

// comebackTime is how long work goes on for somebody who has been told that it is pending.
const comebackTime = 5 * time.Second

func (r *results) wait(ctx context.Context, key string, f *flight, patience time.Duration) (err error) {
	var impatient <-chan time.Time
	if patience > 0 {
		impatient = time.After(patience)
	}
	comingBack := false
	select {
	case <-f.done:
	case <-ctx.Done():
		err = ctx.Err()
	case <-impatient:
		err, comingBack = f.progress.Load(), true
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if f.waiters--; comingBack {
		f.wantedUntil = time.Now().Add(comebackTime)
	}
	r.abandon(key, f)
	return err
}

// abandon cancels a flight once nobody wants it. The mutex must be held.
func (r *results) abandon(key string, f *flight) {
	switch left := time.Until(f.wantedUntil); {
	case f.waiters > 0 || r.flying[key] != f:
	case left > 0:
		time.AfterFunc(left, func() {
			r.mutex.Lock()
			defer r.mutex.Unlock()
			r.abandon(key, f)
		})
	default:
		delete(r.flying, key)
		f.cancel()
	}
}
