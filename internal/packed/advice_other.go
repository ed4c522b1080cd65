//go:build !linux

package packed

import "os"

// PreferHugePages does nothing on this system.
func PreferHugePages[T any]([]T) {}

func preferNoCache(*os.File) {}
