package script

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/withhold"
)

// A share is a folder or file of the host's that a script is given: the work folder, or
// a grant. A guard is a stricter mount within a share, such as the cover on a credential.

// maxMounts keeps bubblewrap, which reads the whole mount table for each mount, quick to start.
const maxMounts = 1000

// An access is what a script may do with a path. A later one is stricter.
type access int

const (
	writable access = iota
	readOnly
	cleaned // a Git configuration, shown without its secrets
	hiddenFile
	hiddenFolder
)

// A mount shows a path of the host's in the sandbox, or covers it.
type mount struct {
	host    string // absolute, and without links
	at      string
	access  access
	granted bool // the user named it in ReadOnly or Writable
}

// placeOf returns where the sandbox shows a path of the host's that is within m.
func (m mount) placeOf(host string) string { return path.Join(m.at, strings.TrimPrefix(host, m.host)) }

// writableThrough reports whether a path of the host's is within a writable share.
func writableThrough(shares []mount, host string) bool {
	return slices.ContainsFunc(shares, func(share mount) bool { return share.access == writable && within(share.host, host) })
}

// shares returns the work folder, if it is the host's, and then the grants.
func (s Sandbox) shares(job Job) ([]mount, error) {
	var shares []mount
	work, err := filepath.EvalSymlinks(job.Work)
	if err != nil {
		return nil, err
	}
	if !s.worksInMemory(job) {
		shares = append(shares, mount{host: work, at: "/work"})
	}
	for i, name := range slices.Concat(s.Writable, s.ReadOnly) {
		grant := mount{granted: true}
		if i >= len(s.Writable) {
			grant.access = readOnly
		}
		if grant.at, err = filepath.Abs(name); err != nil {
			return nil, err
		}
		if grant.host, err = filepath.EvalSymlinks(grant.at); err != nil {
			return nil, err
		}
		// Its own path is taken, and a mount point there would be left among the user's files.
		if within("/work", grant.at) {
			if !within(work, grant.host) {
				return nil, fmt.Errorf("%s cannot be granted: /work is where the script sees its work folder", grant.at)
			}
			grant.at = path.Join("/work", strings.TrimPrefix(grant.host, work))
		}
		shares = append(shares, grant)
	}
	return shares, nil
}

// A mountTable holds mounts by their place in the sandbox.
type mountTable map[string]mount

// planMounts returns the shares with what guards them, each after those around it.
// One path can show in several shares, and is guarded or granted in each.
func planMounts(shares []mount, found *survey) ([]mount, error) {
	rules := map[string]mount{}
	for host, access := range found.guards {
		rules[host] = mount{host: host, access: access}
	}
	table := mountTable{}
	for _, share := range shares {
		if share.granted {
			rules[share.host] = share
		} else if found.isReadOnly(share.host) { // a work folder within a skill, say
			share.access = readOnly
		}
		table[share.at] = share
	}
	for _, host := range slices.Sorted(maps.Keys(rules)) {
		for _, share := range shares {
			if host == share.host || !within(share.host, host) {
				continue
			}
			m := rules[host]
			m.at = share.placeOf(host)
			table.add(m)
		}
	}
	// A link cannot be mounted on. Its folder is held still, so that it can be put back.
	for link := range found.links {
		for _, share := range shares {
			if within(share.host, link) {
				table.pin(share.placeOf(link))
			}
		}
	}
	if len(table) > maxMounts {
		return nil, fmt.Errorf("%w: the sandbox can guard %d credential files, repositories and folders around them, and here are %d. Give it a narrower folder",
			skills.ErrTooLarge, maxMounts, len(table))
	}
	return slices.SortedFunc(maps.Values(table), func(a, b mount) int { return strings.Compare(a.at, b.at) }), nil
}

// add adds m, unless the mount around it already does as much.
func (t mountTable) add(m mount) {
	outer := t.around(m.at)
	isCovered := outer.access == hiddenFolder || outer.access == m.access
	if isCovered && !m.granted {
		return
	}
	t[m.at] = m
	// What is hidden for its own name stays hidden wherever its folder goes.
	isHiddenByName := m.access >= hiddenFile && withhold.Credential(path.Base(m.at))
	if !isHiddenByName {
		t.pin(m.at)
	}
}

// pin mounts each writable folder above at on itself. A mount point cannot be
// renamed, so a script cannot move a guarded path away and put its own there.
func (t mountTable) pin(at string) {
	outer := t.around(at)
	if outer.access != writable {
		return
	}
	for dir := path.Dir(at); len(dir) > len(outer.at); dir = path.Dir(dir) {
		t[dir] = mount{host: path.Join(outer.host, strings.TrimPrefix(dir, outer.at)), at: dir}
	}
}

// around returns the nearest mount above at.
func (t mountTable) around(at string) mount {
	for at != "/" {
		at = path.Dir(at)
		if m, ok := t[at]; ok {
			return m
		}
	}
	return mount{access: readOnly}
}

// within reports whether name is dir or lies below it. Both are clean and absolute.
func within(dir, name string) bool {
	rest, ok := strings.CutPrefix(name, strings.TrimSuffix(dir, "/"))
	return ok && (rest == "" || rest[0] == '/')
}

// withinAny reports whether name or a folder above it is in dirs.
func withinAny(dirs map[string]bool, name string) bool {
	for !dirs[name] {
		if name == path.Dir(name) {
			return false
		}
		name = path.Dir(name)
	}
	return true
}
