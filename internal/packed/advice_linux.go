package packed

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// PreferHugePages spares fresh memory a page fault for every 4 KB, which would cost more than filling it.
func PreferHugePages[T any](fresh []T) {
	var one T
	if size := len(fresh) * int(unsafe.Sizeof(one)); size >= 2<<20 {
		_ = unix.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&fresh[0])), size), unix.MADV_HUGEPAGE) // it is only advice
	}
}

// preferNoCache keeps a file out of the system's cache, where it would take the very memory that it is there to spare.
// Its reads and writes must then be of whole pages.
func preferNoCache(file *os.File) {
	_, _ = unix.FcntlInt(file.Fd(), unix.F_SETFL, unix.O_DIRECT) // not every file system can
}
