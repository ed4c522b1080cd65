package textfile

import (
	"math"
	"strconv"
	"strings"
	"testing"
	"time"
)

// columnOf converts values, joined by "|", as the column x of a tab-separated file.
func columnOf(t *testing.T, opts Options, values string) (converted, Column) {
	t.Helper()
	text := "key\tx\n"
	for value := range strings.SplitSeq(values, "|") {
		text += "k\t" + value + "\n"
	}
	c := mustConvert(t, opts, fileOf(t, "f.tsv", text))
	return c, c.column("x")
}

type readingCase struct{ values, want string }

func testReading(t *testing.T, opts Options, pick func(Column) Reading, cases []readingCase) {
	for _, test := range cases {
		t.Run(test.values, func(t *testing.T) {
			c, column := columnOf(t, opts, test.values)
			expect(t, c.show(pick(column)), test.want)
		})
	}
}

func TestNumbers(t *testing.T) {
	number := func(c Column) Reading { return c.Number }
	testReading(t, Options{}, number, []readingCase{
		{"1|-2.5|+3|.5|6.|007|1e3|1.5E-2|-0", "1|-2.5|3|0.5|6|7|1000|0.015|0"},
		{"1||NA|n/a|Null", "1|∅|∅|∅|∅"},
		{"1,234.5|1,234|12,34,567|1'000|1 000|2\u00a0000.25", "1234.5|1234|1234567|1000|1000|2000.25"},
		{"1.234,5|1.234|0,5|1\u202f000,25", "1234.5|1234|0.5|1000.25"},
		{"1,234|1,234,567", "1234|1234567"},
		{"1.234|1.234.567", "1234|1234567"},
		{"1,234|0,567", "1.234|0.567"},
		{"1.234|1234.567", "1.234|1234.567"},
		{"−5|(1,234.50)|7-|１２．５", "-5|-1234.5|-7|12.5"},
		{"$5|-$6.5|$-7|($8)|$ (9)|10", "5|-6.5|-7|-8|-9|10"},
		{"5,50 €|-6 €", "5.5|-6"},
		{"R$ 1.234,56", "1234.56"},
		{"56%|5.6 %|0|(7%)|1.1%", "0.56|0.056|0|-0.07|0.011"},
		{"yes|No|NA|Y", "1|0|∅|1"},
		{"TRUE|false", "1|0"},
		{"1|about 12", `!f.tsv:3: column "x": "about 12" is not a number; correct it or leave the cell empty`},
		{"1|NaN", `!:3:…"NaN" is not a number`},
		{"1|-Infinity", "!not a number"},
		{"1|1e999", "!not a number"},
		{"1|0x10", "!not a number"},
		{"1|1_000", "!not a number"},
		{"1|-", "!not a number"},
		{"1|(-5)", "!not a number"},
		{"1|1,23,4.5", "!not a number"},
		{"1|1234,567.5", "!not a number"},
		{"1|12 34", "!not a number"},
		{"1|#DIV/0!", "!spreadsheet error"},
		{"1|#N/A", "!spreadsheet error"},
		{"1|12 kg", "!without a unit"},
		{"$1|€2", `!:3:…another currency…"$1" (f.tsv:2)`},
		{"$1|CA$2", "!another currency"},
		{"56%|0.5", "!:3:…no percent sign"},
		{"5|1.234", "!:3:…`decimal`"},
		{"1,234", "!`decimal`"},
		{"1.5|2,5", `!:3:…decimal comma…"1.5" (f.tsv:2)`},
		{"1|" + strings.Repeat("x", 500), `!"` + strings.Repeat("x", 60) + `…" is not`},
	})
	testReading(t, Options{Decimal: ","}, number, []readingCase{{"1.234|1,234", "1234|1.234"}, {"1.5", "!`decimal` is \",\""}})
	testReading(t, Options{Decimal: "."}, number, []readingCase{{"1.234|1,234", "1.234|1234"}, {"1,5", "!`decimal` is \".\""}})
}

func TestDecimalMarkComesFromTheFile(t *testing.T) {
	for _, test := range []struct{ name, content, want string }{
		{"f.csv", "x;y\n1.234;2,5\n", "1234"},
		{"f.csv", "x;y\n1.234;2.5\n", "1.234"},
		{"f.csv", "x;y;z\n1.234;2.5;2,5\n", "!`decimal`"},
		{"f.csv", "x;y\n1.234;2,5\n7;words\n", "!`decimal`"},
		{"f.csv", "x,y\n\"1,234\",a\n1.234,b\n", "1234|1.234"},
		{"f.jsonl", `{"x": "1,234"}`, "1234"},
		{"f.jsonl", `{"x": 1.234, "y": "2,5"}`, "1.234"},
	} {
		c := mustConvert(t, Options{}, fileOf(t, test.name, test.content))
		expect(t, c.show(c.column("x").Number), test.want)
	}
	c := mustConvert(t, Options{}, fileOf(t, "us.csv", "x,y\n1.5,2.5\n"), fileOf(t, "de.csv", "x;y\n1.234;2,5\n"))
	expect(t, c.show(c.column("x").Number), "!de.csv:2…decimal comma…us.csv:2")
}

func TestLabels(t *testing.T) {
	testReading(t, Options{}, func(c Column) Reading { return c.Text }, []readingCase{
		{" DE\u00a0|NA|FR\x00||Zu\u0308rich", "DE|NA|FR|∅|Z\u00fcrich"},
		{"NA|NA", "NA|NA"},
		{"TRUE|False|NA", "true|false|∅"},
		{"Yes|no", "Yes|no"},
		{"12.0|007|NA|1.10|1.1|1,000.00|1.2e+1|+49", "12|007|∅|1.10|1.1|1000|12|+49"},
		{"12,0|1.000,5", "12|1000.5"},
		{"12.0|twelve", "12.0|twelve"},
		{"1/31/2024|2 Feb 2024|NULL", "2024-01-31|2024-02-02|∅"},
		{"Jan 2024|2024-02", "2024-01|2024-02"},
		{"2024-01-31T10:00:00|1/31/2024 1:00 PM", "2024-01-31 10:00:00|2024-01-31 13:00:00"},
		{"2024-01-31T10:00:00.250|2024-01-31 10:00:00.000|2024-01-31 10:00:00,5|2024-01-31 10:00:00.1234567|2024-01-31 10:00:00PM",
			"2024-01-31 10:00:00.25|2024-01-31 10:00:00|2024-01-31 10:00:00.5|2024-01-31 10:00:00.123456|2024-01-31 22:00:00"},
		{"2024-01-31T10:00:00.050Z|2024-01-31T10:00:00Z|2024-01-31T10:00:00+01|2024-01-31 10:00:00", "2024-01-31 10:00:00.05Z|2024-01-31 10:00:00Z|2024-01-31 09:00:00Z|2024-01-31 10:00:00Z"},
		{"1.13.10|2.1.11", "1.13.10|2.1.11"},
	})
}

func TestIDs(t *testing.T) {
	for _, test := range []struct{ values, want, kind string }{
		{"42|42.0|-7|0|9223372036854775807", "42|42|-7|0|9223372036854775807", "int64"},
		{"1||NULL|NA|n/a|#N/A|nan", "1|∅|∅|∅|∅|∅|∅", "int64"},
		{"007|7|7.0|NA", "007|7|7|∅", "utf8"},
		{"9223372036854775808|1", "9223372036854775808|1", "utf8"},
		{"u1|u2|NA|null|N/A|#N/A|42.0|v1.0", "u1|u2|NA|∅|∅|∅|42|v1.0", "utf8"},
		{"036afc|12e345|1e5", "036afc|12e345|1e5", "utf8"},
		{"10-13-12|11-14-13", "10-13-12|11-14-13", "utf8"},
		{"1|1.23457E+18", "!:3:…lost digits", ""},
		{"u1|u2|1,23457E+11", "!:4:…lost digits", ""},
		{"1|9007199254740994.0", "!floating-point", ""},
		{"u1|#REF!", "!spreadsheet error", ""},
	} {
		t.Run(test.values, func(t *testing.T) {
			c, column := columnOf(t, Options{}, test.values)
			expect(t, c.show(column.ID), test.want)
			expect(t, c.types[column.ID.Field], test.kind)
		})
	}
}

func TestBooleans(t *testing.T) {
	testReading(t, Options{}, func(c Column) Reading { return c.Boolean }, []readingCase{
		{"tRUE|yes|T|y|1|1.0", "true|true|true|true|true|true"},
		{"False|NO|f|N|0||NA", "false|false|false|false|false|∅|∅"},
		{"1|10", `!:3:…"10" is not true or false`},
		{"yes|maybe", "!not true or false"},
	})
}

func TestTimes(t *testing.T) {
	when := func(c Column) Reading { return c.Time }
	testReading(t, Options{}, when, []readingCase{
		{"11-08-2016|6/16/2016|NA", "2016-11-08|2016-06-16|∅"},
		{"01.02.2024|31.01.2024", "2024-02-01|2024-01-31"},
		{"01/01/2024|02/02/2024", "2024-01-01|2024-02-02"},
		{"15/01/24|31/01/24|02/02/24", "2024-01-15|2024-01-31|2024-02-02"},
		{"20240131|Sun, 05-Jan-2020|Jan 2024", "2024-01-31|2020-01-05|2024-01-01"},
		{"Jan-24|Feb-24", "2024-01-01|2024-02-01"},
		{"2024-01-31 00:00:00|2024-02-01", "2024-01-31|2024-02-01"},
		{"2024-01-31 10:00:00.25|2024-02-01", "2024-01-31T10:00:00.25|2024-02-01T00:00:00"},
		{"2024-01-31T00:00:00+05:30", "2024-01-30T18:30:00Z"},
		{"1700000000|1700000000.5", "2023-11-14T22:13:20Z|2023-11-14T22:13:20.5Z"},
		{"1700000000123", "2023-11-14T22:13:20.123Z"},
		{"1700000000123456", "2023-11-14T22:13:20.123456Z"},
		{"1700000000|1700000000123", "!:3:…same unit"},
		{"2024-01-31|1700000000", "!:3:…bare number"},
		{"2024013110|2024020123", "!date and hour"},
		{"45322", "!serial number…date format"},
		{"01/01/2024|01/02/2024", "!:3:…`date_order`"},
		{"13/01/2024|01/13/2024", "!:3:…month first…f.tsv:2…`date_order`"},
		{"24-01-15|24-01-31", "!year first or last…`date_order`"},
		{"Jan-05|Jan-06", "!four digits"},
		{"2023-02-29", "!not a day of the calendar"},
		{"2024-01-31|soon", `!:3:…"soon" is not a date`},
	})
	testReading(t, Options{DateOrder: "dmy"}, when, []readingCase{
		{"01/02/2024|2024-01-02", "2024-02-01|2024-01-02"},
		{"1/31/2024", "!`date_order` is dmy"},
	})
	testReading(t, Options{DateOrder: "mdy"}, when, []readingCase{{"01/02/2024", "2024-01-02"}})
	testReading(t, Options{Zone: time.FixedZone("", -8*3600)}, when, []readingCase{
		{"2024-01-31 10:00|2024-01-31 10:00Z|2024-02-01", "2024-01-31T18:00:00Z|2024-01-31T10:00:00Z|2024-02-01T08:00:00Z"},
		{"2024-01-31 10:00", "2024-01-31T10:00:00"},
	})
}

func TestKinds(t *testing.T) {
	for values, want := range map[string]Kind{
		"|": Empty, "a|b|1": Text, "1|2|oops": Number, "0|1": Number, "yes|no": Boolean, "Y|N": Boolean, "F|F|M": Text,
		"1/2/2024|3/4/2024": Time, "45322|45323": Number, "1700000000": Number, "NA|NA|NA|5": Number,
		strings.Repeat("1|", 300) + strings.Repeat("a|", 900): Text,
	} {
		if _, column := columnOf(t, Options{}, values); column.Kind != want {
			t.Errorf("%.30s: kind %s; want %s", values, column.Kind, want)
		}
	}
	c, empty := columnOf(t, Options{}, "|")
	for _, reading := range []Reading{empty.Text, empty.ID, empty.Number, empty.Boolean, empty.Time} {
		expect(t, c.show(reading), "∅|∅")
	}
}

// FuzzParseNumber holds the parser to strconv, and to itself with the marks swapped.
func FuzzParseNumber(f *testing.F) {
	for _, seed := range []string{"1", "-0.1", "123456789012345.678", "1e-7", "1,234.5", "($5)", "56%", "１２", ".", "1.e2"} {
		f.Add(seed)
	}
	swap := strings.NewReplacer(".", ",", ",", ".")
	f.Fuzz(func(t *testing.T, text string) {
		got, _, ok := parseNumber(cell{text: text}, point)
		if ok && (math.IsNaN(got) || math.IsInf(got, 0)) {
			t.Fatalf("%q is read as %v", text, got)
		}
		want, err := strconv.ParseFloat(text, 64)
		if err == nil && strings.Trim(text, "0123456789+-.eE") == "" && (ok && got != want || !ok && want != 0) {
			t.Fatalf("%q is read as %v, %v; want %v", text, got, ok, want)
		}
		if swapped, _, okSwapped := parseNumber(cell{text: swap.Replace(text)}, comma); ok && okSwapped && swapped != got {
			t.Fatalf("%q is %v, but %v with a decimal comma", text, got, swapped)
		}
		if ok {
			label := string(appendNumberLabel(nil, cell{text: text}, point))
			if again, _, _ := parseNumber(cell{text: label}, point); again != got {
				t.Fatalf("%q is %v, but its label %q is %v", text, got, label, again)
			}
		}
	})
}

func TestCommonCellsCostNoAllocation(t *testing.T) {
	for _, text := range []string{"12.5", "$1,234.50", "2024-01-31T10:00:00Z", "Jan 31, 2024", "Berlin"} {
		if n := testing.AllocsPerRun(10, func() { looksLike(textCell(text)); totalLabelOf(text) }); n > 0 {
			t.Errorf("%q costs %v allocations", text, n)
		}
	}
}
