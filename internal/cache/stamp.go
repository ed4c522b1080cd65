package cache

import (
	"fmt"
	"time"
)

// Stamp is what any write to a file changes, even one that puts its size and time back, since no program can
// set when an inode last changed.
type Stamp struct {
	Size              int64
	inode             uint64
	modified, changed int64
}

// clockTick is more than the coarsest step of any file system's times.
const clockTick = 3 * time.Second

// Identity returns the stamp as a key for the file's content. It is "" while the last write is so recent that
// another could share its time.
func (s Stamp) Identity(path string) string {
	if s.changed == 0 || time.Since(time.Unix(0, s.changed)) < clockTick {
		return ""
	}
	return Checksum(fmt.Append(nil, path, s.inode, s.Size, s.modified, s.changed))
}
