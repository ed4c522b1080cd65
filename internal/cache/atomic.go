// Package cache fingerprints inputs and writes files that are never seen half-written.
package cache

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// WriteFile puts what write produces at path in one step. If write fails or ctx ends, whatever was
// at path stays as it was.
func WriteFile(ctx context.Context, path string, perm fs.FileMode, write func(io.Writer) error) error {
	return writeFile(ctx, path, perm, (*os.File).Sync, write)
}

// WriteScrap is WriteBytes for a private file that is not worth waiting for the disk. A power cut may empty it.
func WriteScrap(ctx context.Context, path string, content []byte) error {
	return writeFile(ctx, path, 0o600, func(*os.File) error { return nil }, writing(content))
}

func writeFile(ctx context.Context, path string, perm fs.FileMode, flush func(*os.File) error, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil {
		if !info.Mode().IsRegular() {
			return writeInPlace(path, write)
		}
		perm = info.Mode().Perm()
	}
	draft := filepath.Join(filepath.Dir(path), "."+rand.Text()+".draft")
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return writeError(path, draft, err)
	}
	// Hiding Close keeps writers that close what they are given from closing the file.
	err = write(struct{ io.Writer }{file})
	if err == nil {
		err = flush(file)
	}
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		err = ctx.Err()
	}
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft) // the first error is the one to report
	}
	return writeError(path, draft, err)
}

// ErrFull says that a disk, or a quota on it, has no room left.
var ErrFull = errors.New("the disk is full; free some space, and run again")

// writeError lays a failure of the draft, which nobody has heard of, on the file that it was to become.
func writeError(path, draft string, err error) error {
	failure, ok := errors.AsType[*fs.PathError](err)
	switch {
	case !ok || failure.Path != draft:
		return err
	case errors.Is(failure, syscall.ENOSPC) || errors.Is(failure, syscall.EDQUOT):
		return &fs.PathError{Op: "write", Path: path, Err: ErrFull}
	}
	return &fs.PathError{Op: "write", Path: path, Err: failure.Err}
}

// writeInPlace writes to a device or a pipe, which a rename would replace.
func writeInPlace(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(write(struct{ io.Writer }{file}), file.Close())
}

// WriteBytes is WriteFile for content that is already in memory.
func WriteBytes(ctx context.Context, path string, perm fs.FileMode, content []byte) error {
	return WriteFile(ctx, path, perm, writing(content))
}

func writing(content []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}
}
