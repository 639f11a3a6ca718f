package volume

import "testing"

// Files that are written together have equal times, and inodes and sizes that are close.
func TestStampsOfNeighboursDiffer(t *testing.T) {
	const written = 1_800_000_000_123_000_000
	seen := map[uint64]bool{}
	for inode := range uint64(64) {
		for size := range int64(64) {
			stamp := newStat(size, written, written, inode).Stamp
			if seen[stamp] {
				t.Fatalf("inode %d with size %d has the stamp of another file", inode, size)
			}
			seen[stamp] = true
		}
	}
}
