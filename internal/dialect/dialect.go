// Package dialect holds all that the engines' SQL does not share. Everything else is written once, in
// the part that they do: DOUBLE PRECISION and TIMESTAMP(6) as types, an alias on every subquery, GROUP BY
// positions, no `::`, no `/` of two integers, and no null in greatest or least.
package dialect

import "fmt"

// Form is SQL with a numbered place for each argument. Each gives the same value on every engine.
type Form string

// Of fills the form in.
func (f Form) Of(args ...any) string { return fmt.Sprintf(string(f), args...) }

const nothing Form = "%.0[1]s"

// Dialect is one engine's SQL. The comments name each form's arguments in order.
type Dialect struct {
	Name string

	// MaxColumns is how many items a select list may have, and MaxBytes how long a statement may be.
	MaxColumns, MaxBytes int
	// MaxStages is how many joins, groupings, windows and unions a statement may have.
	MaxStages int
	// HasInfinity is set where a time can be infinite.
	HasInfinity bool
	// HasDecimalNaN is set where a decimal can be NaN or infinite, as a floating number can.
	HasDecimalNaN bool

	// Quotient divides two integers, rounding towards 0. Remainder also takes fractions.
	Quotient, Remainder Form
	// Round (number, places) takes halves away from 0.
	Round Form
	// SquareRoot stops the query at a negative number, and Power (base, exponent) at one with a fraction for an
	// exponent. A NaN would pass for larger than any number.
	SquareRoot, Power Form
	IsFinite          Form
	// Widen gives a 32-bit number as the DOUBLE of its shortest digits: 0.1, where a cast gives 0.10000000149.
	Widen Form
	// Least and Greatest (a list with commas) skip nulls.
	Least, Greatest Form

	// Bytewise makes a text compare by its bytes.
	Bytewise     Form
	Lower, Upper Form
	// Compose gives a text in Unicode's form NFC.
	Compose Form
	// Concat (a list with commas) skips nulls.
	Concat Form
	// These take a negative count or position as from the end.
	Left, Right, Substring, SplitPart Form
	Replace                           Form
	// Matches (text, pattern) tests for a regular expression, and KeepGroup replaces its match by its first group.
	Matches, KeepGroup Form
	// Label writes a number or a timestamp with no zeros at the end of its fraction.
	Label Form
	// TryCast (text, type, a pattern that all such values match) is null for text that is no such value.
	TryCast Form
	// TimeText prepares an ISO date or time for a cast, which must not round it up past its microsecond.
	TimeText Form
	// Digest is the first 32 bits of a text's MD5, as a BIGINT.
	Digest Form

	// InstantType is a timestamp with a zone, and InstantLiteral (a time in UTC) one of its values.
	InstantType    string
	InstantLiteral Form
	// Coarsen reads a timestamp of another precision as one that the other forms take.
	Coarsen Form
	// Instant (wall time, zone) and Wall (instant, zone) convert between the two kinds of timestamp. WallInUTC is a quicker Wall.
	Instant, Wall, WallInUTC Form
	// Micros counts the microseconds from 1970 to an instant, or to a wall time as if in UTC.
	Micros Form
	// DaysBetween is (later date, earlier date), and AddDays (date, INTEGER).
	DaysBetween, AddDays Form
	// Seconds is an interval's length.
	Seconds Form
	// DatePart is (unit, timestamp). OwnDateParts (timestamp) holds the units that it would get wrong.
	DatePart     Form
	OwnDateParts map[string]Form

	// Percentile (value, share) is exact and interpolates. RoughPercentile and RoughDistinct may be quicker.
	Percentile, RoughPercentile, RoughDistinct Form
	// BitOr is the aggregate of BIGINTs that sets each bit that any has set.
	BitOr Form
	// OneStep (a column that is never negative) may follow a GROUP BY that leaves most of its rows, where a first, partial step would only copy them.
	OneStep Form
	// Evaluate is an aggregate that works its argument out on every row.
	Evaluate Form
	// Fail (quoted message, type, a column) stops the query at the first row that evaluates it.
	Fail Form
	// Series (first, last) follows CROSS JOIN, and gives a row for each of up to MaxSeries integers.
	Series Form
	// Element (integers with commas, a position from 1) looks one up in a constant list.
	Element Form
	// Inline follows a WITH table's name, so that each use of it gets its own filters.
	Inline string
	// Fence ends a subquery whose columns would else be worked out anew at each use.
	Fence string

	// Signs are tried in order. Checksum (values with commas) is an aggregate's text that changes when any does.
	Signs    []Sign
	Checksum Form
	// Fragile matches the types that a built table may refuse or round, and so holds as text.
	Fragile string
	// Unsteady (quoted names with commas) finds the functions among them that can give other values for the same arguments.
	Unsteady Form
	// DropsUnderReaders is set where dropping a table does not wait for the queries that read it.
	DropsUnderReaders bool

	Listing Listing
}

// MaxSeries is the most rows that one Series gives.
const MaxSeries = 10_000

// trailingZeros matches the end of 1.50 and of 2.0, with what should stay as its group.
const trailingZeros = `(\.\d*[1-9])0+$|\.0+$`

// pastMicros matches a second's fraction of more than six digits, with those six as its group.
const pastMicros = `(\.\d{6})\d+`

// Named returns the dialect of a kind of warehouse.
func Named(kind string) *Dialect {
	return map[string]*Dialect{"trino": Trino, "postgres": PostgreSQL}[kind]
}

// DayNumber returns a date as days since 1970.
func (d *Dialect) DayNumber(date string) string { return d.DaysBetween.Of(date, "DATE '1970-01-01'") }
