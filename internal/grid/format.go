package grid

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unique"
)

// Format is a number format. It is read from, and written back to, the notation of spreadsheets. The
// zero Format shows a number with all of its digits.
type Format struct {
	// Every cell holds a format, so equal texts are kept once.
	shared                           unique.Handle[texts]
	minDecimals, decimals            int
	thousands                        int // how many times the value is divided by 1,000
	set, groups, scientific, percent bool
}

// texts are what a format writes besides digits.
type texts struct {
	positive, negative affixes
	zero               string // replaces an exact 0, if set
}

func (f Format) texts() texts {
	if f.shared == (unique.Handle[texts]{}) {
		return texts{}
	}
	return f.shared.Value()
}

func (f Format) with(t texts) Format {
	if f.shared = (unique.Handle[texts]{}); t != (texts{}) {
		f.shared = unique.Make(t)
	}
	return f
}

var minus = texts{negative: affixes{prefix: "-"}}

type affixes struct{ prefix, suffix string }

// Formats that results use.
var (
	Integer    = mustParse("#,##0")
	Scientific = mustParse("0.00E+00")
	Percent    = mustParse("0.0%")
	Growth     = Percent.Signed()
)

func mustParse(pattern string) Format {
	format, err := ParseFormat(pattern)
	if err != nil {
		panic(err)
	}
	return format
}

const literalPattern = `(?:"[^"]*"|\\.|[_*].|\[[^\]<>=]*\]|[^"\\_*\[#0?;])*`

var (
	sectionPattern = regexp.MustCompile(`^(` + literalPattern + `)(?:([#0?][#0?,]*?)(?:\.([0#?]*))?(,*)([eE][+-]0+)?(` + literalPattern + `))?(?:;|$)`)
	literalPart    = regexp.MustCompile(`"([^"]*)"|\\(.)|[_*].|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]`)
	errFormat      = errors.New(`write a spreadsheet's number format, such as "#,##0", "$#,##0.00", "0.0%" or "0.0,,M"`)
)

// ParseFormat reads a spreadsheet's number format: digits, grouping, decimals, scaling commas, a percent
// sign and text around them, and optionally the text for negative numbers and for zero.
func ParseFormat(pattern string) (Format, error) {
	if pattern == "" || strings.EqualFold(pattern, "General") {
		return Format{}, nil
	}
	literal := func(text string) string { return literalPart.ReplaceAllString(text, "$1$2$3") }
	var f Format
	var t texts
	for section := 0; pattern != ""; section++ {
		parts := sectionPattern.FindStringSubmatch(pattern)
		if parts == nil || section < 2 && parts[2] == "" || len(parts[3]) > 15 {
			return Format{}, errFormat
		}
		pattern = pattern[len(parts[0]):]
		around := affixes{literal(parts[1]), literal(parts[6])}
		switch {
		case section == 0:
			t = texts{positive: around, negative: affixes{"-" + around.prefix, around.suffix}}
			f = Format{
				set: true, minDecimals: strings.Count(parts[3], "0"), decimals: len(parts[3]),
				groups: strings.Contains(parts[2], ","), thousands: len(parts[4]), scientific: parts[5] != "",
				percent: strings.Contains(literalPart.ReplaceAllString(parts[1]+parts[6], ""), "%"),
			}
		case section == 1:
			if strings.Contains(literalPart.ReplaceAllString(parts[1]+parts[6], ""), "%") != f.percent || len(parts[4]) != f.thousands {
				return Format{}, errors.New("scale negative numbers as the positive ones are, with the same % and commas")
			}
			t.negative = around
		case section == 2 && parts[2] == "":
			t.zero = strings.TrimSpace(around.prefix)
		}
	}
	return f.with(t), nil
}

// IsPercent reports whether the format shows a fraction as a percentage.
func (f Format) IsPercent() bool { return f.percent }

// Or returns the format or, where none was given, one that suits the values: whole numbers stay whole.
func (f Format) Or(values ...float64) Format {
	if f.set {
		return f
	}
	f, largest := Integer, 0.0
	whole := true
	for _, value := range values {
		if !math.IsNaN(value) {
			largest, whole = max(largest, math.Abs(value)), whole && value == math.Trunc(value)
		}
	}
	if !whole {
		f.minDecimals, f.decimals = 2, 2
		return f.WithDigits(3, largest)
	}
	return f
}

// WithDigits returns the format with enough decimals to show each value to so many significant digits.
func (f Format) WithDigits(digits int, values ...float64) Format {
	const maxDecimals = 10
	for _, value := range values {
		if shown := math.Abs(f.scaled(value)); shown > 0 && !f.scientific {
			needed := digits - 1 - int(math.Floor(math.Log10(shown)))
			if needed > maxDecimals {
				f.scientific, f.minDecimals, f.decimals = true, digits-1, digits-1
				return f
			}
			f.minDecimals, f.decimals = max(f.minDecimals, needed), max(f.decimals, needed)
		}
	}
	return f
}

// Signed returns the format for a change, which shows its sign either way.
func (f Format) Signed() Format { return f.signed(f.texts().positive) }

func (f Format) signed(around affixes) Format {
	prefix := strings.TrimPrefix(around.prefix, "+")
	return f.with(texts{positive: affixes{"+" + prefix, around.suffix}, negative: affixes{"-" + prefix, around.suffix}})
}

// Change returns a cell for the difference of two values in this format. Percentages differ by points.
func (f Format) Change(change float64) Cell {
	if f.percent {
		f.percent = false
		return Number(change*100, f.signed(affixes{suffix: " pts"}))
	}
	return Number(change, f.Signed())
}

func (f Format) scaled(value float64) float64 {
	if f.percent {
		value *= 100
	}
	return value / math.Pow(1000, float64(f.thousands))
}

func (f Format) roundsToZero(value float64) bool {
	return f.set && !f.scientific && math.Abs(f.scaled(value))*(1+1e-15) < 0.5*math.Pow10(-f.decimals)
}

// Apply writes a value.
func (f Format) Apply(value float64) string {
	t := f.texts()
	switch {
	case math.IsNaN(value) || math.IsInf(value, 0):
		return Undefined
	case !f.set:
		return Exact(value)
	case value == 0 && t.zero != "":
		return t.zero
	}
	around := t.positive
	if value < 0 {
		around = t.negative
	} else if value == 0 {
		around.prefix = strings.TrimPrefix(around.prefix, "+")
	}
	size := math.Abs(f.scaled(value))
	if f.scientific {
		return around.prefix + strconv.FormatFloat(size, 'e', f.decimals, 64) + around.suffix
	}
	// Spreadsheets round halves up, after rounding to 15 digits; strconv rounds the binary value, to even.
	if size < 1e12 {
		size *= 1 + 1e-15
	}
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(size, 'f', f.decimals, 64), ".")
	if f.groups {
		whole = grouped(whole)
	}
	if fraction = fraction[:max(len(strings.TrimRight(fraction, "0")), f.minDecimals)]; fraction != "" {
		whole += "." + fraction
	}
	return around.prefix + whole + around.suffix
}

// Exact writes a number with all of its digits and no decoration.
func Exact(value float64) string {
	if size := math.Abs(value); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.FormatFloat(value, 'e', -1, 64)
	}
	return strconv.FormatFloat(value+0, 'f', -1, 64)
}

func grouped(digits string) string {
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
