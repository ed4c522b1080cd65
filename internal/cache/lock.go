package cache

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Lock waits until nobody on this machine is making the named thing in a cache folder. Unlock can be called
// even after an error.
func Lock(ctx context.Context, dir, name string) (unlock func(), err error) {
	lock := flock.New(filepath.Join(dir, "building", name+"lock"))
	if err = os.MkdirAll(filepath.Dir(lock.Path()), 0o700); err == nil {
		_, err = lock.TryLockContext(ctx, 20*time.Millisecond)
	}
	return func() { _ = lock.Close() }, err // the process's end releases it too
}
