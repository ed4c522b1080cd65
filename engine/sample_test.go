package engine

import (
	"fmt"
	"testing"
)

func TestTheQuickGroupIsThePortableOne(t *testing.T) {
	e, err := Open(t.Context(), Options{CacheDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	const integers = "[i, -i, 9223372036854775807 - i, -9223372036854775807 + i, i * 1000000007, NULL][1 + i % 6]"
	for _, id := range []ID{
		{integers, true}, {"CAST(" + integers + " AS VARCHAR)", false},
		{"['é' || i, '-', '-0', '00' || i, ' ' || i, repeat('9', i % 25), '-' || repeat('9', i % 25), repeat('long', i % 99), NULL][1 + i % 9]", false},
	} {
		column := ID{"id", id.Integer}
		sql := fmt.Sprintf("SELECT count(*) FROM (SELECT %s AS id FROM range(5000) AS r(i)) WHERE %s IS NOT DISTINCT FROM %s", id.SQL, e.GroupAlike(column, 320000, 7), e.portableGroupAlike(column, 320000, 7))
		err := e.Rows(t.Context(), sql, func(row Row) error {
			if row.Int(0) != 5000 {
				t.Errorf("%s: %d of 5000 agree", id.SQL, row.Int(0))
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
