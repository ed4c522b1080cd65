package cache

import (
	"fmt"
	"io"
	"io/fs"
	"math/big"
	"os"

	"github.com/zeebo/xxh3"
)

// Key returns a short name that differs whenever the printed parts do.
func Key(parts ...any) string {
	return fmt.Sprintf("%x", xxh3.HashString128(fmt.Sprintf("%#v", parts)).Bytes())
}

// Input is a file. Where Earlier is set, what has been appended since then does not count.
type Input struct {
	Path    string
	Earlier fs.FileInfo
}

// Fingerprint returns a key that changes when any of the files does. Size and time alone miss an edit
// within one tick of the clock, and a copy that keeps its time, so it also covers each file's last bytes.
func Fingerprint(inputs []Input, lastBytes int64) (string, error) {
	hash := xxh3.New()
	for _, input := range inputs {
		if err := addFile(hash, input, lastBytes); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%x", hash.Sum128().Bytes()), nil
}

func addFile(hash io.Writer, input Input, lastBytes int64) error {
	file, err := os.Open(input.Path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if input.Earlier != nil {
		info = input.Earlier
	}
	fmt.Fprintf(hash, "%q %d %d\n", input.Path, info.Size(), info.ModTime().UnixNano())
	lastBytes = min(lastBytes, info.Size())
	_, err = io.Copy(hash, io.NewSectionReader(file, info.Size()-lastBytes, lastBytes))
	return err
}

// Checksum returns a key that differs whenever the content does.
func Checksum(content []byte) string { return fmt.Sprintf("%x", xxh3.Hash128(content).Bytes()) }

// FileChecksum is Checksum for a file.
func FileChecksum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // only read
	hash := xxh3.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum128().Bytes()), err
}

// Combine returns a key for a set of keys, whatever their order. The empty key is that of none.
func Combine(a, b string) string {
	var sum, term big.Int
	sum.SetString("0"+a, 16)
	term.SetString("0"+b, 16)
	return sum.Add(&sum, &term).Text(16)
}
