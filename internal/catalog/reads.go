package catalog

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"
)

// Reads count for ranking over readWindow days, today among them. A node is unread after unreadAfter.
const (
	readWindow  = 28
	unreadAfter = 90
)

const secondsPerDay = 24 * 60 * 60

// day counts days from 1970, in UTC.
type day int32

func dayOf(t time.Time) day { return day(min(max(t.Unix()/secondsPerDay, 1), 1<<30)) }

func (d day) time() time.Time {
	if d == 0 {
		return time.Time{}
	}
	return moment(int64(d) * secondsPerDay)
}

// tally is one node's reads.
type tally struct {
	node   ID
	last   day
	recent map[readKey]int
}

type readKey struct {
	person ID
	day    day
}

func tallies(reads []Read, today day) []*tally {
	byNode := map[ID]*tally{}
	for _, read := range reads {
		node, on := read.Node.Holder(), min(dayOf(read.At), today) // another machine's clock may be ahead
		t := byNode[node]
		if t == nil {
			t = &tally{node: node, recent: map[readKey]int{}}
			byNode[node] = t
		}
		if t.last = max(t.last, on); read.Person != "" && on > today-readWindow {
			t.recent[readKey{read.Person, on}] += max(read.Count, 1)
		}
	}
	return slices.SortedFunc(maps.Values(byNode), func(a, b *tally) int { return cmp.Compare(a.node, b.node) })
}

const (
	insertRead = "INSERT INTO catalog_reads VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET count = "
	addRead    = insertRead + "count + excluded.count"
	raiseRead  = insertRead + "excluded.count WHERE excluded.count > count"
	dropReads  = `DELETE FROM catalog_reads WHERE (node, person, day, origin) IN (SELECT node, person, day, origin FROM catalog_reads WHERE day <= ? LIMIT 500)`
)

// write reports whether it changed anything.
func (t *tally) write(w *writer, statement string, origin int64) bool {
	changes, _ := w.exec("INSERT INTO catalog_last_reads VALUES (?, ?) ON CONFLICT DO UPDATE SET day = excluded.day WHERE excluded.day > day", string(t.node), int64(t.last))
	for key, count := range t.recent {
		changed, _ := w.exec(statement, int64(key.day), string(t.node), string(key.person), origin, count)
		changes += changed
	}
	return changes > 0
}

// RecordReads adds reads that Noctua itself served. Their nodes need not exist yet.
func (c *Catalog) RecordReads(ctx context.Context, reads ...Read) error {
	if err := (&Snapshot{Origin: "Noctua's own log", Reads: reads}).validate(); err != nil || len(reads) == 0 {
		return err
	}
	today := dayOf(c.clock())
	left := tallies(reads, today)
	return c.inTurns(ctx, func(w *writer) bool {
		var touched []ID
		for ; len(left) > 0 && len(touched) < 200; left = left[1:] {
			if left[0].write(w, addRead, 0) {
				touched = append(touched, left[0].node)
			}
		}
		w.announce(touched...)
		dropped, _ := w.exec(dropReads, int64(today-readWindow))
		return len(left) > 0 || dropped > 0
	})
}

// addReads writes an origin's reads. They bear no batch's stamp: those of an import that dies are true all the same.
func (b *batch) addReads(ctx context.Context, reads []Read) error {
	if len(reads) == 0 {
		return nil
	}
	today := dayOf(moment(b.at))
	for _, t := range tallies(reads, today) {
		err := b.add(ctx, func(w *writer) {
			if t.write(w, raiseRead, b.origin) {
				b.touched = append(b.touched, t.node)
			}
		})
		if err != nil {
			return err
		}
	}
	return b.catalog.purge(ctx, dropReads, int64(today-readWindow))
}

// use is a follow, a day's reads by a person, or with no person the last read.
type use struct {
	node, person ID
	isFollow     bool
	day          day
	count        int64
}

// eachUse gives the reads of one node by one person together.
func eachUse(ctx context.Context, q querier, among scope, today day, visit func(use)) error {
	var u use
	for _, query := range []string{
		"SELECT node, person, true, 0, 0 FROM catalog_follows WHERE ",
		"SELECT node, '', false, day, 0 FROM catalog_last_reads WHERE ",
		"SELECT node, person, false, day, count FROM catalog_reads WHERE ",
	} {
		err := eachRow(ctx, q, query+among.where+" ORDER BY 1, 2", among.args, []any{&u.node, &u.person, &u.isFollow, &u.day, &u.count}, func() error {
			if u.count == 0 || u.day > today-readWindow {
				visit(u)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (x *index) addUse(u use) {
	n := x.number(u.node)
	s := x.slots[n]
	if u.person == "" {
		s.lastRead = max(s.lastRead, u.day)
		return
	}
	person := x.number(u.person)
	if !x.slots[person].isListed && len(x.readBy[person]) == 0 { // they may have been known only as an owner
		x.shape++
	}
	if u.isFollow {
		if follow := (arc{person, followedBy}); !slices.Contains(s.out, follow) {
			s.out, x.slots[person].in = append(s.out, follow), append(x.slots[person].in, arc{n, followedBy})
		}
		return
	}
	at, isKnown := slices.BinarySearchFunc(s.reads, person, func(r reading, person number) int { return int(r.person - person) })
	if !isKnown {
		s.reads = slices.Insert(s.reads, at, reading{person: person})
		x.marks[n].readers++
	}
	r := &s.reads[at]
	r.count, r.days = int32(min(int64(r.count)+u.count, math.MaxInt32)), r.days|1<<max(x.today-u.day, 0)
	if x.readBy[person] == nil {
		x.readBy[person] = map[number]int32{}
	}
	x.readBy[person][n] = r.count
}
