package grid

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Pattern writes the format in the notation of spreadsheets, so that they show what Apply shows. No
// one pattern can drop a bare decimal point or show all of any number's digits: for a cell, use For first.
func (f Format) Pattern() string {
	if !f.set {
		return "General"
	}
	f = f.portable()
	t := f.texts()
	sections := []string{f.section(t.positive), f.section(t.negative)}
	if t.zero != "" {
		sections = append(sections, quoted(t.zero))
	} else if unsigned, signed := strings.CutPrefix(t.positive.prefix, "+"); signed {
		sections = append(sections, f.section(affixes{unsigned, t.positive.suffix}))
	}
	return strings.Join(sections, ";")
}

// portable drops the scale and the unit of a number that has an exponent, since a pattern that has
// both is not one that every spreadsheet is sure to scale.
func (f Format) portable() Format {
	if f.scientific && (f.percent || f.thousands > 0) {
		return Format{set: true, scientific: true, decimals: f.decimals}.with(minus)
	}
	return f
}

func (f Format) section(around affixes) string {
	digits, required := "0", f.minDecimals
	if f.scientific {
		required = f.decimals
	} else if f.groups {
		digits = "#,##0"
	}
	if f.decimals > 0 {
		digits += "." + strings.Repeat("0", required) + strings.Repeat("#", f.decimals-required)
	}
	if digits += strings.Repeat(",", f.thousands); f.scientific {
		digits += "E+00"
	}
	if !f.percent {
		return quoted(around.prefix) + digits + quoted(around.suffix)
	}
	// Each bare percent sign multiplies by 100, so a section has exactly one.
	if before, after, found := strings.Cut(around.prefix, "%"); found && !strings.Contains(around.suffix, "%") {
		return quoted(before) + "%" + quoted(after) + digits + quoted(around.suffix)
	}
	before, after, _ := strings.Cut(around.suffix, "%")
	return quoted(around.prefix) + digits + quoted(before) + "%" + quoted(after)
}

// literalRun matches what is safe between quotes, or one character that is not. An underscore is not,
// because a workbook reads _x0022_ as a quote.
var literalRun = regexp.MustCompile(`[^"\\_]+|.`)

func quoted(text string) string {
	return literalRun.ReplaceAllStringFunc(text, func(run string) string {
		if strings.ContainsAny(run, `"\_`) {
			return `\` + run
		}
		return `"` + run + `"`
	})
}

// For returns the format with just the decimals that Apply shows of this value in a spreadsheet.
func (f Format) For(value float64) Format {
	switch {
	case f.set && (f.scientific || f.minDecimals > 0 || f.decimals == 0):
		return f.portable()
	case !f.set:
		digits, _, scientific := strings.Cut(Exact(SheetValue(value)), "e")
		return Format{set: true, scientific: scientific}.with(minus).withDecimalsOf(digits)
	}
	return f.withDecimalsOf(f.with(texts{}).Apply(value))
}

// SheetValue rounds a number to the 15 significant digits that a spreadsheet keeps.
func SheetValue(value float64) float64 {
	rounded, err := strconv.ParseFloat(strconv.FormatFloat(value, 'e', 14, 64), 64)
	if err != nil {
		return value // it would round up to infinity
	}
	return rounded + 0
}

func (f Format) withDecimalsOf(digits string) Format {
	_, fraction, _ := strings.Cut(digits, ".")
	f.minDecimals, f.decimals = len(fraction), len(fraction)
	return f
}

// Marked returns the format with a mark, such as a footnote's, after every number. The zero Format
// takes no mark.
func (f Format) Marked(mark string) Format {
	if mark == "" {
		return f
	}
	t := f.texts()
	t.positive.suffix += mark
	t.negative.suffix += mark
	if t.zero != "" {
		t.zero += mark
	}
	return f.with(t)
}

// ForAxis returns the format for ticks that are a step apart, none further from zero than largest. It
// shows each tick exactly, and shortens long ones: $1.5M. The step is 1, 2 or 5 times a power of ten.
func (f Format) ForAxis(step, largest float64) Format {
	if !f.set {
		f = Integer
	}
	power := func(value float64) int { return int(math.Floor(math.Log10(f.scaled(value)) + 1e-9)) }
	if f.scientific || power(step) < -8 || power(largest) >= 15 {
		f.scientific, f.decimals = true, power(largest)-power(step)
		return f
	}
	unit := ""
	if f.thousands == 0 && !f.percent && largest >= 1e4 {
		// A larger unit is no shorter once it needs more than two decimals.
		f.thousands = max(min(power(largest), power(step)+2), 0) / 3
		unit = []string{"", "K", "M", "B", "T"}[f.thousands]
	}
	t := f.texts()
	t.zero = strings.TrimPrefix(t.positive.prefix, "+") + "0" + t.positive.suffix
	t.positive.suffix, t.negative.suffix = unit+t.positive.suffix, unit+t.negative.suffix
	f.decimals = max(-power(step), 0)
	f.minDecimals = f.decimals
	return f.with(t)
}
