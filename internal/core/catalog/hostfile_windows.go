package catalog

import (
	"strings"
	"sync/atomic"
)

// A hostFile is an entry's File with backslashes. A filter is shown every skill at
// every call, so it is kept, but only once it has been asked for.
type hostFile struct{ atomic.Pointer[string] }

// Spell returns p as its user knows it if it is File or a folder above that, and otherwise as it is.
func (e *Entry) Spell(p string) string {
	if !strings.HasPrefix(e.File, p) {
		return p
	}
	file := e.hostFile.Load()
	if file == nil {
		onHost := e.Folder.HostPath(e.File)
		file = &onHost
		e.hostFile.Store(file)
	}
	if *file == "" {
		return p
	}
	return (*file)[:len(p)]
}
