package cache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestAFailedWriteLeavesTheOldFileAndNothingElse(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "out")
	if err := WriteBytes(t.Context(), path, 0o600, []byte("old")); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for name, midway := range map[string]func() error{
		"an error":     func() error { return errors.New("disk full") },
		"an interrupt": func() error { cancel(); return nil },
	} {
		err := WriteFile(ctx, path, 0o600, func(w io.Writer) error {
			_, err := io.WriteString(w, "ne")
			return errors.Join(err, midway())
		})
		content, _ := os.ReadFile(path)
		if entries, _ := os.ReadDir(dir); err == nil || string(content) != "old" || len(entries) != 1 {
			t.Errorf("after %s: %v, %q, %v", name, err, content, entries)
		}
	}
}

func TestFingerprintSeesAnEditThatKeepsSizeAndTime(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rows.csv")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	fingerprint := func(content string) string {
		err := errors.Join(os.WriteFile(path, []byte(content), 0o600), os.Chtimes(path, info.ModTime(), info.ModTime()))
		key, keyErr := Fingerprint([]Input{{Path: path}}, 10)
		if err = errors.Join(err, keyErr); err != nil {
			t.Fatal(err)
		}
		return key
	}
	if one, two, again := fingerprint("1"), fingerprint("2"), fingerprint("1"); one == two || one != again {
		t.Errorf("got %s, %s, %s", one, two, again)
	}
}

func TestAFullDiskIsLaidOnTheFileThatWasAskedFor(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "result.csv")
	err := WriteFile(t.Context(), path, 0o666, func(io.Writer) error {
		drafts, _ := filepath.Glob(filepath.Join(dir, ".*"))
		return fmt.Errorf("a library's own words: %w", &fs.PathError{Op: "write", Path: drafts[0], Err: syscall.ENOSPC})
	})
	if left, _ := os.ReadDir(dir); !errors.Is(err, ErrFull) || err.Error() != "write "+path+": "+ErrFull.Error() || len(left) > 0 {
		t.Errorf("got %v, leaving %v", err, left)
	}
}
