//go:build !linux

package script

import "io/fs"

// The sandbox runs only on Linux.
type fileID struct{}

func hardLinkID(fs.FileInfo) (fileID, bool) { return fileID{}, false }
