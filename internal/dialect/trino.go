package dialect

// A floating number is cast to text as 1.5E0. This writes it out between 0.0001 and 1e16, and else as 1.5e+20.
const trinoFloatLabel = `IF(abs(CAST(m[1] AS DOUBLE)) < 1e16 AND (abs(CAST(m[1] AS DOUBLE)) >= 1e-4 OR CAST(m[1] AS DOUBLE) = 0), ` +
	`regexp_replace(CAST(CAST(CAST(m[1] AS DOUBLE) AS DECIMAL(38, 21)) AS VARCHAR), '\.?0+$'), ` +
	`format('%%se%%+03d', regexp_replace(m[1], '(\.0)?E.*'), CAST(split_part(m[1], 'E', 2) AS BIGINT)))`

// There is no exact percentile, so a group's values are sorted as an array.
const (
	trinoRank       = "CAST(%[2]s AS DOUBLE) * (cardinality(a) - 1)"
	trinoBelow      = "a[CAST(floor(" + trinoRank + ") AS BIGINT) + 1]"
	trinoPercentile = "transform(ARRAY[array_sort(array_agg(%[1]s) FILTER (WHERE %[1]s IS NOT NULL))], a -> " +
		trinoBelow + " + (a[CAST(ceil(" + trinoRank + ") AS BIGINT) + 1] - " + trinoBelow + ") * (" + trinoRank + " %% 1))[1]"
)

// On the other engines a wall time that came twice is the later, and one that was skipped has the offset from before.
const (
	trinoByNextOffset = "(with_timezone(%[1]s + INTERVAL '1' DAY, %[2]s) - INTERVAL '1' DAY)"
	trinoInstant      = "IF(CAST(" + trinoByNextOffset + " AS TIMESTAMP(12)) = %[1]s, " + trinoByNextOffset +
		", with_timezone(%[1]s - INTERVAL '1' DAY, %[2]s) + INTERVAL '1' DAY)"
)

// Trino is the dialect of Trino 434.
var Trino = &Dialect{
	Name:       "Trino",
	MaxColumns: 1000, MaxBytes: 1_000_000, MaxStages: 120,

	Quotient:   "(%[1]v / %[2]v)",
	Remainder:  "(%[1]s %% %[2]s)",
	Round:      "round(%[1]s, %[2]s)",
	SquareRoot: "IF(%[1]s < 0, fail('cannot take square root of a negative number'), sqrt(%[1]s))",
	Power:      "IF(%[1]s < 0 AND %[2]s <> floor(%[2]s), fail('cannot raise a negative number to a fraction'), power(%[1]s, %[2]s))",
	IsFinite:   "is_finite(%[1]s)",
	Widen:      "TRY_CAST(format('%%s', %[1]s) AS DOUBLE)", // a cast to text keeps only seven digits
	Least:      "array_min(filter(ARRAY[%[1]s], v -> v IS NOT NULL))",
	Greatest:   "array_max(filter(ARRAY[%[1]s], v -> v IS NOT NULL))",

	Bytewise:  "%[1]s",
	Lower:     "lower(%[1]s)",
	Upper:     "upper(%[1]s)",
	Compose:   "normalize(%[1]s)",
	Concat:    "concat_ws('', %[1]s)",
	Left:      "substr(%[1]s, 1, IF(%[2]s < 0, length(%[1]s) + %[2]s, %[2]s))",
	Right:     "substr(%[1]s, IF(%[2]s < 0, 1 - %[2]s, greatest(length(%[1]s) - %[2]s + 1, 1)))",
	Substring: "IF(%[2]s > 0, substr(%[1]s, %[2]s, %[3]s), substr(%[1]s, greatest(IF(%[2]s < 0, length(%[1]s) + %[2]s + 1, 0), 1), %[3]s + least(IF(%[2]s < 0, length(%[1]s) + %[2]s, -1), 0)))",
	SplitPart: "coalesce(element_at(split(%[1]s, %[2]s), %[3]s), substr(%[1]s, 1, 0 * %[3]s))",
	Replace:   "IF(%[2]s = '', %[1]s, replace(%[1]s, %[2]s, %[3]s))",
	Matches:   "regexp_like(%[1]s, '%[2]s')",
	KeepGroup: "regexp_replace(%[1]s, '%[2]s', '$1')",
	Label:     `regexp_replace(CAST(%[1]s AS VARCHAR), '^(.*E.*)$|` + trailingZeros + `', m -> IF(m[1] IS NULL, coalesce(m[2], ''), ` + trinoFloatLabel + `))`,
	TryCast:   "TRY_CAST(%[1]s AS %[2]s)",
	TimeText:  `regexp_replace(regexp_replace(%[1]s, '(?<=\d)T', ' '), '` + pastMicros + `', '$1')`,
	Digest:    "from_base(substr(to_hex(md5(to_utf8(%[1]s))), 1, 8), 16)",

	InstantType:    "TIMESTAMP(6) WITH TIME ZONE",
	InstantLiteral: "TIMESTAMP '%[1]s UTC'",
	Coarsen:        "%[1]s", // a cast would round, perhaps into the next day
	Instant:        trinoInstant,
	Wall:           "CAST(at_timezone(%[1]s, %[2]s) AS TIMESTAMP(6))",
	WallInUTC:      "CAST(at_timezone(%[1]s, 'UTC') AS TIMESTAMP(6))",
	Micros:         "CAST(to_unixtime(%[1]s) * 1e6 AS BIGINT)", // sessions are in UTC, and a double is exact through 2106
	DaysBetween:    "date_diff('day', %[2]s, %[1]s)",
	AddDays:        "date_add('day', %[2]s, %[1]s)",
	Seconds:        "(to_milliseconds(%[1]s) / 1e3)",
	DatePart:       "extract(%[1]s FROM %[2]s)",
	OwnDateParts:   map[string]Form{"dow": "(day_of_week(%[1]s) %% 7)", "isodow": "day_of_week(%[1]s)"},

	Percentile:      trinoPercentile,
	RoughPercentile: "approx_percentile(%[1]s, %[2]s)",
	RoughDistinct:   "approx_distinct(%[1]s)",
	BitOr:           "bitwise_or_agg(%[1]s)",
	// An aggregate with an order cannot be split, and this one takes no rows.
	OneStep:  "\n  HAVING array_agg(%[1]s ORDER BY %[1]s) FILTER (WHERE %[1]s < 0) IS NULL",
	Evaluate: "count(%[1]s)",
	Fail:     "fail(%[1]s)",
	Series:   "UNNEST(sequence(%[1]s, %[2]s))",
	Element:  "element_at(CAST(split('%[1]s', ',') AS ARRAY(INTEGER)), %[2]s)",
	Inline:   "AS",

	Signs:             trinoSigns,
	Checksum:          "to_hex(checksum(ROW(%[1]s)))",
	Fragile:           `\btime\(|\btimestamp\(([4-9]|1\d)\)|time zone|^(uuid|ipaddress)$`,
	DropsUnderReaders: true,
	Listing:           trinoListing,
}
