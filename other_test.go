//go:build !unix

package skills_test

import "io/fs"

func inode(fs.FileInfo) uint64 { return 0 }

func cpuSeconds() float64 { return 0 }
