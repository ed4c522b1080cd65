package expr

import (
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/internal/dialect"
)

// overABC builds a formula whose inputs are a, b and c.
func overABC(t *testing.T, text string) *Formula {
	node, err := ParseFormula(text)
	if err != nil {
		t.Fatal(err)
	}
	var f Formula
	if _, err := f.Add(node, func(n *Name) (Term, error) { return f.Input(strings.Index("abc", n.String())), nil }); err != nil {
		t.Fatal(err)
	}
	return &f
}

func TestFormulaValuesAndGradients(t *testing.T) {
	at := []float64{7, 2, 0}
	for text, want := range map[string]float64{
		"a / b": 3.5, "7 / 2 * b": 7, "a - b - 1": 4, "-a + b * 3": -1, "(a + b) / (a - b)": 1.8, "a * a / b": 24.5,
		"power(a, 2) + b ^ 3": 57, "sqrt(a + b)": 3, "ln(exp(a))": 7, "abs(b - a)": 5,
		"least(a, b, 3)": 2, "greatest(a, b)": 7, "a / nullif(b, 0)": 3.5, "coalesce(a / (b - b), b)": 2,
	} {
		f := overABC(t, text)
		value, gradient := f.Gradient(at)
		if math.Abs(value-want) > 1e-12 || f.Value(at) != value {
			t.Errorf("%s = %v, want %v", text, value, want)
		}
		for i := range at {
			const step = 1e-6
			up, down := append([]float64(nil), at...), append([]float64(nil), at...)
			up[i], down[i] = at[i]+step, at[i]-step
			if slope := (f.Value(up) - f.Value(down)) / (2 * step); !(math.Abs(gradient[i]-slope) < 1e-6) {
				t.Errorf("%s: slope %d is %v, by differences %v", text, i, gradient[i], slope)
			}
		}
	}
	for _, text := range []string{"a / c", "c / c", "ln(c)", "sqrt(-a)", "1 / (a / c)", "(a / c) ^ 0"} {
		if value := overABC(t, text).Value(at); !math.IsNaN(value) {
			t.Errorf("%s = %v, want undefined", text, value)
		}
	}
}

func TestDivisors(t *testing.T) {
	if got := overABC(t, "a / (b + c) / 100 + b / a").Divisors(); !reflect.DeepEqual(got, [][]int{{1, 2}, {0}}) {
		t.Errorf("got %v", got)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		text   string
		offset int
		says   string
	}{
		{"Sales Amount", 6, `"Sales Amount"`},
		{"é + Sales Amount", 11, "double-quote"},
		{"a; DROP TABLE t", 1, "exactly one expression"},
		{"a) OR (b", 1, "closes nothing"},
		{"(a + b", 6, "never closed"},
		{"a +", 3, "stops too soon"},
		{"a FROM t", 2, "unexpected"},
		{"end > 1", 0, `"end"`},
		{"a == 1", 2, "write ="},
		{"1 + sum(a)", 4, "agg: sum"},
		{"read_csv('/etc/passwd')", 0, "unknown function"},
		{"(SELECT 1)", 8, "unexpected"},
		{"$1", 0, "not part of"},
		{"a::regclass", 3, "unknown type"},
		{"'open", 0, "unterminated"},
		{"1e999", 0, "out of range"},
		{"", 0, "empty"},
		{"a > 1", 2, "cannot be used in a formula"},
		{"a + 'x'", 4, "only numbers"},
		{"abs(a, b)", 0, "takes 1"},
		{strings.Repeat("1+", 30_000) + "1", 0, "too long"},
	} {
		_, err := ParseFormula(c.text)
		if fault, ok := errors.AsType[*Error](err); !ok || fault.Offset != c.offset || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%.40s: got %#v, want %q at %d", c.text, err, c.says, c.offset)
		}
	}
}

func TestNamesKeepTheirSpelling(t *testing.T) {
	long := strings.Repeat("x", 100)
	node, err := Parse(`user + Order * group.Select - "end" / "Sales ""Net""" + date + ` + long + ` IN (1` + strings.Repeat(", 2", 5000) + ")")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, name := range Names(node) {
		got = append(got, name.String())
	}
	if want := []string{"user", "Order", "group.Select", "end", `Sales "Net"`, "date", long}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a + 1", "extract(year from a) between 1 and 2", "case a when 'x' then date '2026-01-01' end", "round()", "a is unknown", "not a like 'x'", "CAST(a AS date)"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		node, err := Parse(text)
		if err == nil {
			_, err = Print(node, dialect.DuckDB, func(*Name) (Value, error) { return SQL(Number, "n"), nil })
		}
		if fault, ok := errors.AsType[*Error](err); err != nil && (!ok || fault.Offset < 0 || fault.Offset > len(text)) {
			t.Errorf("%q: %#v", text, err)
		}
	})
}
