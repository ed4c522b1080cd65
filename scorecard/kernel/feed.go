package kernel

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/noctua-metrics/noctua/internal/packed"
	"github.com/noctua-metrics/noctua/scorecard/plan"
)

// role is what a feed's rows are to its subjects.
type role int

const (
	exposures role = iota
	events
	profiles
)

// feed is a source's rows in one role, as records of 64-bit words: the subject's key, and then
// fields packed as tightly as their widths allow, and last the values.
type feed struct {
	plan.Feed
	role       role
	population *population
	index      int // in the population

	width int   // words in a record
	used  []int // bits taken in each word before the values

	time       packed.Field
	flags      []flag
	flagGroups []packed.Field
	flagWords  []flagWord
	filters    uint // flags that have a bit
	labels     []*label
	values     []*value // in the order of their words, once the feed is laid out
	// omitted is how many of its last values a record lacks, because no filter that reads them passes.
	omitted   packed.Field
	omissions [][256]uint32
	key       *label // which experiment an exposure is of
	keys      []string
	spans     []span // of the experiments that the events serve
	lookBack  int64  // how long before an exposure an event can count

	company []*companyTotal
	writers []*writer
}

// flag is a filter. Its bit is set in the records that fail it, so a flag with no SQL needs no bit.
type flag struct {
	packed.Field
	sql string
}

const flagGroupBits = 8

// label is text, held as a code of its dictionary.
type label struct {
	packed.Field
	feed       *feed
	sql, name  string
	dictionary *packed.Dictionary
}

func (p *population) feed(role role, planned plan.Feed) *feed {
	for _, f := range p.feeds {
		if f.role == role && f.Feed == planned {
			return f
		}
	}
	f := &feed{Feed: planned, role: role, population: p, index: len(p.feeds)}
	for range p.keyWords() {
		f.addField(64)
	}
	if f.timed() {
		f.time = f.addField(bits.Len64(uint64(p.axis.end())))
	}
	p.feeds = append(p.feeds, f)
	return f
}

func (p *population) keyWords() int {
	if p.textIDs {
		return 2
	}
	return 1
}

func (f *feed) timed() bool { return f.Source.Time != "" && f.role != profiles }

func (f *feed) addField(width int) packed.Field {
	word := slices.IndexFunc(f.used, func(used int) bool { return used+width <= 64 })
	if word < 0 {
		word, f.used = len(f.used), append(f.used, 0)
		f.width++
	}
	f.used[word] += width
	return packed.Field{Word: word, Shift: uint(f.used[word] - width), Mask: 1<<width - 1}
}

func (f *feed) addFlag(sql string) int {
	if i := slices.IndexFunc(f.flags, func(have flag) bool { return have.sql == sql }); i >= 0 {
		return i
	}
	added := flag{sql: sql}
	if sql != "" {
		if f.filters%flagGroupBits == 0 {
			f.flagGroups = append(f.flagGroups, f.addField(flagGroupBits))
		}
		group := f.flagGroups[len(f.flagGroups)-1]
		added.Field = packed.Field{Word: group.Word, Shift: group.Shift + f.filters%flagGroupBits, Mask: 1}
		f.filters++
	}
	f.flags = append(f.flags, added)
	return len(f.flags) - 1
}

func (f *feed) addLabel(sql, name string, width int) *label {
	for _, l := range f.labels {
		if l.sql == sql && l != f.key && bits.Len64(l.Mask) == width {
			return l
		}
	}
	l := &label{Field: f.addField(width), feed: f, sql: sql, name: name, dictionary: packed.NewDictionary()}
	f.labels = append(f.labels, l)
	return l
}

// addKey returns the code of an experiment's rows in a log. Rows of other experiments have code 0.
func (f *feed) addKey(sql, key string, width int) int {
	if f.key == nil {
		f.key = &label{Field: f.addField(width), feed: f, sql: sql, dictionary: packed.NewDictionary()}
		f.key.dictionary.Fixed = func(text string) uint32 { return uint32(slices.Index(f.keys, plan.FoldName(text)) + 1) }
		f.labels = append(f.labels, f.key)
	}
	if !slices.Contains(f.keys, plan.FoldName(key)) {
		f.keys = append(f.keys, plan.FoldName(key))
	}
	return int(f.key.dictionary.Fixed(key))
}

// value takes a whole word: a float's bits, or whatever tells distinct values apart.
type value struct {
	sql     string
	readers []flag
	word    int
}

// addValue returns a value that is read where a flag passes.
func (f *feed) addValue(sql string, filter flag) *value {
	i := slices.IndexFunc(f.values, func(v *value) bool { return v.sql == sql })
	if i < 0 {
		i, f.values = len(f.values), append(f.values, &value{sql: sql})
		f.width++
	}
	v := f.values[i]
	if !slices.Contains(v.readers, filter) {
		v.readers = append(v.readers, filter)
	}
	return v
}

func (v *value) isAlwaysRead() bool { return slices.Contains(v.readers, flag{}) }

// layOut puts last the values that are likely to be left out, once the feed has all of its fields.
func (f *feed) layOut() {
	slices.SortStableFunc(f.values, func(a, b *value) int {
		return cmp.Or(packed.Count(b.isAlwaysRead())-packed.Count(a.isAlwaysRead()), len(b.readers)-len(a.readers))
	})
	if n := len(f.values); n > 0 && !f.values[n-1].isAlwaysRead() {
		f.omitted = f.addField(bits.Len(uint(n)))
	}
	for i, v := range f.values {
		v.word = f.fixedWords() + i
	}
	f.omissions, f.flagWords = f.listOmissions(), f.listFlagWords()
}

func (f *feed) fixedWords() int { return len(f.used) }

// next returns the offset of the record after one.
func (f *feed) next(records []uint64, record int) int {
	return record + f.width - int(f.omitted.Of(records, record))
}

// words returns the size of a partition's records.
func (f *feed) words(partition int) (words int) {
	for _, w := range f.writers {
		words += w.store.Words(partition)
	}
	return words
}

// load appends a unit's records to the buffer.
func (f *feed) load(u unit, buffer []uint64) (_ []uint64, err error) {
	for partition := u.from; partition < u.to; partition++ {
		for _, w := range f.writers {
			if buffer, err = w.store.AppendTo(buffer, partition); err != nil {
				return nil, err
			}
		}
	}
	return buffer, nil
}

// latest returns the time of the last event in one of the feed's spans, or -1.
func (f *feed) latest(s span) int64 {
	latest := int64(-1)
	for _, w := range f.writers {
		latest = max(latest, w.latest[slices.Index(f.spans, s)])
	}
	return latest
}
