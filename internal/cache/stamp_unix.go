//go:build unix

package cache

import "golang.org/x/sys/unix"

// StampOf returns a file's stamp, which is zero where there is no file.
func StampOf(path string) Stamp {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return Stamp{}
	}
	return Stamp{Size: stat.Size, inode: stat.Ino, modified: stat.Mtim.Nano(), changed: stat.Ctim.Nano()}
}

// IsWritable reports whether this process may make files in a folder.
func IsWritable(dir string) bool { return unix.Access(dir, unix.W_OK|unix.X_OK) == nil }
