//go:build !windows

package catalog

// Only Windows keeps a second spelling of an entry's File.
type hostFile struct{} //nolint:unused // it takes no room

// Spell returns p, since this system's paths already have slashes.
func (*Entry) Spell(p string) string { return p }
