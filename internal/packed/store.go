// Package packed joins and groups rows at the speed of a core's cache. Rows become records of a few
// words, filed by key into partitions, and each partition is then small enough to index by itself.
package packed

// Partitions is how many parts the keys are split into, by their first PartitionBits bits.
const (
	PartitionBits = 10
	Partitions    = 1 << PartitionBits

	// Blocks and slabs grow up to these sizes, so that a small source takes little memory.
	maxBlockWords = 1 << 9
	maxSlabWords  = 4 << 20
)

func partitionOf(key uint64) uint64 { return key >> (64 - PartitionBits) }

// Field is some bits of a record. The zero Field always reads 0.
type Field struct {
	Word  int
	Shift uint
	Mask  uint64
}

// Of returns the field of the record that begins at an offset.
func (f Field) Of(records []uint64, record int) uint64 {
	return records[record+f.Word] >> (f.Shift & 63) & f.Mask
}

// Store holds one thread's records, by partition.
type Store struct {
	space *Space
	open  [Partitions][]uint64
	full  [Partitions][][]uint64

	// Blocks are cut from slabs, which are used again after a spill.
	slabs     [][]uint64
	slabsUsed int
	slabWords int // in all
	free      []uint64

	spilled spillFile
}

// Scatter files the given rows of the columns, of which the first has the keys. A record lacks as many of its
// last words as its field omitted says.
func (s *Store) Scatter(columns [][]uint64, omitted Field, rows []uint16) error {
	for len(rows) > 0 {
		if rows = s.fill(columns, omitted, rows); len(rows) > 0 {
			if err := s.grow(partitionOf(columns[0][rows[0]]), len(columns)); err != nil {
				return err
			}
		}
	}
	return nil
}

// fill files rows until one finds its block full, and returns those that are left. With no call in it,
// the loop keeps its variables in registers.
func (s *Store) fill(columns [][]uint64, omitted Field, rows []uint16) []uint16 {
	width, keys, omissions := len(columns), columns[0], columns[omitted.Word]
	shift, mask := omitted.Shift&63, omitted.Mask
	for n, row := range rows {
		key := keys[row]
		block := &s.open[partitionOf(key)]
		at := len(*block)
		if cap(*block)-at < width {
			return rows[n:]
		}
		record := (*block)[at:cap(*block)][:width]
		switch width {
		default:
			for i := 4; i < width; i++ {
				record[i] = columns[i][row]
			}
			fallthrough
		case 4:
			record[3] = columns[3][row]
			fallthrough
		case 3:
			record[2] = columns[2][row]
			fallthrough
		case 2:
			record[1] = columns[1][row]
			fallthrough
		case 1:
			record[0] = key
		}
		*block = (*block)[:at+width-int(omissions[row]>>shift&mask)]
	}
	return nil
}

func (s *Store) grow(partition uint64, width int) error {
	last := cap(s.open[partition])
	// Larger blocks read back faster, but the last one's free space is memory too.
	words := max(min(max(last+last/4, 32), maxBlockWords), 2*width)
	for len(s.free) < words {
		if err := s.nextSlab(words); err != nil {
			return err
		}
	}
	if len(s.open[partition]) > 0 {
		s.full[partition] = append(s.full[partition], s.open[partition])
	}
	// Clearing brings the block into the cache in one sweep, where records would wait for each line in turn.
	clear(s.free[:words])
	s.open[partition], s.free = s.free[:0:words], s.free[words:]
	return nil
}

// leastSpillWords keeps a spill worth its seeks, whatever other stores hold.
const leastSpillWords = 256 << 10

func (s *Store) nextSlab(block int) error {
	if s.slabsUsed == len(s.slabs) {
		words := max(min(s.slabWords, maxSlabWords), 16*block)
		if s.slabWords >= max(leastSpillWords, 32*block) && !s.space.hasRoom(8*words) {
			return s.spill()
		}
		s.space.hold(8 * words)
		s.slabs, s.slabWords = append(s.slabs, make([]uint64, words)), s.slabWords+words
		PreferHugePages(s.slabs[s.slabsUsed])
	}
	s.free, s.slabsUsed = s.slabs[s.slabsUsed], s.slabsUsed+1
	return nil
}

// Words returns the size of a partition's records.
func (s *Store) Words(partition int) int {
	words := s.spilled.words(partition) + len(s.open[partition])
	for _, block := range s.full[partition] {
		words += len(block)
	}
	return words
}

// AppendTo appends a partition's records to a buffer. Threads may do so side by side.
func (s *Store) AppendTo(buffer []uint64, partition int) ([]uint64, error) {
	buffer, err := s.spilled.appendTo(buffer, partition)
	for _, block := range s.full[partition] {
		buffer = append(buffer, block...)
	}
	return append(buffer, s.open[partition]...), err
}

// dropSlabs gives up the store's memory, with any records in it.
func (s *Store) dropSlabs() {
	s.space.hold(-8 * s.slabWords)
	*s = Store{space: s.space, spilled: s.spilled}
}

// Close frees the store.
func (s *Store) Close() {
	s.dropSlabs()
	s.spilled.close()
}
