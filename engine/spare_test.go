package engine

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/noctua-metrics/noctua/internal/expr"
)

func TestASpareDatabaseIsLockedToItsOwnEngine(t *testing.T) {
	dir, spare := t.TempDir(), &Spare{}
	defer spare.Close()
	names := []string{"a.csv", "b.csv"}
	for _, name := range names {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("n\n1\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for _, own := range names {
		spare.refill()
		started := spare.db
		e, err := Open(t.Context(), Options{Dir: dir, CacheDir: filepath.Join(dir, "cache"), Zone: time.UTC, Readable: []Files{{Dir: dir, Pattern: own}}, Spare: spare})
		if err != nil || e.db != started {
			t.Fatalf("the spare was not used: %v", err)
		}
		for _, name := range names {
			err := e.Exec(t.Context(), "SELECT * FROM read_csv("+expr.Quote(filepath.Join(dir, name))+")")
			if (err == nil) != (name == own) {
				t.Errorf("an engine over %s read %s: %v", own, name, err)
			}
		}
		e.db.Close()
	}
}
