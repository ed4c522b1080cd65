//go:build !unix

package cache

import "os"

// StampOf returns a file's stamp, which is zero where there is no file.
func StampOf(path string) Stamp {
	info, err := os.Stat(path)
	if err != nil {
		return Stamp{}
	}
	return Stamp{Size: info.Size(), modified: info.ModTime().UnixNano()}
}

// IsWritable is true where only writing tells.
func IsWritable(string) bool { return true }
