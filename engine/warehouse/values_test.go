//go:build integration

package warehouse

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

func TestTypesAndValues(t *testing.T) {
	onBoth(t, func(t *testing.T, s server) {
		w := s.open("")
		var items, nulls, types, values []string
		for i, test := range [][3]string{
			{"CAST('-9223372036854775808' AS bigint)", "BIGINT", "-9223372036854775808"},
			{"CAST('9007199254740993' AS bigint)", "BIGINT", "9007199254740993"},
			{"CAST(7 AS integer)", "INTEGER", "7"},
			{"CAST(7 AS smallint)", "SMALLINT", "7"},
			{"CAST('-12.345' AS decimal(20, 3))", "DECIMAL(20,3)", "-12.345"},
			{"CAST('0.1' AS real)", "FLOAT", "0.10000000149011612"},
			{"CAST('0.30000000000000004' AS double precision)", "DOUBLE", "0.30000000000000004"},
			{"CAST('5e-324' AS double precision)", "DOUBLE", "5e-324"},
			{"CAST('NaN' AS double precision)", "DOUBLE", "NaN"},
			{"CAST('-Infinity' AS double precision)", "DOUBLE", "-Inf"},
			{"1 < 2", "BOOLEAN", "true"},
			{"1 = NULL", "BOOLEAN", "(null)"},
			{"DATE '1969-12-31'", "DATE", "1969-12-31"},
			{"DATE '0001-01-01'", "DATE", "0001-01-01"},
			{"TIMESTAMP '2024-02-29 23:59:59.999999'", "TIMESTAMP", "2024-02-29T23:59:59.999999"},
			{"CAST('2024-03-01 01:00:00 +02:00' AS timestamp with time zone)", "TIMESTAMP WITH TIME ZONE", "2024-02-29T23:00:00Z"},
			{"CAST(TIMESTAMP '2024-03-01 01:00:00' AS timestamp with time zone)", "TIMESTAMP WITH TIME ZONE", "2024-03-01T01:00:00Z"},
			{`'why? $1 \n ''é😀''; -- long enough'`, "VARCHAR", `why? $1 \n 'é😀'; -- long enough`},
			{"''", "VARCHAR", ""},
			{"CAST('ab' AS char(2))", "CHAR", "ab"},
			{"INTERVAL '1' DAY", "INTERVAL", s.either("1 00:00:00.000", "1 day")},
			{"CAST('00000000-0000-0000-0000-00000000000a' AS uuid)", "UUID", "00000000-0000-0000-0000-00000000000a"},
		} {
			items, types, values = append(items, fmt.Sprintf("%s AS c%d", test[0], i)), append(types, fmt.Sprintf("{c%d %s}", i, test[1])), append(values, test[2])
			nulls = append(nulls, "(null)")
		}
		query := "SELECT " + strings.Join(items, ", ")
		wantRows(t, w, query, strings.Join(values, "|"))
		wantRows(t, w, "SELECT v.* FROM (VALUES (1)) AS one(n) LEFT JOIN ("+query+") AS v ON false", strings.Join(nulls, "|"))
		if got, err := w.Describe(t.Context(), query+" -- all of them"); err != nil || namesAndTypes(got) != fmt.Sprint(types) {
			t.Errorf("got  %v, %v\nwant %v", got, err, types)
		}

		// It would take ten minutes to run.
		got, err := w.Describe(t.Context(), s.either(
			"SELECT n, CAST(NULL AS timestamp(9)) AS a, TINYINT '1' AS b, ARRAY[n] AS c FROM slow;",
			"SELECT n, 1.0 * n AS a, CAST(n AS numeric(3, -2)) AS b, ARRAY[n] AS c FROM slow;"))
		want := s.either("[{n BIGINT} {a TIMESTAMP_NS} {b TINYINT} {c ARRAY(BIGINT)}]", "[{n BIGINT} {a DECIMAL} {b DECIMAL(5,0)} {c BIGINT[]}]")
		if err != nil || namesAndTypes(got) != want {
			t.Errorf("got %v, %v; want %s", got, err, want)
		}
		if native := s.either("timestamp(9)", ""); err == nil && got[1].Native != native {
			t.Errorf("a cast names its type %q, want %q", got[1].Native, native)
		}
	})
}

func namesAndTypes(fields []Field) string {
	var pairs []string
	for _, field := range fields {
		pairs = append(pairs, "{"+field.Name+" "+field.Type+"}")
	}
	return fmt.Sprint(pairs)
}

func TestTimesThatCannotBeReadExactlyAreRefused(t *testing.T) {
	w := on(t, "trino").open("")
	wantRows(t, w, "SELECT TIMESTAMP '2024-11-03 00:30:00 America/New_York', TIMESTAMP '2024-11-03 02:00:00 America/New_York'", "2024-11-03T04:30:00Z|2024-11-03T07:00:00Z")
	wantFault(t, w, "SELECT TIMESTAMP '2024-11-03 06:30:00 UTC' AT TIME ZONE 'America/New_York'", nil, "came twice in America/New_York")
	wantFault(t, on(t, "postgres").open(""), "SELECT DATE 'infinity' AS day", nil, `column "day" of the result holds the DATE "infinity"`)
}

func TestALongResultComesWholeAndInOrder(t *testing.T) {
	onBoth(t, func(t *testing.T, s server) {
		w, next := s.open("&max_queries=1"), int64(0)
		err := w.Query(t.Context(), "SELECT n, repeat_me FROM numbers, (VALUES ('some text that is not short')) AS t(repeat_me) ORDER BY n", func(batch arrow.RecordBatch) error {
			wantRows(t, w, "SELECT 1", "1") // the only slot is free again
			for i, n := range batch.Column(0).(*array.Int64).Int64Values() {
				if text := batch.Column(1).(*array.StringView).Value(i); n != next || text != "some text that is not short" {
					return fmt.Errorf("row %d is %d, %q", next, n, text)
				}
				next++
			}
			return nil
		})
		if err != nil || next != 30000 {
			t.Errorf("%d rows: %v", next, err)
		}
		wantRows(t, w, "SELECT n FROM numbers WHERE n < 0", "")
		wantFault(t, w, "SELECT 1 / (n - 29999) FROM numbers", nil, "ivision by zero")
		w.resultLimit = 1000
		wantFault(t, w, "SELECT n FROM numbers", ErrResultTooLarge, "fewer groups")
		wantRows(t, w, "SELECT 1", "1")
	})
}

func TestTrinoCountsWhatItScans(t *testing.T) {
	w := on(t, "trino").open("")
	if err := w.Exec(t.Context(), "CREATE SCHEMA hive.counted", "CREATE TABLE hive.counted.numbers AS SELECT n FROM numbers"); err != nil {
		t.Fatal(err)
	}
	before := w.Counts()
	wantRows(t, w, "SELECT sum(n) FROM hive.counted.numbers", "449985000")
	if after := w.Counts(); after.Queries != 3 || after.RowsScanned-before.RowsScanned != 30000 || after.BytesScanned <= before.BytesScanned {
		t.Errorf("from %+v to %+v", before, after)
	}
}
