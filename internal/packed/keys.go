package packed

import (
	"math/bits"
	"slices"
	"strings"
	"unsafe"

	"github.com/zeebo/xxh3"
)

// Key identifies a subject, or any value. An integer id is scrambled one to one into the first word. Text is
// hashed into both: the first word ignores case and leading zeros and the second does not, so ids
// that nearly match meet in one partition, where the join check can count them.
type Key struct{ First, Second uint64 } // not an array, which Go would keep out of registers

// Scramble is SplitMix64's finaliser, a bijection.
func Scramble(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// TextKey returns the key of a text.
func TextKey(id string) Key {
	hash := xxh3.HashString128(id)
	folded := id
	if mayHaveCase(id) {
		folded = strings.ToLower(id)
	}
	for folded != "" && folded[0] == '0' {
		folded = folded[1:]
	}
	if folded != id {
		return Key{xxh3.HashString128(folded).Lo, hash.Hi}
	}
	return Key{hash.Lo, hash.Hi}
}

// mayHaveCase reports whether text holds an ASCII capital or anything beyond ASCII, eight bytes at a time.
func mayHaveCase(text string) bool {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	var found uint64
	test := func(word uint64) { found |= word | (word+ones*(0x80-'A'))&^(word+ones*(0x7f-'Z')) }
	if len(text) < 8 {
		for i := range len(text) {
			test(uint64(text[i]))
		}
		return found&highBits != 0
	}
	start := unsafe.Pointer(unsafe.StringData(text))
	for i := 0; i < len(text)-8; i += 8 {
		test(*(*uint64)(unsafe.Add(start, i)))
	}
	test(*(*uint64)(unsafe.Add(start, len(text)-8)))
	return found&highBits != 0
}

// Index numbers keys densely, in an open-addressing table that is kept sparse enough for most
// look-ups to take one probe.
type Index struct {
	slots []int32 // a key's number plus one
	keys  []Key
}

const slotsPerKey = 8

// Reset empties the index. It must be called before the first use.
func (x *Index) Reset() {
	// The next unit is usually as large as the last.
	size := max(64, 1<<bits.Len(uint(len(x.keys)*slotsPerKey)))
	x.slots, x.keys = Zeroed(x.slots, size), x.keys[:0]
}

// Len returns how many keys have been added.
func (x *Index) Len() int { return len(x.keys) }

// probe returns the slot that holds the key, or the empty one where it belongs.
func (x *Index) probe(k Key) *int32 {
	mask := uint64(len(x.slots) - 1)
	for at := k.First; ; at++ {
		if slot := &x.slots[at&mask]; *slot == 0 || x.keys[*slot-1] == k {
			return slot
		}
	}
}

// Find returns a key's number, or -1.
func (x *Index) Find(k Key) int32 { return *x.probe(k) - 1 }

// Add returns a key's number, and whether the key is new.
func (x *Index) Add(k Key) (int32, bool) {
	slot := x.probe(k)
	if *slot != 0 {
		return *slot - 1, false
	}
	x.keys = append(x.keys, k)
	*slot = int32(len(x.keys))
	if len(x.keys)*slotsPerKey > 2*len(x.slots) {
		x.slots = Zeroed(x.slots, 4*len(x.slots))
		for i, k := range x.keys {
			*x.probe(k) = int32(i + 1)
		}
	}
	return int32(len(x.keys) - 1), true
}

// AppendAlike appends the numbers of the other keys that share the first word.
func (x *Index) AppendAlike(numbers []int32, k Key) []int32 {
	mask := uint64(len(x.slots) - 1)
	for at := k.First; x.slots[at&mask] != 0; at++ {
		if number := x.slots[at&mask] - 1; x.keys[number].First == k.First && x.keys[number].Second != k.Second {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// HasAlike reports whether any two keys share their first word.
func (x *Index) HasAlike() bool {
	return slices.ContainsFunc(x.keys, func(k Key) bool { return x.AppendAlike(nil, k) != nil })
}
