package roots

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
)

const maxSettings = 16 << 20 // bytes

// A dialect is where a harness keeps its switches, and how it writes them. Later files override earlier ones.
type dialect struct {
	user    []string // files in its folder for the user
	project []string // files in each folder of a project
	format  string   // for a diagnostic
	parse   func(data []byte) (settings, error)
	product string // see [Switches.Product]
}

// settings are what a harness's files say about skills.
type settings struct {
	Switches
	plugins map[string]rule // by plugin@marketplace
}

// settingsOf returns a harness's settings for the plan's project. It reads them
// when first asked, so a harness that has no skills here costs nothing.
func (p *Plan) settingsOf(h *Harness) *settings {
	if known := p.settings[h]; known != nil {
		return known
	}
	all := &settings{Switches: Switches{Product: h.dialect.product}, plugins: map[string]rule{}}
	for _, file := range p.settingsFiles(h, all) {
		one, err := p.readSettings(file, h.dialect)
		if err != nil {
			p.cannotRead(file, err, all)
			continue
		}
		for _, r := range one.rules {
			r.file = file
			if r.by == byPath {
				r.pattern = p.pathIn(file, r.pattern)
			}
			all.rules = append(all.rules, r)
		}
		for id, r := range one.plugins {
			r.file = file
			all.plugins[id] = r
		}
	}
	if p.settings == nil {
		p.settings = map[*Harness]*settings{}
	}
	p.settings[h] = all
	return all
}

func (p *Plan) cannotRead(path string, err error, all *settings) {
	all.unread = true
	p.Notes = append(p.Notes, diag.BadSettings.In(path, err.Error()))
}

// settingsFiles returns the files that may hold a harness's switches, the weakest first.
func (p *Plan) settingsFiles(h *Harness, all *settings) (files []string) {
	add := func(dir string, names []string) {
		for _, name := range names {
			if file := under(dir, name); file != "" {
				files = append(files, file)
			}
		}
	}
	add(h.UserDir(), h.dialect.user)
	if h == Claude { // this file is never committed, so a worktree has its main checkout's
		for _, dir := range slices.Backward(p.mainCheckout()) {
			add(dir, []string{claudeLocalSettings})
		}
	}
	for _, dir := range slices.Backward(p.project) {
		add(dir, h.dialect.project)
	}
	if h == Claude {
		add(ManagedDir, p.managedFiles(all))
	}
	return files
}

// readSettings reads one file, which may be missing or empty. Its error has none of the file's content.
func (p *Plan) readSettings(file string, d dialect) (settings, error) {
	p.LookedUp = append(p.LookedUp, file)
	if _, err := p.vol.Lstat(file); volume.Missing(err) {
		return settings{}, nil
	}
	data, err := p.vol.ReadFile(file, maxSettings)
	if err != nil {
		return settings{}, err
	}
	source := text.Borrow(data)
	if strings.TrimSpace(source) == "" {
		return settings{}, nil
	}
	parsed, err := d.parse([]byte(source))
	if err != nil { // a parser's message may quote a secret
		return settings{}, errors.New("it is not valid " + d.format + ", or a setting has the wrong type")
	}
	return parsed, nil
}

// pathIn returns, without links, a path that a settings file names.
func (p *Plan) pathIn(file, named string) string {
	dir := volume.Parent(file)
	if rel, ok := strings.CutPrefix(filepath.ToSlash(named), "~/"); ok && homeDir() != "" {
		dir = homeDir()
		named = rel
	}
	resolved, _ := p.vol.Resolve(under(dir, named), nil) // what is missing matches no skill
	return resolved
}
