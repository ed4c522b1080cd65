package pgsql

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
)

// What the port writes of a value that it has read, a client's driver reads as that value.
func FuzzText(f *testing.F) {
	types := []Type{Bool, Int8, Float, Timestamp, pgtype.TimestamptzOID, Interval}
	for kind, texts := range [][]string{
		{" Yes", "f"}, {"-9223372036854775808"}, {"1e15", ".00001", "-0"}, {"2026-3-1", "2026-03-01T14:30:00.25"},
		{"2026-03-01 14:30+05:30", "2026-03-01 1:02:03 UTC"}, {"1 year 2 months", "-7 days 01:02:03.5", "90 minutes"},
	} {
		for _, text := range texts {
			f.Add(uint8(kind), text)
		}
	}
	driver := pgtype.NewMap()
	f.Fuzz(func(t *testing.T, pick uint8, text string) {
		kind := types[int(pick)%len(types)]
		value, err := ParseText(kind, text, time.UTC)
		if err != nil {
			return
		}
		written := AppendText(nil, kind, value)
		codec, _ := driver.TypeForOID(uint32(kind))
		got, err := codec.Codec.DecodeValue(driver, uint32(kind), pgtype.TextFormatCode, written)
		if moment, ok := got.(time.Time); ok {
			got, value = moment.UnixMicro(), value.(time.Time).UnixMicro()
		}
		if err != nil || got != value {
			t.Errorf("%q is %v, written as %q, which a driver reads as %v, %v", text, value, written, got, err)
		}
	})
}
