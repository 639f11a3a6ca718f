package store

import "golang.org/x/sys/unix"

// exchange swaps two folders in one step, if the file system can.
var exchange = func(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }
