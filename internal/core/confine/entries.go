package confine

import "io/fs"

// Entries lists one of the file system's folders, and tells leftOut of each entry that it lacks.
func (s *Skill) Entries(name string, leftOut func(name string, why error)) ([]fs.DirEntry, error) {
	call := s.apart()
	t, err := call.locateOwn(name)
	if err != nil {
		return nil, call.openError(name, err)
	}
	return call.readDir(name, t, leftOut)
}
