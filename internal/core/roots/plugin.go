package roots

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/jsonfile"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
)

const (
	maxManifest = 16 << 20  // bytes
	maxEntries  = 1_000_000 // in one folder
)

// A manifest is a plugin.json, or a plugin's entry in a marketplace.
type manifest struct {
	Schema   string `json:"$schema"`
	Name     string
	Skills   json.RawMessage
	Commands json.RawMessage
	Strict   *bool           // entries only
	Source   json.RawMessage // entries only

	file string
}

// pathList returns the paths that a manifest's field lists, as one string or several.
func pathList(data json.RawMessage) (paths []string, err error) {
	if len(data) == 0 {
		return nil, nil
	}
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	err = json.Unmarshal(data, &paths)
	return paths, err
}

// ClaudeManifestFolder makes a plugin of a folder that lies among Claude Code's skills.
const ClaudeManifestFolder = ".claude-plugin"

// ManifestFolders are where vendors keep a plugin's manifest, by precedence.
var ManifestFolders = []string{ClaudeManifestFolder, ".codex-plugin", ".cursor-plugin"}

type marketplace struct {
	Metadata struct{ PluginRoot string }
	Plugins  []manifest
}

// Plugin plans the search of one plugin, or of those in a marketplace checkout.
func Plugin(vol *volume.Volume, dir string) *Plan {
	p := &Plan{vol: vol}
	top, err := p.folder(dir)
	if top == "" {
		p.Err = err
		p.Absent = []string{dir}
		return p
	}
	if _, p.Err = p.vol.ReadDir(top, maxEntries); p.Err != nil {
		p.Notes = append(p.Notes, diag.Unreadable.In(top, p.Err.Error()))
		return p
	}
	market, file := p.marketplace(top)
	dirs := p.listedPlugins(top, market, file)
	own := p.manifest(top)
	isPlugin := own.file != "" || len(market.Plugins) == 0
	if isPlugin && !slices.Contains(dirs, top) {
		p.plugin(top, top, own, manifest{})
	}
	if file != "" {
		p.shareSkills(volume.Join(top, "skills"), file)
	}
	return p
}

// listedPlugins adds the plugins that a marketplace's file lists within top, and returns their folders.
// Each takes a dozen looks at the disk, so each has a plan of its own and they overlap.
func (p *Plan) listedPlugins(top string, market marketplace, file string) (dirs []string) {
	parts := make([]Plan, len(market.Plugins))
	dirs = make([]string, len(market.Plugins))
	var remote atomic.Int64
	parallel.For(len(parts), p.vol.Workers(), func(i int) {
		entry := market.Plugins[i]
		rel, local := entry.localPath(market.Metadata.PluginRoot)
		if !local {
			remote.Add(1)
			return
		}
		part := &parts[i]
		part.vol = p.vol
		if dirs[i] = part.inside(top, top, rel, file); dirs[i] != "" {
			part.plugin(dirs[i], top, part.manifest(dirs[i]), entry)
		}
	})
	for _, part := range parts {
		p.Folders = append(p.Folders, part.Folders...)
		p.Add(part.Record)
	}
	if n := remote.Load(); n > 0 {
		p.Notes = append(p.Notes, diag.Remote.In(file, strconv.FormatInt(n, 10)))
	}
	return dirs
}

// shareSkills puts last the plugins that take all of a marketplace's own skills
// folder, so that they get only what no other plugin has listed.
func (p *Plan) shareSkills(dir, marketFile string) {
	var listed, whole []walk.Folder
	for _, f := range p.Folders {
		if f.Dir == dir && !f.Commands {
			whole = append(whole, f)
		} else {
			listed = append(listed, f)
		}
	}
	p.Folders = slices.Concat(listed, whole)
	for _, f := range whole {
		if first := whole[0].Plugin; f.Plugin != first {
			p.Notes = append(p.Notes, diag.BadPlugin.In(marketFile, fmt.Sprintf("plugin %s has no skills of its own: they are loaded under %s", f.Plugin, first)))
		}
	}
}

func (p *Plan) marketplace(dir string) (m marketplace, file string) {
	for _, name := range []string{".claude-plugin/marketplace.json", ".agents/plugins/marketplace.json"} {
		if file = volume.Join(dir, name); p.readJSON(file, &m) {
			for i := range m.Plugins {
				m.Plugins[i].file = file
			}
			return m, file
		}
	}
	return marketplace{}, ""
}

// localPath returns where in the checkout an entry's plugin is, if it is there.
func (m manifest) localPath(pluginRoot string) (string, bool) {
	var rel string
	if json.Unmarshal(m.Source, &rel) == nil {
		if !strings.HasPrefix(rel, ".") {
			rel = path.Join(pluginRoot, rel)
		}
		return rel, true
	}
	var codex struct{ Source, Path string }
	err := json.Unmarshal(m.Source, &codex)
	return codex.Path, err == nil && codex.Source == "local"
}

func (m manifest) isAgentPlugin() bool {
	return strings.HasPrefix(m.Schema, "https://agent-plugins.org/schemas/")
}

// manifest returns the first of the vendors' manifests in dir, or a zero one.
func (p *Plan) manifest(dir string) manifest {
	read := func(name string) (m manifest) {
		if file := volume.Join(dir, name); p.readJSON(file, &m) {
			m.file = file
		}
		return m
	}
	root := read("plugin.json")
	if root.isAgentPlugin() {
		return root
	}
	for _, vendor := range ManifestFolders {
		if m := read(vendor + "/plugin.json"); m.file != "" {
			return m
		}
	}
	return root
}

// plugin adds the skills and commands of the plugin in dir, whose links stay within fence.
func (p *Plan) plugin(dir, fence string, own, entry manifest) {
	if entry.Strict != nil && !*entry.Strict {
		own = manifest{Name: own.Name}
	}
	const longestName = 64
	dirName := strings.Trim(path.Base(dir), "/")
	name := cmp.Or(text.Line(own.Name), text.Line(entry.Name), text.Line(dirName), "plugin")
	src := walk.Folder{
		Fence:     fence,
		Plugin:    text.Clip(name, longestName),
		PluginDir: dir,
		Shallow:   own.isAgentPlugin(),
	}
	p.pluginSkills(src, own, entry)
	p.pluginCommands(src, entry, own)
}

func (p *Plan) pluginSkills(src walk.Folder, own, entry manifest) {
	dir := src.PluginDir
	standard := volume.Join(dir, "skills")
	start := len(p.Folders)
	declare := func(m manifest) {
		paths, err := pathList(m.Skills)
		if err != nil {
			p.Notes = append(p.Notes, diag.BadPlugin.In(m.file, "skills must be a path or a list of paths"))
			return
		}
		for _, rel := range paths {
			if folder := p.inside(dir, src.Fence, rel, m.file); folder != "" {
				src := src
				src.Dir = folder
				src.Leaf = folder != standard
				p.Folders = append(p.Folders, src)
			}
		}
	}
	declare(entry)
	// Plugins that share their marketplace's root each list their own part of its skills.
	rel, local := entry.localPath("")
	sharesRoot := local && path.Clean(rel) == "."
	if sharesRoot && len(p.Folders) > start {
		return
	}
	if !own.isAgentPlugin() {
		declare(own)
	}
	if folder, _ := p.folderIn(dir, standard); folder != "" {
		src.Dir = folder
		p.Folders = append(p.Folders, src)
	} else if len(p.Folders) == start {
		p.bareSkills(src)
	}
}

// bareSkills is for a plugin with no skills folder. It may be one skill, or be such a folder itself.
func (p *Plan) bareSkills(src walk.Folder) {
	src.Dir = src.PluginDir
	p.LookedUp = append(p.LookedUp, volume.Join(src.Dir, walk.FileName))
	entries, _ := p.vol.ReadDir(src.Dir, maxEntries)
	src.Leaf = slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return walk.IsSkillFile(e.Name()) })
	if src.Leaf || path.Base(src.Dir) == "skills" {
		p.Folders = append(p.Folders, src)
		return
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	for _, e := range entries {
		if !e.IsDir() {
			continue
		}
		if _, err := p.vol.Lstat(volume.Join(src.Dir, e.Name()+"/"+walk.FileName)); err == nil {
			p.Notes = append(p.Notes, diag.DirAsPlugin.In(src.Dir, e.Name()))
			return
		}
	}
}

// inside resolves a folder that file names relative to dir, or says why it cannot be used.
func (p *Plan) inside(dir, fence, rel, file string) string {
	slashed := strings.ReplaceAll(rel, `\`, "/")
	named := under(dir, slashed)
	leavesTop := dir == "/" && strings.HasPrefix(path.Clean(slashed)+"/", "../") // cleaning would hide that
	if walk.IsSkillFile(path.Base(named)) {
		named = volume.Parent(named)
	}
	problem := "leads outside the plugin"
	if volume.Within(dir, named) && !leavesTop {
		folder, err := p.folderIn(dir, named)
		if err != nil || volume.Within(fence, folder) {
			return folder
		}
		if folder == "" {
			problem = "does not exist"
		}
	}
	p.badPath(file, rel, problem)
	return ""
}

func (p *Plan) badPath(file, rel, problem string) {
	p.Notes = append(p.Notes, diag.BadPlugin.In(file, fmt.Sprintf("the path %q %s", rel, problem)))
}

// readJSON decodes file into v, and reports whether there is something to use.
// A field of the wrong type is noted, and costs the others nothing.
func (p *Plan) readJSON(file string, v any) bool {
	p.LookedUp = append(p.LookedUp, file)
	if _, err := p.vol.Lstat(file); volume.Missing(err) {
		return false
	}
	data, err := p.vol.ReadFile(file, maxManifest)
	if err == nil {
		err = jsonfile.Decode(data, v)
	}
	if err == nil {
		return true
	}
	bad := &jsonfile.Error{Cause: err.Error()}
	errors.As(err, &bad)
	note := diag.BadManifest.In(file, bad.Cause)
	note.Line = bad.Line
	onlyOneField := bad.Field != ""
	if onlyOneField {
		note.Kind = diag.BadPlugin
	}
	p.Notes = append(p.Notes, note)
	return onlyOneField
}

// HasManifest reports whether dir says that it is a plugin or a marketplace.
func HasManifest(dir string) bool { return hasManifest(volume.Disk, dir) }

func hasManifest(vol *volume.Volume, dir string) bool {
	p := &Plan{vol: vol}
	_, file := p.marketplace(dir)
	return file != "" || p.manifest(dir).file != "" || len(p.Notes) > 0
}
