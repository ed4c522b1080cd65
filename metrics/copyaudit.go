package metrics

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/engine/ledger"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// Building by day rests on a promise, so no query reads such a copy before it has been held against its SQL.
const (
	// auditPause is how long after an audit of all days the next is due, if any has changed.
	auditPause = 7 * 24 * time.Hour
	// auditMargin is how many days on either side of the changed ones the audits between those take in.
	auditMargin = 32
)

// audit fails unless the parts give what the SQL does: on all days, or with partly around those that changed.
func (p *CopyPlan) audit(state *ledger.State, partly bool, changed []calendar.Date) error {
	copied, err := p.table.Over(p.ctx, nil)
	if err == nil {
		err = readCopy(p.ctx, copied, state)
	}
	if err != nil || p.dated == nil {
		return err
	}
	p.model.Engine.Progress("Checking "+p.source.Name, 0, 0)
	var direct *engine.Table
	where := "true"
	if runs := widened(runsOf(changed), auditMargin, auditMargin); !partly {
		direct, err = p.table.Over(p.ctx, nil)
	} else if runs != nil {
		where = onDays(p.clock, runs, p.model.Project.Timezone)
		direct, err = p.over(runs)
	}
	if err == nil && direct != nil {
		err = p.compare(copied, direct, where)
	}
	return p.unlessChanged(err)
}

// digest sums up the rows of a day, or of part of one.
type digest struct {
	day         calendar.Date
	rows        int64
	checksum    string
	sums, sizes []float64
}

func (p *CopyPlan) digests(table *engine.Table, where string) (map[int64]digest, error) {
	bucket, dayOf := p.clock.Buckets(p.model.Project.Timezone)
	checksum, inexact := p.table.Digest(copyAlias)
	items := []string{bucket, "count(*)", checksum}
	for _, value := range inexact {
		items = append(items, "coalesce(sum("+value.SQL+"), 0)", "coalesce(sum("+sizeOf(value.SQL)+"), 0)")
	}
	found := map[int64]digest{}
	sql := fmt.Sprintf("SELECT %s FROM %s WHERE %s GROUP BY 1", strings.Join(items, ", "), table.From(copyAlias), where)
	err := p.model.Engine.Rows(p.ctx, sql, func(row engine.Row) error {
		key, d := int64(math.MinInt64), digest{day: engine.Undated, rows: row.Int(1), checksum: row.Text(2)}
		if !row.IsNull(0) {
			key, d.day = row.Int(0), dayOf(row.Int(0))
		}
		for i := range inexact {
			d.sums, d.sizes = append(d.sums, row.Float(3+2*i)), append(d.sizes, row.Float(4+2*i))
		}
		found[key] = d
		return nil
	})
	return found, err
}

func (p *CopyPlan) compare(copied, direct *engine.Table, where string) error {
	got, err := p.digests(copied, where)
	if err != nil {
		return err
	}
	want, err := p.digests(direct, where)
	if err != nil {
		return err
	}
	_, inexact := p.table.Digest(copyAlias)
	// A sum that cancels out is all rounding, so its column's usual size counts too.
	usual := make([]float64, len(inexact))
	for _, d := range want {
		for i, size := range d.sizes {
			usual[i] += size / float64(len(want))
		}
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(got)), maps.Keys(want))
	slices.Sort(keys)
	for _, key := range keys {
		a, b := got[key], want[key]
		same := a.rows == b.rows && a.checksum == b.checksum
		for i := 0; same && i < len(inexact); i++ {
			allowed := inexact[i].Tolerance * (b.sizes[i] + usual[i]/1000)
			same = math.Abs(a.sums[i]-b.sums[i]) <= allowed && math.Abs(a.sizes[i]-b.sizes[i]) <= allowed
		}
		if same {
			continue
		}
		if a.rows == 0 {
			a.day = b.day
		}
		return p.brokenPromise(a.day, rowsOn(got, a.day), rowsOn(want, a.day))
	}
	return nil
}

func rowsOn(digests map[int64]digest, day calendar.Date) (rows int64) {
	for _, d := range digests {
		if d.day == day {
			rows += d.rows
		}
	}
	return rows
}

func (p *CopyPlan) brokenPromise(day calendar.Date, got, want int64) error {
	when, differs := day.String(), "other values than the SQL gives"
	if day == engine.Undated {
		when = "a blank time"
	}
	if got != want {
		differs = fmt.Sprintf("%s where the SQL gives %d", grid.Plural(got, "row"), want)
	}
	return p.source.SQL.Problem(-1, fmt.Sprintf("a day's rows depend on other days' inputs, so it cannot be materialised by day: built so, %s has %s", when, differs),
		"write `materialize: whole`, or allow for those days with `{by: day, look_back: 7d}` or `look_ahead`; if the SQL picks any one of several rows, have it break the tie")
}
