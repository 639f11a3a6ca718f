package skills

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/volume"
)

// Info is all that a registry keeps of a skill.
type Info struct {
	// Name is what the header says, else the folder's name, with "plugin:" in
	// front for a plugin's skill.
	Name string `json:"name"`
	// Description is what the header says, else the start of the body.
	Description string `json:"description"`
	// ID is the name that stands for exactly this skill: Name, or "root:name" for
	// one that lost a clash.
	ID string `json:"id"`
	// Dir is the skill's folder, absolute and without links; "" if it is not on disk.
	Dir string `json:"dir,omitempty"`
	// Location is its SKILL.md: absolute, or a path within its FS root.
	Location string `json:"location"`
	Scope    Scope  `json:"scope"`
	Root     string `json:"root"`             // the root's label
	Plugin   string `json:"plugin,omitempty"` // the plugin's name, if any

	WhenToUse    string   `json:"whenToUse,omitempty"`    // follows the description in the index
	ArgumentHint string   `json:"argumentHint,omitempty"` // for autocomplete
	Paths        []string `json:"paths,omitempty"`        // globs of the files that the skill is for

	// ManualOnly keeps the skill from the model: disable-model-invocation, or
	// Codex's allow_implicit_invocation: false.
	ManualOnly bool `json:"manualOnly,omitempty"`
	// ModelOnly means that the skill is no command for the user: user-invocable: false.
	ModelOnly bool `json:"modelOnly,omitempty"`
}

func infoOf(e *catalog.Entry, id string) Info {
	src, rare := e.Source, e.Rare()
	info := Info{
		Name: e.Name, Description: e.Description, ID: id, Location: src.Volume.Native(e.File),
		Scope: Scope(src.Scope), Root: src.Label, Plugin: src.Plugin,
		WhenToUse: rare.WhenToUse, ArgumentHint: rare.ArgumentHint, Paths: slices.Clone(rare.Paths),
		ManualOnly: e.ManualOnly, ModelOnly: e.ModelOnly,
	}
	if src.Volume == volume.Disk {
		info.Dir = src.Volume.Native(e.Dir())
	}
	return info
}

// A Skill is a SKILL.md as it was just read. It belongs to the caller.
type Skill struct {
	Info
	// Body is what follows the header, unaltered.
	Body string `json:"body"`
	// Digest is "sha256:" and the hexadecimal hash of the file's bytes.
	Digest string `json:"digest"`

	License       string `json:"license,omitempty"`
	Compatibility string `json:"compatibility,omitempty"`
	// Metadata holds the scalars directly under metadata, each as it was written.
	Metadata map[string]string `json:"metadata,omitempty"`

	// AllowedTools are pre-approved while the skill is active. They restrict nothing.
	AllowedTools []ToolRule `json:"allowedTools,omitempty"`
	// DisallowedTools are to be withdrawn while the skill is active.
	DisallowedTools []ToolRule `json:"disallowedTools,omitempty"`
	Model           string     `json:"model,omitempty"`     // the model that the skill asks for
	Effort          string     `json:"effort,omitempty"`    // its reasoning effort
	Context         string     `json:"context,omitempty"`   // "fork" to run in a subagent
	Agent           string     `json:"agent,omitempty"`     // the type of that subagent
	Arguments       []string   `json:"arguments,omitempty"` // names for its arguments, by position
	// Requires is what the skill says that it needs. See [Skill.Unmet].
	Requires Requirements `json:"requires,omitzero"`

	// Header is the whole header, unknown keys included, with its YAML types:
	// nil, bool, int, float64, string, []any and map[string]any. A date is a
	// string, and so is a value that is not valid YAML.
	Header map[string]any `json:"header"`

	file     *catalog.File
	registry *Registry
	snap     *catalog.Snapshot // nil after Parse
}

// A ToolRule is one item of allowed-tools: "Bash(git add *)" is {"Bash", "git add *"}.
type ToolRule struct {
	Tool    string `json:"tool"`
	Pattern string `json:"pattern,omitempty"` // "" for any use of the tool
}

// String returns the rule as a header spells it.
func (t ToolRule) String() string {
	if t.Pattern == "" {
		return t.Tool
	}
	return t.Tool + "(" + t.Pattern + ")"
}

// Parse reads the one skill in dir, which may be ".", without a registry. The
// diagnostics cover its whole header, and on an error say why it is no skill.
func Parse(fsys fs.FS, dir string) (*Skill, []Diagnostic, error) {
	r := &Registry{shared: &shared{}}
	if err := r.configure(); err != nil || fsys == nil || !fs.ValidPath(path.Clean(dir)) {
		return nil, nil, &Error{Op: "parse", Path: dir, Err: fs.ErrInvalid}
	}
	f, err := catalog.Parse(volume.Of(fsys), path.Join("/", dir), &r.config)
	if err != nil {
		return nil, nil, &Error{Op: "parse", Path: dir, Err: err}
	}
	if f.Skipped {
		return nil, (&Skill{file: f}).Diagnostics(), &Error{Op: "parse", Path: dir, Err: f.Err()}
	}
	s := r.newSkill(nil, f, f.Name)
	return s, s.Diagnostics(), nil
}

func (r *Registry) newSkill(snap *catalog.Snapshot, f *catalog.File, id string) *Skill {
	h, sum := f.Header, sha256.Sum256(f.Data)
	f.Data = nil
	s := &Skill{
		Info: infoOf(f.Entry, id), Body: f.Body(), Digest: "sha256:" + hex.EncodeToString(sum[:]),
		License: h.Text("license"), Compatibility: h.Text("compatibility"), Metadata: h.Metadata(),
		Model: h.Text("model"), Effort: h.Text("effort"), Context: strings.ToLower(h.Text("context")), Agent: h.Text("agent"),
		Arguments: h.List("arguments", ", "), Requires: Requirements(f.Requires()), Header: h.Fields(),
		file: f, registry: r, snap: snap,
	}
	s.AllowedTools, s.DisallowedTools = s.toolRules("allowed-tools"), s.toolRules("disallowed-tools")
	s.Requires.Other = slices.DeleteFunc(s.Requires.Other, func(name string) bool {
		isSkill := s.sibling(name) != nil
		if isSkill && !slices.Contains(s.Requires.Skills, name) {
			s.Requires.Skills = append(s.Requires.Skills, name)
		}
		return isSkill
	})
	for i, name := range s.Requires.Skills {
		if e := s.sibling(name); e != nil {
			s.Requires.Skills[i] = snap.ID(e)
		}
	}
	return s
}

// sibling returns the other skill in the view that s means by name, or nil. In a
// plugin, that is first the plugin's own.
func (s *Skill) sibling(name string) *catalog.Entry {
	if s.snap == nil {
		return nil
	}
	visible := func(e *catalog.Entry) bool { return s.registry.shows(s.snap, e) }
	if s.Plugin != "" && s.snap.Exact(s.Plugin+":"+name) != nil {
		name = s.Plugin + ":" + name
	}
	if found := s.snap.Candidates(name, visible); len(found) == 1 && !found[0].Skipped {
		return found[0]
	}
	return nil
}

func (s *Skill) toolRules(key string) (rules []ToolRule) {
	for _, rule := range s.file.Header.Tools(key) {
		rules = append(rules, ToolRule{rule.Tool, s.placeholders().Expand(rule.Pattern)})
	}
	return rules
}

// Diagnostics returns what had to be repaired to read this skill's whole header.
func (s *Skill) Diagnostics() []Diagnostic {
	if s.file == nil {
		return nil
	}
	notes := slices.Clone(s.file.Rare().Notes)
	if h := s.file.Header; h != nil {
		for _, n := range h.Notes {
			if !slices.Contains(notes, n) {
				notes = append(notes, n)
			}
		}
	}
	var all []Diagnostic
	for _, n := range notes {
		all = append(all, diagnosticOf(s.file.Source.Volume, s.file.Name, s.file.File, n))
	}
	return all
}

// FS returns the files in the skill's folder, SKILL.md included. A link appears
// as its target if [Registry.Read] would serve that, and is absent otherwise, as
// are withheld files. A file goes with the innermost skill, so a skill within the
// folder is absent too, and so is a link into a manual-only one. There is nothing to close.
func (s *Skill) FS() fs.FS {
	if s.file == nil { // not from Open or Parse
		return embed.FS{}
	}
	return s.registry.confine(s.snap, s.file.Entry, true)
}

// Requirements is what a skill needs, gathered from the dialects of OpenClaw,
// Hermes and Codex.
type Requirements struct {
	OS         []string `json:"os,omitempty"`         // any one of these, as GOOS names them
	Programs   []string `json:"programs,omitempty"`   // all of these
	AnyProgram []string `json:"anyProgram,omitempty"` // at least one of these
	Variables  []string `json:"variables,omitempty"`  // environment variables
	Tools      []string `json:"tools,omitempty"`      // the harness's tools
	MCPServers []string `json:"mcpServers,omitempty"`
	Skills     []string `json:"skills,omitempty"` // prerequisites; by ID where they exist
	// Other is the rest of a bare requires or dependencies list: items that name
	// no skill, and may be packages, services or prose. They cannot be checked.
	Other []string `json:"other,omitempty"`
}

// A Host is where skills will run. Its functions must be safe for concurrent use.
type Host struct {
	OS           string                 // as GOOS names it; "" for this system
	HasProgram   func(name string) bool // nil looks in PATH
	HasVariable  func(name string) bool // nil looks in the environment
	HasTool      func(name string) bool // nil takes every tool to be there
	HasMCPServer func(name string) bool // nil takes every server to be there
}

// Unmet checks the skill's requirements against [Options.Host] and the view, and
// returns a phrase for each one that fails.
func (s *Skill) Unmet() []string {
	var host Host
	if s.registry != nil {
		host = s.registry.opts.Host
	}
	var unmet []string
	if s.registry == nil || !s.registry.remote {
		unmet = host.unmet(s.Requires)
	}
	for _, name := range s.Requires.Skills {
		if s.snap != nil && s.sibling(name) == nil {
			unmet = append(unmet, "the skill "+name+" is not available")
		}
	}
	return unmet
}

func (h Host) unmet(r Requirements) (unmet []string) {
	if h.OS == "" {
		h.OS = runtime.GOOS
	}
	if h.HasProgram == nil {
		h.HasProgram = func(name string) bool {
			_, err := exec.LookPath(name)
			return err == nil
		}
	}
	if h.HasVariable == nil {
		h.HasVariable = func(name string) bool { return os.Getenv(name) != "" }
	}
	if len(r.OS) > 0 && !slices.Contains(r.OS, h.OS) {
		unmet = append(unmet, "it runs on "+strings.Join(r.OS, " or ")+", not on "+h.OS)
	}
	if len(r.AnyProgram) > 0 && !slices.ContainsFunc(r.AnyProgram, h.HasProgram) {
		unmet = append(unmet, "none of the programs "+strings.Join(r.AnyProgram, ", ")+" is installed")
	}
	check := func(names []string, has func(string) bool, kind, lack string) {
		for _, name := range names {
			if has != nil && !has(name) {
				unmet = append(unmet, "the "+kind+" "+name+" is not "+lack)
			}
		}
	}
	check(r.Programs, h.HasProgram, "program", "installed")
	check(r.Variables, h.HasVariable, "environment variable", "set")
	check(r.Tools, h.HasTool, "tool", "available")
	check(r.MCPServers, h.HasMCPServer, "MCP server", "connected")
	return unmet
}
