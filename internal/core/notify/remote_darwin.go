package notify

import "golang.org/x/sys/unix"

// Remote reports whether dir is on a file system that can change without this kernel's knowing.
func Remote(dir string) bool {
	var st unix.Statfs_t
	return unix.Statfs(dir, &st) == nil && st.Flags&unix.MNT_LOCAL == 0
}
