//go:build !linux

package script

import (
	"errors"
	"io/fs"
	"os"
)

// The sandbox runs only on Linux.

func openPlace(string) (*os.File, error) { return nil, errors.ErrUnsupported }

type fileID struct{}

func hardLinkID(fs.FileInfo) (fileID, bool) { return fileID{}, false }
