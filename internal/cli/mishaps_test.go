//go:build linux

package cli

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/noctua-metrics/noctua/internal/fixture"
)

const cachedProject = `-- noctua.yaml --
sources:
  orders: {file: orders.csv, time: day, dimensions: [shop], complete: all}
  large_orders: {sql: SELECT * FROM orders WHERE amount > 250, time: day, materialize: true, complete: all}
metrics:
  revenue: {source: orders, agg: sum, of: amount}
  middle: {source: orders, agg: percentile, of: amount, percentile: 50}
  large: {source: large_orders, agg: sum, of: amount}
rollups:
  by_shop: {source: orders, dimensions: [shop]}
reports:
  daily: {metrics: [revenue]}
-- orders.csv --
day,shop,amount
2026-01-01,a,100
2026-01-02,b,300.1
2026-01-03,a,400
`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectRun(t *testing.T, dir, command string, status int, says string) {
	t.Helper()
	var out strings.Builder
	if got := Run(t.Context(), append(strings.Fields(command), "-C", dir), &out, &out); got != status || !strings.Contains(out.String(), says) {
		t.Errorf("%s: got %d and %q, want %d and %q", command, got, &out, status, says)
	}
}

// expectAnswers reads the conversion, the copy and the rollup.
func expectAnswers(t *testing.T, dir string) {
	t.Helper()
	expectRun(t, dir, "query middle,large --format csv", exitOK, "\n300.1,700.1\n")
	expectRun(t, dir, "query revenue --by shop --order shop --format csv", exitOK, "\na,500\nb,300.1\n")
}

func TestADamagedCacheChangesNoAnswer(t *testing.T) {
	bytesOf := func(value float64) []byte { return binary.LittleEndian.AppendUint64(nil, math.Float64bits(value)) }
	for _, c := range []struct {
		files  string
		damage func([]byte) []byte
	}{
		{"*.parquet", func(b []byte) []byte { return bytes.ReplaceAll(b, bytesOf(300.1), bytesOf(301.1)) }},
		{"built/*.parquet", func(b []byte) []byte { return bytes.ReplaceAll(b, bytesOf(300.1), bytesOf(301.1)) }},
		{"*.schema", func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("shop"), []byte("shoq")) }},
		{"*.fact", func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("01-03"), []byte("01-02")) }},
		{"*.*", func(b []byte) []byte { return b[:len(b)/2] }},
		{"built/*", func([]byte) []byte { return nil }},
	} {
		t.Run(c.files, func(t *testing.T) {
			t.Parallel()
			dir, damaged := fixture.Dir(t, cachedProject), false
			expectRun(t, dir, "build", exitOK, "built")
			expectRun(t, dir, "report daily", exitOK, "revenue")
			paths, _ := filepath.Glob(filepath.Join(dir, ".noctua", "cache", c.files))
			for _, path := range paths {
				info, statErr := os.Stat(path)
				content, err := os.ReadFile(path)
				check(t, errors.Join(statErr, err))
				check(t, errors.Join(os.WriteFile(path, c.damage(content), 0), os.Chtimes(path, time.Time{}, info.ModTime())))
				damaged = damaged || !bytes.Equal(content, c.damage(content))
			}
			if !damaged {
				t.Fatal("nothing was damaged")
			}
			expectAnswers(t, dir)
		})
	}
}

// lockOut takes away the test's right to write in a folder. It must not run in parallel: root becomes another user.
func lockOut(t *testing.T, dir string) {
	setFolders := func(mode fs.FileMode) {
		check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() {
				return err
			}
			return os.Chmod(path, mode)
		}))
	}
	if os.Getuid() != 0 {
		setFolders(0o555)
		t.Cleanup(func() { setFolders(0o755) })
		return
	}
	const nobody = 65534
	check(t, errors.Join(os.Chmod(filepath.Dir(dir), 0o755), os.Chmod(dir, 0o755)))
	if err := syscall.Setresuid(nobody, nobody, 0); err != nil {
		t.Skip("root can write anywhere, and cannot become another user:", err)
	}
	t.Cleanup(func() { check(t, syscall.Setresuid(0, 0, 0)) })
}

func TestAReadOnlyProjectIsStillRead(t *testing.T) {
	for _, earlier := range []string{"metrics", "runs", "build"} { // which leave nothing, only state, and a cache too
		t.Run(earlier, func(t *testing.T) {
			dir := fixture.Dir(t, cachedProject)
			expectRun(t, dir, earlier, exitOK, "")
			check(t, os.Chtimes(filepath.Join(dir, "orders.csv"), time.Time{}, fixture.Now.AddDate(-1, 0, 0)))
			lockOut(t, dir)
			expectAnswers(t, dir)
			expectRun(t, dir, "build", exitFailure, ".noctua, which cannot be written; run it as")
		})
	}
}
