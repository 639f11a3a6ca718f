package roots

import (
	"errors"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
)

// ManagedDir is where an administrator keeps Claude Code's settings. Only tests change it.
var ManagedDir = managedDir()

func managedDir() string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/ClaudeCode"
	case "windows":
		return "C:/Program Files/ClaudeCode"
	}
	return "/etc/claude-code"
}

// managedFiles returns the administrator's files within ManagedDir: the main one, then the drop-ins by name.
func (p *Plan) managedFiles(all *settings) []string {
	const dropIns = "managed-settings.d"
	files := []string{"managed-settings.json"}
	dir := under(ManagedDir, dropIns)
	p.LookedUp = append(p.LookedUp, dir)
	entries, err := p.vol.ReadDir(dir, maxEntries)
	if volume.Missing(err) {
		return files
	}
	if err != nil {
		p.cannotRead(dir, err, all)
		return files
	}
	p.Listed = append(p.Listed, dir)
	for _, e := range entries {
		if name := e.Name(); path.Ext(name) == ".json" && !strings.HasPrefix(name, ".") {
			files = append(files, dropIns+"/"+name)
		}
	}
	slices.Sort(files[1:])
	return files
}

// mainCheckout returns the project's folders as its repository's main checkout
// has them, if the project is in a linked worktree. A worktree's .git is a file
// that names its own git folder, and commondir there names the repository's.
func (p *Plan) mainCheckout() (dirs []string) {
	if len(p.project) == 0 {
		return nil
	}
	top := p.project[len(p.project)-1]
	gitDir, isLinked := strings.CutPrefix(p.line(volume.Join(top, ".git")), "gitdir: ")
	if !isLinked {
		return nil
	}
	gitDir = under(top, gitDir)
	common := p.line(under(gitDir, "commondir"))
	if common == "" { // a submodule
		return nil
	}
	main, _ := p.vol.Resolve(under(gitDir, common), nil) // what is missing matches no install
	if path.Base(main) == ".git" {                       // otherwise the repository is bare
		main = volume.Parent(main)
	}
	for _, dir := range p.project {
		rel, _ := volume.Rel(top, dir)
		dirs = append(dirs, under(main, rel))
	}
	return dirs
}

// line returns the text of one of git's one-line files, or "".
func (p *Plan) line(file string) string {
	const maxLine = 64 << 10
	data, _ := p.vol.ReadFile(file, maxLine) // an outage is in the volume's log
	return strings.TrimSpace(text.Borrow(data))
}

// pluginsAmongSkills adds the plugins that lie directly in one of Claude Code's
// skills folders. Unlike those of a marketplace, they are on unless turned off.
func (p *Plan) pluginsAmongSkills(skills walk.Folder) {
	if !skills.Allows(skills.Dir, nil) {
		return
	}
	for _, via := range p.withClaudeManifest(skills.Dir) {
		dir, _ := p.vol.Resolve(via, nil) // the walk tells of a link that is broken or leads outside
		if !skills.Allows(dir, nil) || IsOwn(p.Own, dir) {
			continue
		}
		own := manifest{file: volume.Join(dir, ".claude-plugin/plugin.json")}
		if !p.readJSON(own.file, &own) {
			continue
		}
		p.Plugins = append(p.Plugins, via)
		if own.Name == "" {
			own.Name = path.Base(via)
		}
		id := own.Name + "@skills-dir"
		if r := p.settingsOf(Claude).plugins[id]; r.state == Off {
			p.Notes = append(p.Notes, diag.Disabled.In(r.file, id))
			continue
		}
		start := len(p.Folders)
		p.plugin(dir, dir, own, manifest{})
		p.keepTopSkill(dir, start)
		p.switchPlugin(start)
	}
}

// withClaudeManifest returns the visible entries of dir that have a .claude-plugin folder, by name.
func (p *Plan) withClaudeManifest(dir string) (found []string) {
	entries, _ := p.vol.ReadDir(dir, maxEntries) // the walk tells of a failure
	vol, done := p.vol.Apart().Near(dir)         // and of one skill's, which must cost the others nothing
	defer done()
	for _, e := range entries {
		if e.Type().IsRegular() || strings.HasPrefix(e.Name(), ".") {
			continue
		}
		child := volume.Join(dir, e.Name())
		if _, err := vol.Stat(volume.Join(child, ClaudeManifestFolder)); errors.Is(err, volume.ErrIrregular) || errors.Is(err, volume.ErrLink) {
			found = append(found, child)
		}
	}
	slices.Sort(found)
	return found
}

// keepTopSkill adds the SKILL.md at the top of a plugin whose folders begin at
// start. In a skills folder it is a skill whatever else the plugin has.
func (p *Plan) keepTopSkill(dir string, start int) {
	added := p.Folders[start:]
	if len(added) == 0 || slices.ContainsFunc(added, func(f walk.Folder) bool { return f.Dir == dir }) {
		return
	}
	file := volume.Join(dir, walk.FileName)
	p.LookedUp = append(p.LookedUp, file)
	if _, err := p.vol.Lstat(file); err == nil {
		p.Folders = append(p.Folders, walk.Folder{Dir: dir, Fence: dir, Plugin: added[0].Plugin, PluginDir: dir, Leaf: true})
	}
}

// switchPlugin is for the folders of an enabled plugin, from start on. No rule
// reaches its skills, but a file that cannot be read may have turned it off.
func (p *Plan) switchPlugin(start int) {
	if p.settingsOf(Claude).unread {
		p.attach(&Switches{unread: true}, start)
	}
}
