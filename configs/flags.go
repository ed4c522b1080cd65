package configs

import "time"

// Flags reads the values of a request as definitions are read, and gathers their faults.
type Flags struct{ scope *scope }

// NewFlags returns a reader with no faults.
func NewFlags() Flags {
	return Flags{&scope{loader: &loader{reported: map[faultKey]bool{}}, definition: &Definition{}}}
}

// Fraction reads a share under 1, such as 5%. One that is not set gives the default.
func (f Flags) Fraction(t Text, byDefault float64) float64 {
	if !t.IsSet() {
		return byDefault
	}
	faults := len(f.scope.problems)
	share := f.scope.fractionOf(t, "a share", "5%")
	if share == 0 && len(f.scope.problems) == faults {
		f.scope.invalid(t, "above 0", "write a share such as 5%")
	}
	return share
}

// Within reads the length of a window.
func (f Flags) Within(t Text) time.Duration { return f.scope.withinOf(t) }

// Cap reads a cap.
func (f Flags) Cap(t Text) *Cap { return f.scope.capOf(t) }

// Err returns the faults so far, as Problems.
func (f Flags) Err() error { return f.scope.problems.Err() }
