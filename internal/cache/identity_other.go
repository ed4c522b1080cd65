//go:build !unix

package cache

// Identity is "" where a file has no time of its own last change.
func Identity(string) string { return "" }
