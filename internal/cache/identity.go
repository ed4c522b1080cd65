//go:build unix

package cache

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

// clockTick is more than the coarsest step of any file system's times.
const clockTick = 3 * time.Second

// Identity returns a key that any write to a file changes, even one that puts its size and time back, since
// no program can set when an inode last changed. It is "" while that is so recent that another write could share it.
func Identity(path string) string {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil || time.Since(time.Unix(stat.Ctim.Unix())) < clockTick {
		return ""
	}
	return Checksum(fmt.Append(nil, path, stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano()))
}
