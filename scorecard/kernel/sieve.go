package kernel

import (
	"math"
	"math/bits"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/noctua-metrics/noctua/internal/packed"
)

// sieve stops events that no experiment can count before they take memory, which costs more than anything else
// that the kernel does. It is a Bloom filter for each of a few stages of time, of the subjects exposed by its end.
// A batch needs only one, and that is small enough to stay in cache.
type sieve struct {
	stages    []bloom
	timeShift uint
}

// bloom has a byte for each subject, and gives each three bits of one word.
type bloom []uint64

func (b bloom) word(key uint64) *uint64 { return &b[key>>32*uint64(len(b))>>32] }

func bloomBits(key uint64) uint64 { return 1<<(key&63) | 1<<(key>>6&63) | 1<<(key>>12&63) }

// fetch gives each key its word. The shorter this loop, the more of its cache misses overlap.
//
//go:noinline
func (b bloom) fetch(keys, words []uint64) {
	words = words[:len(keys)]
	for row, key := range keys {
		words[row] = *b.word(key)
	}
}

const (
	stageBits = 3
	// minSiftedByTime is how many subjects it takes before their own events from before their
	// exposures are dropped. The join check would otherwise miss the few that a small experiment has.
	minSiftedByTime = 1 << 14
)

func (s *sieve) stage(time uint64) int {
	return int(min(time>>(s.timeShift&63), uint64(len(s.stages)-1)))
}

func (p *population) fillSieve() error {
	logs := slices.DeleteFunc(slices.Clone(p.feeds), func(f *feed) bool { return f.role != exposures })
	subjects, err := p.estimateSubjects(logs)
	if err != nil {
		return err
	}
	s := &sieve{timeShift: uint(bits.Len64(uint64(p.axis.end())) - stageBits)}
	if subjects < minSiftedByTime {
		s.timeShift = 63
	}
	// Partitions have words of their own, so threads share none.
	wordsEach, stages := subjects/8/packed.Partitions+1, int(p.axis.end()>>s.timeShift)+1
	if p.space.Reserve(8*wordsEach*packed.Partitions*stages) != nil {
		return nil //nolint:nilerr // a sieve only spares work
	}
	all := make([]uint64, wordsEach*packed.Partitions*stages)
	packed.PreferHugePages(all)
	p.sieve, s.stages = s, slices.Collect(slices.Chunk(bloom(all), len(all)/stages))

	var threads errgroup.Group
	for thread, of := 0, runtime.GOMAXPROCS(0); thread < of; thread++ {
		threads.Go(func() (err error) {
			var records []uint64
			for partition := thread * packed.Partitions / of; partition < (thread+1)*packed.Partitions/of; partition++ {
				for _, f := range logs {
					if records, err = f.load(unit{from: partition, to: partition + 1}, records[:0]); err != nil {
						return err
					}
					s.add(f, records)
				}
				s.carry(partition*wordsEach, wordsEach)
			}
			return nil
		})
	}
	return threads.Wait()
}

// estimateSubjects counts those of a few partitions, which are a random share.
func (p *population) estimateSubjects(logs []*feed) (int, error) {
	const counted = 8
	var subjects packed.Index
	subjects.Reset()
	for _, f := range logs {
		records, err := f.load(unit{to: counted}, nil)
		if err != nil {
			return 0, err
		}
		for record := 0; record < len(records); record += f.width {
			subjects.Add(packed.Key{First: records[record]})
		}
	}
	return subjects.Len() * packed.Partitions / counted, nil
}

func (s *sieve) add(log *feed, records []uint64) {
	for record := 0; record < len(records); record += log.width {
		*s.stages[s.stage(log.time.Of(records, record))].word(records[record]) |= bloomBits(records[record])
	}
}

// carry puts the subjects of some words into all the later stages too.
func (s *sieve) carry(first, words int) {
	for stage := 1; stage < len(s.stages); stage++ {
		earlier, later := s.stages[stage-1][first:][:words], s.stages[stage][first:][:words]
		for i, word := range earlier {
			later[i] |= word
		}
	}
}

// sift drops a batch's events that cannot count, for as long as that drops enough to pay.
func (w *writer) sift() {
	if w.sieve == nil || len(w.rows) == 0 {
		return
	}
	latest := min(max(w.times.to, w.population.axis.origin)-w.population.axis.origin, w.population.axis.end())
	keys, filter := w.words[0], w.sieve.stages[w.sieve.stage(uint64(latest+w.lookBack))]
	words := packed.Resized(w.sieveWords, len(keys))
	w.sieveWords = words
	filter.fetch(keys, words)
	for word, needed := range w.needed {
		for ; needed != 0; needed &= needed - 1 {
			words[64*word+bits.TrailingZeros64(needed)] = math.MaxUint64
		}
	}
	w.sifted += len(w.rows)
	w.keep(func(row uint16) bool { return bloomBits(keys[row])&^words[row] == 0 })
	if w.passed += len(w.rows); w.sifted > 1<<19 {
		if w.passed > w.sifted*3/4 {
			w.sieve = nil
		}
		w.sifted, w.passed = 0, 0
	}
}
