package dialect

// Arithmetic on an infinite time is an error, so it counts as the first day of the year 1000 or the last
// of 9999. Unlike least and greatest, these functions keep a null.
const (
	postgresFiniteDate    = "date_smaller(date_larger(%[1]s, DATE '1000-01-01'), DATE '9999-12-31')"
	postgresFiniteSeconds = "float8smaller(float8larger(date_part('epoch', %[1]s), -30610224000), 253402214400)"
)

const postgresScaled = "%[1]s * power(10.0, %[2]s)"

// A floating number gets an exponent from 1e15, and on the other engines from 1e16.
const postgresText = "CASE WHEN right(CAST(%[1]s AS VARCHAR), 4) = 'e+15' THEN CAST(CAST(CAST(%[1]s AS VARCHAR) AS NUMERIC) AS VARCHAR) ELSE CAST(%[1]s AS VARCHAR) END"

// PostgreSQL is the dialect of PostgreSQL 14 and later.
var PostgreSQL = &Dialect{
	Name:       "PostgreSQL",
	MaxColumns: 1600, MaxBytes: 64 << 20, MaxStages: 1000,
	HasInfinity: true, HasDecimalNaN: true,

	Quotient:  "(%[1]v / %[2]v)",
	Remainder: "mod(CAST(%[1]s AS NUMERIC), CAST(%[2]s AS NUMERIC))",
	// Its own takes a floating half to the even side, and no places.
	Round:      "(trunc(" + postgresScaled + " + sign(" + postgresScaled + ") * 0.5) / power(10.0, %[2]s))",
	SquareRoot: "sqrt(%[1]s)",
	Power:      "power(%[1]s, %[2]s)",
	IsFinite:   "(abs(%[1]s) < 'Infinity')", // NaN is above all numbers
	Widen:      "CAST(CAST(%[1]s AS VARCHAR) AS DOUBLE PRECISION)",
	Least:      "least(%[1]s)",
	Greatest:   "greatest(%[1]s)",

	Bytewise: `(%[1]s COLLATE "C")`,
	// Under the C collation only ASCII has cases.
	Lower:     `(lower(%[1]s COLLATE "und-x-icu") COLLATE "C")`,
	Upper:     `(upper(%[1]s COLLATE "und-x-icu") COLLATE "C")`,
	Compose:   "CASE WHEN getdatabaseencoding() = 'UTF8' THEN normalize(%[1]s) ELSE %[1]s END", // it refuses any other
	Concat:    "concat(%[1]s)",
	Left:      "left(%[1]s, %[2]s)",
	Right:     "right(%[1]s, %[2]s)",
	Substring: "substr(%[1]s, CASE WHEN %[2]s < 0 THEN length(%[1]s) + %[2]s + 1 ELSE %[2]s END, %[3]s)",
	SplitPart: "split_part(%[1]s, %[2]s, %[3]s)",
	Replace:   "replace(%[1]s, %[2]s, %[3]s)",
	Matches:   "(%[1]s ~ '%[2]s')",
	KeepGroup: `regexp_replace(%[1]s, '%[2]s', '\1')`,
	Label:     `(regexp_replace(` + postgresText + `, '` + trailingZeros + `', '\1') COLLATE "C")`,
	TryCast:   "CASE WHEN %[1]s ~ '%[3]s' THEN CAST(%[1]s AS %[2]s) END",
	TimeText:  `CASE WHEN length(%[1]s) > 26 THEN regexp_replace(%[1]s, '` + pastMicros + `', '\1') ELSE %[1]s END`,
	Digest:    "CAST(CAST('x' || left(md5(%[1]s), 8) AS BIT(32)) AS BIGINT)",

	InstantType:    "TIMESTAMPTZ",
	InstantLiteral: "TIMESTAMPTZ '%[1]s+00'",
	Coarsen:        "%[1]s",
	// The colon keeps a zone such as CET from being read as an abbreviation, which has no summer time.
	Instant:     "timezone(':' || %[2]s, %[1]s)",
	Wall:        "timezone(':' || %[2]s, %[1]s)",
	WallInUTC:   "CAST(%[1]s AS TIMESTAMP)", // sessions are in UTC
	Micros:      "CAST(" + postgresFiniteSeconds + " * 1000000 AS BIGINT)",
	DaysBetween: "CAST(" + postgresFiniteDate + " - %[2]s AS BIGINT)",
	AddDays:     "(%[1]s + %[2]s)",
	Seconds:     "date_part('epoch', %[1]s)",
	DatePart:    "date_part('%[1]s', %[2]s)",

	Percentile:      "percentile_cont(%[2]s) WITHIN GROUP (ORDER BY %[1]s)",
	RoughPercentile: "percentile_cont(%[2]s) WITHIN GROUP (ORDER BY %[1]s)",
	RoughDistinct:   "count(DISTINCT %[1]s)",
	BitOr:           "bit_or(%[1]s)",
	OneStep:         nothing,
	Evaluate:        "count(%[1]s)",
	// No function raises an error, but a failed cast quotes its text. The column keeps it from being tried while planning.
	Fail:    "CAST(%[1]s || left(CAST(%[3]s AS VARCHAR), 0) AS %[2]s)",
	Series:  "generate_series(%[1]s, %[2]s)",
	Element: "(CAST('{%[1]s}' AS INTEGER[]))[%[2]s]",
	Inline:  "AS NOT MATERIALIZED",
	Fence:   " OFFSET 0",

	Signs: postgresSigns, Listing: postgresListing,
	// Its own stable functions depend on the session's settings, and anybody else's may read tables.
	Unsteady: `SELECT CAST(proname AS VARCHAR) FROM pg_proc WHERE lower(proname) IN (%[1]s)
  AND (provolatile = 'v' OR provolatile = 's' AND pronamespace <> CAST('pg_catalog' AS regnamespace)) ORDER BY 1 LIMIT 1`,
	Checksum: "CAST(sum(hashtextextended(CAST(ROW(%[1]s) AS TEXT) COLLATE \"C\", 0)) AS VARCHAR)",
}
