package grid

import (
	"testing"
	"unicode/utf8"
)

// The pattern that a spreadsheet is given shows what the terminal does.
func FuzzFormat(f *testing.F) {
	for i, pattern := range []string{"#,##0", "$#,##0.00;($#,##0.00);-", "0.0%", `0.0,,"M"`, "[$€-407] #,##0.0#_)", "0.00E+00", `\#0" a;b"`} {
		f.Add(pattern, float64(i-3)*1234.565)
	}
	f.Fuzz(func(t *testing.T, pattern string, value float64) {
		format, err := ParseFormat(pattern)
		if err != nil || !utf8.ValidString(pattern) {
			return
		}
		again, err := ParseFormat(format.Pattern())
		if got, want := again.Apply(value), format.portable().Apply(value); err != nil || got != want {
			t.Errorf("%q shows %v as %q, but as %q it shows %q, %v", pattern, value, want, format.Pattern(), got, err)
		}
	})
}
