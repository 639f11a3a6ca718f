//go:build !windows

package atomicfile

func mayBeInUse(error) bool { return false }
