package grid

import (
	"encoding/json"
	"math"
)

// Float is a number that JSON writes as null when it is undefined.
type Float float64

// IsDefined reports whether the number has a value.
func (f Float) IsDefined() bool { return !math.IsNaN(float64(f)) && !math.IsInf(float64(f), 0) }

// MarshalJSON writes the number, or null.
func (f Float) MarshalJSON() ([]byte, error) {
	if !f.IsDefined() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(f) + 0) // adding 0 turns -0 into 0
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (f *Float) UnmarshalJSON(text []byte) error {
	*f = Float(math.NaN())
	return json.Unmarshal(text, (*float64)(f))
}
