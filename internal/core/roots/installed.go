package roots

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/volume"
)

// An install is one item of Claude Code's install record.
type install struct{ Scope, InstallPath, ProjectPath string }

// A knownMarketplace is one item of Claude Code's record of marketplaces.
type knownMarketplace struct {
	Source          struct{ Source, Path string }
	InstallLocation string
}

// A checkout is a marketplace on this machine.
type checkout struct {
	marketplace
	file string // its marketplace.json
	// inPlace is its folder if it was added from one. Its plugins are then read there, and not from their copies.
	inPlace string
}

// Installed plans the search of the plugins that Claude Code has installed and
// that are enabled for project, which may be "". The version cache is never
// listed: superseded versions linger in it.
func Installed(vol *volume.Volume, project string) *Plan {
	p := &Plan{vol: vol}
	base := cmp.Or(namedBy("CLAUDE_CODE_PLUGIN_CACHE_DIR"), under(Claude.UserDir(), "plugins"))
	var record struct{ Plugins map[string][]install }
	file := under(base, "installed_plugins.json")
	if file == "" || !p.readJSON(file, &record) {
		return p
	}
	if project != "" {
		p.project = p.lineage(project)
	}
	projectDirs := slices.Concat(p.project, p.mainCheckout())
	var known map[string]knownMarketplace
	p.readJSON(under(base, "known_marketplaces.json"), &known)
	checkouts := map[string]*checkout{}

	for _, id := range slices.Sorted(maps.Keys(record.Plugins)) {
		cached := p.choose(record.Plugins[id], projectDirs)
		if cached == "" || !p.isEnabled(id, file) {
			continue
		}
		_, market, _ := strings.Cut(id, "@")
		if checkouts[market] == nil {
			checkouts[market] = p.checkout(base, market, known[market])
		}
		start := len(p.Folders)
		p.installed(id, under(base, cached), checkouts[market], file)
		p.switchPlugin(start)
	}
	return p
}

// isEnabled reports whether an installed plugin may be on, and notes it if not.
// One that no file names is off, unless a file that might do so cannot be read.
func (p *Plan) isEnabled(id, record string) bool {
	s := p.settingsOf(Claude)
	r, stated := s.plugins[id]
	enabled := s.unread
	if stated {
		enabled = r.state == On
	}
	if !enabled {
		p.Notes = append(p.Notes, diag.Disabled.In(cmp.Or(r.file, record), id))
	}
	return enabled
}

func (p *Plan) checkout(base, name string, known knownMarketplace) *checkout {
	c := &checkout{}
	dir := cmp.Or(known.InstallLocation, "marketplaces/"+name)
	isLocal := known.Source.Source == "directory"
	if isLocal {
		dir = cmp.Or(known.Source.Path, dir)
	}
	dir = under(base, dir)
	c.marketplace, c.file = p.marketplace(dir)
	if isLocal && c.file != "" {
		c.inPlace, _ = p.folder(dir) // a failure is noted in the plan
	}
	return c
}

// installed adds one plugin, whose copy is in cached.
func (p *Plan) installed(id, cached string, market *checkout, record string) {
	name, _, _ := strings.Cut(id, "@")
	entry := manifest{Name: name}
	if i := slices.IndexFunc(market.Plugins, func(m manifest) bool { return m.Name == name }); i >= 0 {
		entry = market.Plugins[i]
	}
	if rel, local := entry.localPath(market.Metadata.PluginRoot); local && market.inPlace != "" {
		if dir := p.inside(market.inPlace, market.inPlace, rel, market.file); dir != "" {
			p.plugin(dir, market.inPlace, p.manifest(dir), entry)
		}
		return
	}
	dir, err := p.folder(cached)
	if dir != "" {
		p.plugin(dir, dir, p.manifest(dir), entry)
	} else if err == nil {
		p.Notes = append(p.Notes, diag.BadPlugin.In(record, "the folder of plugin "+id+" does not exist"))
	}
}

// choose returns the path of the install that applies to a project: its own before the user's.
func (p *Plan) choose(installs []install, project []string) (path string) {
	best := 0
	for _, in := range installs {
		if rank := p.rankOf(in, project); rank > best {
			best = rank
			path = in.InstallPath
		}
	}
	return path
}

// rankOf returns how closely an install applies to a project. It is 0 for one of another project.
func (p *Plan) rankOf(in install, project []string) int {
	const another, user, shared, local = 0, 1, 2, 3
	if in.Scope != "project" && in.Scope != "local" {
		return user
	}
	dir, _ := volume.Abs(in.ProjectPath)
	dir, _ = p.vol.Resolve(dir, nil) // what is missing matches no project
	switch {
	case in.ProjectPath == "" || !slices.Contains(project, dir):
		return another
	case in.Scope == "local":
		return local
	}
	return shared
}
