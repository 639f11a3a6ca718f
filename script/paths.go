package script

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A model names files by the paths that its prompts gave, and in the sandbox those
// files are under /skill, /plugin and /work. So each such path becomes a link to that
// place, behind which every guard holds. Where no link can be made, as under /work
// itself, the path is replaced in the script's arguments.

// An Alias is a path by which the model may know one of a job's folders.
type Alias struct {
	Path     string // absolute, with slashes
	Folder   string // the job's Work, Plugin or Skill
	Original string // the folder of the host's that it stands for, without links
}

// addAliases records the spellings of folder. Those that are empty or relative say nothing.
func (j *Job) addAliases(folder, original string, spellings ...string) {
	for _, spelling := range append(spellings, original) {
		alias := Alias{Path: path.Clean(filepath.ToSlash(spelling)), Folder: folder, Original: original}
		isAbsolute := path.IsAbs(alias.Path) || filepath.IsAbs(spelling)
		if isAbsolute && alias.Path != "/" && !slices.Contains(j.Aliases, alias) {
			j.Aliases = append(j.Aliases, alias)
		}
	}
}

// A redirection says where the files are that some paths name.
type redirection map[string]string

// apply returns args with each path redirected, whether it is a whole argument or follows "name=".
func (r redirection) apply(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if moved, ok := r.path(arg); ok {
			args[i] = moved
			continue
		}
		name, value, hasValue := strings.Cut(arg, "=")
		if hasValue && !strings.ContainsAny(name, " \n/") {
			moved, _ := r.path(value)
			args[i] = name + "=" + moved
		}
	}
	return args
}

// path redirects name by the innermost folder that holds it.
func (r redirection) path(name string) (string, bool) {
	var innermost string
	for from := range r {
		if within(from, filepath.ToSlash(name)) && len(from) > len(innermost) {
			innermost = from
		}
	}
	if innermost == "" {
		return name, false
	}
	return r[innermost] + name[len(innermost):], true
}

// hostRedirection leads mapped paths back to the host's own.
func hostRedirection(job Job) redirection {
	moved := redirection{}
	for _, alias := range job.Aliases {
		moved[alias.Path] = alias.Original
	}
	return moved
}

// A layout is how a sandbox gives a job's aliases their meaning.
type layout struct {
	links redirection
	moved redirection // for arguments; a path that works as it is leads to itself
	// shares are those that the layout was planned for, with grants in the work folder moved behind its link.
	shares []mount
	covers []mount // copies that hide an original which lies among the system's files
}

// reserved are the sandbox's own folders, in which no link can be made.
var reserved = []string{"/work", "/skill", "/plugin", runtimesDir, "/proc", "/dev"}

// place returns where one of the job's folders is in the sandbox. A skill is shown
// within its plugin, so that ".." leads where it does on the host.
func place(job Job, folder string) string {
	switch {
	case folder == job.Work:
		return "/work"
	case job.Plugin != "" && within(job.Plugin, folder):
		return "/plugin" + strings.TrimPrefix(folder, job.Plugin)
	}
	return "/skill"
}

// planLayout gives each alias its meaning, the shorter paths first, since a link also serves all below it.
func planLayout(job Job, shares []mount) layout {
	l := layout{links: redirection{}, moved: redirection{}, shares: shares}
	aliases := slices.Clone(job.Aliases)
	slices.SortStableFunc(aliases, func(a, b Alias) int { return cmp.Compare(len(a.Path), len(b.Path)) })
	for i, alias := range aliases {
		_, isTaken := l.moved[alias.Path]
		showsIt := func(outer Alias) bool { return outer.shows(alias) }
		isShownCopy := alias.Folder != job.Work && slices.ContainsFunc(aliases[:i], showsIt)
		if isTaken || isShownCopy {
			continue
		}
		l.add(job, alias)
	}
	for _, share := range l.shares {
		if share.granted {
			l.moved[share.at] = share.at
		}
	}
	return l
}

// shows reports whether inner's path already leads to its folder by way of a.
func (a Alias) shows(inner Alias) bool {
	return within(a.Path, inner.Path) && a.Original+strings.TrimPrefix(inner.Path, a.Path) == inner.Original
}

// add makes an alias work: by a mount if it lies among the system's files, by a link
// if one can be made, and otherwise by replacing it in the arguments.
func (l *layout) add(job Job, alias Alias) {
	target := place(job, alias.Folder)
	l.moved[alias.Path] = target

	// The system's folders would show the original with nothing guarded.
	isAmongSystem := slices.ContainsFunc(system, func(dir string) bool { return dir != alias.Path && within(dir, alias.Path) })
	isGranted := slices.ContainsFunc(l.shares, func(share mount) bool { return within(share.at, alias.Path) })
	if isAmongSystem && alias.Path == alias.Original && !isGranted {
		l.moved[alias.Path] = alias.Path
		if target == "/work" {
			l.shares = append(l.shares, mount{host: alias.Original, at: alias.Path})
		} else {
			l.covers = append(l.covers, mount{host: alias.Folder, at: alias.Path, access: readOnly})
		}
		return
	}

	// A grant below the work folder's link cannot be mounted at its own path, so it moves to where the link leads.
	shares := slices.Clone(l.shares)
	for i, share := range shares {
		isInWork := target == "/work" && within(alias.Original, share.host)
		isBelowLink := share.at != alias.Path && within(alias.Path, share.at)
		if isInWork && isBelowLink {
			shares[i].at = "/work" + strings.TrimPrefix(share.host, alias.Original)
		}
	}
	if l.canLink(alias.Path, shares) {
		l.shares = shares
		l.links[alias.Path] = target
		l.moved[alias.Path] = alias.Path
	}
}

// canLink reports whether a link at name would be in the sandbox's own memory, and in the way of nothing.
func (l *layout) canLink(name string, shares []mount) bool {
	taken := slices.Concat(reserved, system, []string{"/etc/passwd", "/etc/hosts"})
	for _, share := range shares {
		taken = append(taken, share.at)
	}
	for link := range l.links {
		taken = append(taken, link)
	}
	overlaps := func(dir string) bool { return within(dir, name) || within(name, dir) }
	return name != "/tmp" && !slices.ContainsFunc(taken, overlaps)
}
