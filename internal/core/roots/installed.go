package roots

import (
	"cmp"
	"encoding/json"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/volume"
)

// An install is one item of Claude Code's install record.
type install struct{ Scope, InstallPath, ProjectPath string }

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
	var dirs []string
	if project != "" {
		dirs = p.lineage(project)
	}
	enabled := p.enabled(dirs)
	var known map[string]struct{ InstallLocation string }
	p.readJSON(under(base, "known_marketplaces.json"), &known)
	entries := map[string]map[string]manifest{} // by marketplace, then by plugin

	for _, id := range slices.Sorted(maps.Keys(record.Plugins)) {
		at := p.choose(record.Plugins[id], dirs)
		if at == "" {
			continue
		}
		name, market, _ := strings.Cut(id, "@")
		if entries[market] == nil {
			entries[market] = map[string]manifest{}
			m, _ := p.marketplace(under(base, cmp.Or(known[market].InstallLocation, "marketplaces/"+market)))
			for _, entry := range m.Plugins {
				entries[market][entry.Name] = entry
			}
		}
		entry := entries[market][name]
		entry.Name = name
		dir, err := p.folder(under(base, at))
		var own manifest
		if dir != "" {
			own = p.manifest(dir)
		}
		on, stated := enabled[id]
		if byDefault := cmp.Or(entry.DefaultEnabled, own.DefaultEnabled); !stated {
			on = byDefault == nil || *byDefault
		}
		switch {
		case !on:
			p.Notes = append(p.Notes, diag.Disabled.In(file, id))
		case dir != "":
			p.plugin(dir, dir, own, entry)
		case err == nil:
			p.Notes = append(p.Notes, diag.BadPlugin.In(file, "the folder of plugin "+id+" does not exist"))
		}
	}
	return p
}

// choose returns the path of the install that applies to a project: its own before the user's.
func (p *Plan) choose(installs []install, project []string) string {
	best, path := 0, ""
	for _, in := range installs {
		rank := 1
		if in.Scope == "project" || in.Scope == "local" {
			dir, _ := volume.Abs(in.ProjectPath)
			dir, _ = p.vol.Resolve(dir, nil)
			if in.ProjectPath == "" || !slices.Contains(project, dir) {
				continue
			}
			rank = 2
			if in.Scope == "local" {
				rank = 3
			}
		}
		if rank > best {
			best, path = rank, in.InstallPath
		}
	}
	return path
}

// enabled merges enabledPlugins: managed settings beat the project's, and those the user's.
func (p *Plan) enabled(project []string) map[string]bool {
	managed := map[string]string{"darwin": "/Library/Application Support/ClaudeCode", "windows": "C:/Program Files/ClaudeCode"}
	files := []string{under(cmp.Or(managed[runtime.GOOS], "/etc/claude-code"), "managed-settings.json")}
	for _, dir := range project {
		files = append(files, under(dir, ".claude/settings.local.json"), under(dir, ".claude/settings.json"))
	}
	if user := under(Claude.UserDir(), "settings.json"); user != "" {
		files = append(files, user)
	}
	enabled := map[string]bool{}
	for _, file := range slices.Backward(files) {
		var settings struct{ EnabledPlugins map[string]json.RawMessage }
		p.readJSON(file, &settings)
		for id, value := range settings.EnabledPlugins {
			enabled[id] = strings.Trim(string(value), `"`) == "true"
		}
	}
	return enabled
}
