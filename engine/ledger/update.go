package ledger

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/cache"
)

// Job says what a node should hold. Backfill, healing and late data are all the same job.
type Job struct {
	Node Node
	// Definition is a hash of all that decides the rows. A day that was built under another is built again.
	Definition string
	// Columns are those of Select, beside DayColumn. A day that lacks one is built again, and one that has more is not.
	Columns []string
	// Days are all that it should hold; others are dropped. A node that is built whole has only engine.Undated.
	Days map[calendar.Date]Day
	// Select returns a query for the rows of exactly some days, which are in order.
	Select func(days []calendar.Date) (string, error)
	// Verify, if set, is called once those rows are written, and fails with engine.ErrChanged if their input has.
	Verify func(ctx context.Context, days []calendar.Date) error
	// Vouch, if set, is called once the node has all its days, with the voucher that it had before some changed.
	Vouch func(ctx context.Context, state *State, earlier *Voucher, changed []calendar.Date) (*Voucher, error)
	// Counted, if set, is a column whose sum on each day must be that day's InputRows.
	Counted string
	// BatchRows is about how many input rows go into one part. At 0 there is no limit.
	BatchRows int64
	// Full builds every day again.
	Full bool
	// Linger is how long a replaced part stays, for readers that have no other way to its rows.
	Linger time.Duration
}

// Day is what a day is to be built from.
type Day struct {
	Input     string // a fingerprint; never empty
	InputRows int64
}

// Outcome is what an update did.
type Outcome struct {
	// These count days.
	Built, Kept, Dropped int
	// Failed has the days that could not be built, as far as they were tried.
	Failed []calendar.Date
	State  *State
}

// Stale returns, in order, the days whose entry is missing or differs.
func (j Job) Stale(state *State) []calendar.Date {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(j.Days)), func(day calendar.Date) bool {
		part, entry := state.Find(day)
		return !j.Full && part != nil && entry.Input == j.Days[day].Input && part.Definition == j.Definition && part.Has(j.Columns...)
	})
}

type update struct {
	*Ledger
	Job
	Outcome
	ctx      context.Context
	stale    int
	faults   []error
	replaced map[string]bool // the parts that it has retired
}

// Update builds a node's stale days, the latest first. Each batch takes effect as it ends, so that an
// update that is cut short is taken up by the next. A day that fails leaves the others to be built.
func (l *Ledger) Update(ctx context.Context, job Job) (Outcome, error) {
	unlock, err := l.lock(ctx, job.Node)
	if err != nil {
		return Outcome{}, err
	}
	defer unlock()
	u := &update{Ledger: l, Job: job, ctx: ctx, replaced: map[string]bool{}}
	if err := l.shelf.prepare(ctx); err != nil {
		return Outcome{}, err
	}
	if u.State, err = l.Read(ctx, job.Node); err != nil {
		return Outcome{}, err
	}
	err = u.run()
	return u.Outcome, cmp.Or(err, errors.Join(u.faults...))
}

// lock keeps this machine's builders of a node apart. Those of two machines can undo each other's
// work, but any record that either saves is true.
func (l *Ledger) lock(ctx context.Context, node Node) (unlock func(), err error) {
	l.engine.Progress("Waiting to build "+node.Name, 0, 0)
	return cache.Lock(ctx, l.engine.CacheDir(), node.prefix())
}

func (u *update) run() error {
	stale := u.Stale(u.State)
	u.stale, u.Kept = len(stale), len(u.Days)-len(stale)
	var gone []calendar.Date
	for _, part := range u.State.Parts {
		gone = append(gone, slices.DeleteFunc(part.Live(), func(day calendar.Date) bool { return u.Days[day].Input != "" })...)
	}
	earlier, changed := u.State.Voucher, slices.Concat(stale, gone)
	if u.Dropped = len(gone); u.Dropped > 0 {
		if err := u.swap(gone, nil); err != nil {
			return err
		}
	}
	for len(stale) > 0 {
		first := u.batchStart(stale)
		if err := u.build(stale[first:]); err != nil {
			return err
		}
		stale = stale[:first]
	}
	if err := u.compact(); err != nil {
		return err
	}
	return errors.Join(u.vouch(earlier, changed), u.tidy())
}

// maxBatchSpan keeps a stray date from stretching a batch over centuries of changes of the clocks.
const maxBatchSpan = 4 * 366

// batchStart returns where the batch that ends with the last of the days begins.
func (u *update) batchStart(days []calendar.Date) int {
	first := len(days) - 1
	rows := u.Days[days[first]].InputRows
	for ; first > 0 && (days[len(days)-1]-days[first-1] <= maxBatchSpan || days[first-1] == engine.Undated); first-- {
		if rows += u.Days[days[first-1]].InputRows; u.BatchRows > 0 && rows > u.BatchRows {
			break
		}
	}
	return first
}

// maxFailedDays is how many days may fail before the fault is taken to be in all of them.
const maxFailedDays = 4

// build halves a batch that fails until it has the days at fault. Its error ends the update.
func (u *update) build(days []calendar.Date) error {
	if len(u.Failed) >= maxFailedDays {
		return nil
	}
	u.engine.Progress("Building "+u.Node.Name, int64(u.Built), int64(u.stale))
	query, err := u.Select(days)
	if err != nil {
		return err
	}
	part := &Part{Definition: u.Definition, Columns: u.Columns, Days: map[calendar.Date]Entry{}}
	origin := ""
	if u.Vouch != nil {
		origin = rand.Text()[:12]
	}
	for _, day := range days {
		part.Days[day] = Entry{Input: u.Days[day].Input, Origin: origin}
	}
	err = u.write(part, query, u.Counted)
	if u.Verify != nil && u.ctx.Err() == nil { // a change also explains a failure
		err = cmp.Or(u.Verify(u.ctx, days), err)
	}
	if err == nil {
		u.Built += len(days)
		return u.swap(days, part)
	}
	_ = u.shelf.drop(u.ctx, part.Name) // or the next update does
	switch {
	case errors.Is(err, engine.ErrChanged), errors.Is(err, cache.ErrFull), u.ctx.Err() != nil, engine.IsOutage(err):
		return err
	case len(days) > 1:
		if err := u.build(days[len(days)/2:]); err != nil {
			return err
		}
		return u.build(days[:len(days)/2])
	}
	if u.Failed = append(u.Failed, days[0]); !slices.ContainsFunc(u.faults, func(known error) bool { return known.Error() == err.Error() }) {
		u.faults = append(u.faults, err)
	}
	return nil
}

// write stores a query's rows as a part that no record names yet.
func (u *update) write(part *Part, query, counted string) (err error) {
	part.Built = time.Now()
	part.Name = fmt.Sprintf("%s%09x%.5s", u.Node.prefix(), part.Built.Unix(), strings.ToLower(rand.Text()))
	if err := u.shelf.create(u.ctx, part.Name, query); err != nil {
		return err
	}
	if part.Seal, err = u.shelf.seal(u.ctx, part.Name); err != nil {
		return err
	}
	sums := map[calendar.Date]int64{}
	sql := fmt.Sprintf("SELECT %s, count(*), CAST(sum(%s) AS BIGINT) FROM %s AS part GROUP BY 1", DayColumn, cmp.Or(counted, "1"), u.shelf.table(part.Name))
	err = u.engine.Rows(u.ctx, sql, func(row engine.Row) error {
		day := calendar.Date(row.Int(0))
		entry, wanted := part.Days[day]
		if !wanted || row.IsNull(0) {
			return fmt.Errorf("%s has rows of other days than those that it was built for", u.Node.Name)
		}
		entry.Rows, sums[day] = row.Int(1), row.Int(2)
		part.Days[day] = entry
		return nil
	})
	for day := range part.Days {
		if want := u.Days[day].InputRows; err == nil && counted != "" && sums[day] != want {
			err = fmt.Errorf("%s: %d rows were read for %s, where %d had been counted", u.Node.Name, sums[day], day, want)
		}
	}
	return err
}

// swap takes some days from the parts that hold them and, with a part, gives them to that.
func (u *update) swap(days []calendar.Date, to *Part) error {
	state := u.State
	if state.Retired == nil {
		state.Retired = map[string]time.Time{}
	}
	state.Parts = slices.DeleteFunc(state.Parts, func(part *Part) bool {
		for _, day := range days {
			if entry, has := part.Days[day]; has {
				part.Days[day] = Entry{Rows: entry.Rows}
			}
		}
		if len(part.Live()) > 0 {
			return false
		}
		state.Retired[part.Name], u.replaced[part.Name] = time.Now(), true
		return true
	})
	if to != nil {
		state.Parts = append(state.Parts, to)
	}
	maps.DeleteFunc(state.Retired, func(_ string, since time.Time) bool { return time.Since(since) >= u.linger() })
	state.Voucher = nil
	return u.save()
}

func (u *update) save() error {
	record, err := encode(u.State)
	if err != nil {
		return err
	}
	return u.shelf.save(u.ctx, u.Node.prefix()+recordEnding, record)
}

func (u *update) linger() time.Duration {
	_, retired := u.shelf.patience()
	return max(retired, u.Linger)
}

// These bound what compaction leaves: so many small parts, and no part that is mostly replaced days.
const (
	maxSmallParts = 4
	largePartRows = 50_000_000
)

// compact copies the live days of small and of hollow parts into one, since each part costs every reader.
func (u *update) compact() error {
	merged := &Part{Definition: u.Definition, Columns: u.Columns, Days: map[calendar.Date]Entry{}}
	small, hollow, total := 0, 0, u.State.Rows()
	for _, part := range u.State.Parts {
		live, all := part.Rows()
		switch {
		case part.Definition != u.Definition || !part.Has(u.Columns...):
			continue
		case 2*live < all:
			hollow++
		case live <= min(total/2, largePartRows):
			small++
		default:
			continue
		}
		for _, day := range part.Live() {
			merged.Days[day] = Entry{Input: part.Days[day].Input, Origin: part.Days[day].Origin}
		}
	}
	if hollow == 0 && small <= maxSmallParts {
		return nil
	}
	list := DayColumn
	for _, column := range u.Columns {
		list += ", " + engine.Identifier(column)
	}
	days := slices.Sorted(maps.Keys(merged.Days))
	if err := u.write(merged, u.State.Select(list, days)+" ORDER BY 1", ""); err != nil {
		return err
	}
	for day, copied := range merged.Days {
		if _, entry := u.State.Find(day); entry != copied {
			return fmt.Errorf("the parts of %s: %w", u.Node.Name, engine.ErrChanged)
		}
	}
	return u.swap(days, merged)
}

// tidy drops the parts that the record does not name, once nobody can be using them.
func (u *update) tidy() error {
	prefix := u.Node.prefix()
	names, err := u.shelf.list(u.ctx, prefix)
	unnamed, _ := u.shelf.patience()
	for _, name := range names {
		own := strings.TrimPrefix(name, prefix)
		begun, _ := strconv.ParseInt(own[:min(len(own), 9)], 16, 64) // with none it is old
		since, isRetired := u.State.Retired[name]
		switch {
		case err != nil, own == recordEnding, slices.ContainsFunc(u.State.Parts, func(p *Part) bool { return p.Name == name }):
		case isRetired && time.Since(since) < u.linger():
		case !isRetired && !u.replaced[name] && time.Since(time.Unix(begun, 0)) < unnamed:
		default:
			err = u.shelf.drop(u.ctx, name)
		}
	}
	return err
}
