package dialect

import "math"

// DuckDB is the embedded engine's dialect.
var DuckDB = &Dialect{
	Name:       "DuckDB",
	MaxColumns: math.MaxInt32, MaxBytes: math.MaxInt32, MaxStages: math.MaxInt32,
	HasInfinity: true,

	Quotient:   "(%[1]v // %[2]v)",
	Remainder:  "(%[1]s %% %[2]s)",
	Round:      "round(%[1]s, %[2]s)",
	SquareRoot: "CASE WHEN %[1]s < 0 THEN error('cannot take square root of a negative number') ELSE sqrt(%[1]s) END",
	Power:      "CASE WHEN %[1]s < 0 AND %[2]s <> floor(%[2]s) THEN error('cannot raise a negative number to a fraction') ELSE power(%[1]s, %[2]s) END",
	IsFinite:   "isfinite(%[1]s)", // a comparison would be settled by a file's least and greatest, which leave NaN out
	Widen:      "CAST(CAST(%[1]s AS VARCHAR) AS DOUBLE)",
	Least:      "least(%[1]s)",
	Greatest:   "greatest(%[1]s)",

	Bytewise:  "%[1]s",
	Lower:     "lower(%[1]s)",
	Upper:     "upper(%[1]s)",
	Compose:   "nfc_normalize(%[1]s)",
	Concat:    "concat(%[1]s)",
	Left:      "left(%[1]s, %[2]s)",
	Right:     "right(%[1]s, %[2]s)",
	Substring: "substr(%[1]s, %[2]s, %[3]s)",
	SplitPart: "split_part(%[1]s, %[2]s, %[3]s)",
	Replace:   "replace(%[1]s, %[2]s, %[3]s)",
	Matches:   "regexp_matches(%[1]s, '%[2]s')",
	KeepGroup: `regexp_replace(%[1]s, '%[2]s', '\1')`,
	Label:     `regexp_replace(CAST(%[1]s AS VARCHAR), '` + trailingZeros + `', '\1')`,
	TryCast:   "TRY_CAST(%[1]s AS %[2]s)",
	TimeText:  "%[1]s",
	Digest:    "CAST('0x' || left(md5(%[1]s), 8) AS BIGINT)",

	InstantType:    "TIMESTAMPTZ",
	InstantLiteral: "TIMESTAMPTZ '%[1]s'", // the engine's own zone is UTC
	Coarsen:        "CAST(%[1]s AS TIMESTAMP)",
	Instant:        "timezone(%[2]s, %[1]s)",
	Wall:           "timezone(%[2]s, %[1]s)",
	WallInUTC:      "make_timestamp(epoch_us(%[1]s))",
	Micros:         "epoch_us(%[1]s)",
	DaysBetween:    "(%[1]s - %[2]s)",
	AddDays:        "(%[1]s + %[2]s)",
	Seconds:        "epoch(%[1]s)",
	DatePart:       "date_part('%[1]s', %[2]s)",

	Percentile:      "quantile_cont(%[1]s, CAST(%[2]s AS DOUBLE))",
	RoughPercentile: "approx_quantile(%[1]s, %[2]s)",
	RoughDistinct:   "approx_count_distinct(%[1]s)",
	BitOr:           "bit_or(%[1]s)",
	OneStep:         nothing,
	Evaluate:        "bit_xor(hash(%[1]s))",
	Fail:            "error(%[1]s)",
	Series:          "unnest(generate_series(%[1]s, %[2]s))",
	Element:         "CAST(string_split('%[1]s', ',') AS INTEGER[])[%[2]s]",
	Inline:          "AS NOT MATERIALIZED",

	Fragile:  `HUGEINT|INTERVAL|ENUM\(|\bBIT\b|BIGNUM|TIME WITH`,
	Checksum: "CAST(sum(hash(hash(%[1]s))) AS VARCHAR)", // one round would let two rows trade values
}
