package skills

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unsafe"

	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/confine"
	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/placeholder"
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
	// Dir is the skill's folder, absolute and without links; "" if it is not on disk, and for a command.
	Dir string `json:"dir,omitempty"`
	// Location is its SKILL.md: absolute, or a path within its root.
	Location string `json:"location"`
	Scope    Scope  `json:"scope"`
	Root     string `json:"root"`             // the root's label
	Plugin   string `json:"plugin,omitempty"` // the plugin's name, if any

	// Host is the other host that the skill is from, or "" for one that is kept here.
	Host string `json:"host,omitempty"`
	// Untrusted marks a skill from a Host whose root is not [Root.Trusted]. It has no
	// AllowedTools, and package script refuses it. Act on nothing else in its header that runs code, such as hooks.
	Untrusted bool `json:"untrusted,omitempty"`

	WhenToUse    string   `json:"whenToUse,omitempty"`    // follows the description in the index
	ArgumentHint string   `json:"argumentHint,omitempty"` // for autocomplete
	Paths        []string `json:"paths,omitempty"`        // globs of the files that the skill is for

	// Command marks one Markdown file of a commands folder. It is manual-only, is
	// named after its file, which is its Location, and has no other files.
	Command bool `json:"command,omitempty"`
	// ManualOnly keeps the skill from the model: disable-model-invocation, Codex's
	// allow_implicit_invocation: false, or the settings of the harness whose folder it is in.
	ManualOnly bool `json:"manualOnly,omitempty"`
	// NameOnly means that the index lists the skill without its description, as Claude Code's settings ask.
	NameOnly bool `json:"nameOnly,omitempty"`
	// ModelOnly means that the skill is no command for the user: user-invocable: false.
	ModelOnly bool `json:"modelOnly,omitempty"`
}

func infoOf(e *catalog.Entry, id string) Info {
	extras := e.Extras()
	traits := e.Folder.Storage.Traits()
	return Info{
		Name:         e.Name,
		Description:  e.Description,
		ID:           id,
		Dir:          traits.Paths.HostPath(e.Spell(ownFolder(e))),
		Location:     traits.Paths.Native(e.Spell(e.File)),
		Scope:        Scope(e.Folder.Scope),
		Root:         e.Folder.Label,
		Plugin:       e.Folder.Plugin,
		Host:         traits.Host,
		Untrusted:    e.Folder.Untrusted(),
		WhenToUse:    extras.WhenToUse,
		ArgumentHint: extras.ArgumentHint,
		Paths:        slices.Clone(extras.Paths),
		Command:      e.IsCommand(),
		ManualOnly:   e.ManualOnly,
		NameOnly:     e.NameOnly,
		ModelOnly:    e.ModelOnly,
	}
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

	frame       frame
	document    Document
	diagnostics []Diagnostic
	folder      folder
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
	fail := func(err error) error { return &Error{Op: "parse", Path: dir, Err: err} }
	if fsys == nil || !fs.ValidPath(path.Clean(dir)) {
		return nil, nil, fail(fs.ErrInvalid)
	}
	ctx := context.Background()
	defaults, _ := newSettings(Options{}) // which are valid
	view, doc, err := catalog.Parse(ctx, defaults.catalogConfig(), catalog.FS(fsys), path.Join("/", dir))
	if err != nil {
		return nil, nil, fail(err)
	}
	if doc.Skipped {
		return nil, diagnosticsOf(doc), fail(doc.Err())
	}
	m := catalog.Member{Entry: doc.Entry, ID: doc.Name}
	skill := defaults.newSkill(ctx, defaults.files(view, m, view.Begin(ctx, m)), doc)
	return skill, skill.Diagnostics(), nil
}

// newSkill decodes the whole header of doc, and gathers all else that its prompt needs.
func (s *settings) newSkill(ctx context.Context, files *confine.Skill, doc *catalog.Document) *Skill {
	files.Opened = true
	h := doc.Header
	folders := s.placeholders(doc.Entry)
	skill := &Skill{
		Info:            infoOf(doc.Entry, files.Self.ID),
		Body:            doc.Body(),
		Digest:          digest(doc.Raw),
		License:         h.Text("license"),
		Compatibility:   h.Text("compatibility"),
		Metadata:        h.Metadata(),
		AllowedTools:    toolRules(h, "allowed-tools", folders),
		DisallowedTools: toolRules(h, "disallowed-tools", folders),
		Model:           h.Text("model"),
		Effort:          h.Text("effort"),
		Context:         strings.ToLower(h.Text("context")),
		Agent:           h.Text("agent"),
		Arguments:       h.List("arguments", ", "),
		Requires:        Requirements(doc.Requires()),
		Header:          h.Fields(),

		frame:    frame{folders: folders, baseDir: s.shownPath(doc.Entry, ownFolder(doc.Entry)), pageTokens: s.Limits.PageTokens},
		document: Document{raw: doc.Raw, text: doc.Text, header: h, sidecar: doc.Sidecar},
		folder:   folder{files, ctx},
	}
	if skill.Untrusted {
		skill.AllowedTools = nil
	}
	skill.diagnostics = diagnosticsOf(doc) // last, since decoding a field may note a repair
	skill.frame.files, skill.frame.moreFiles = files.Files(doc.Dir(), maxListed)
	if !s.remote {
		skill.frame.unmet = s.Host.unmet(skill.Requires)
	}
	return skill
}

func digest(raw string) string {
	sum := sha256.Sum256(unsafe.Slice(unsafe.StringData(raw), len(raw))) // only read, which spares a copy
	return "sha256:" + hex.EncodeToString(sum[:])
}

func toolRules(h *header.Header, key string, folders placeholder.Values) (rules []ToolRule) {
	for _, rule := range h.Tools(key) {
		rules = append(rules, ToolRule{rule.Tool, folders.Expand(rule.Pattern)})
	}
	return rules
}

// Diagnostics returns what had to be repaired to read this skill's whole header.
func (s *Skill) Diagnostics() []Diagnostic { return slices.Clone(s.diagnostics) }

// diagnosticsOf returns the notes of a document's entry, and those that its header has gained since.
func diagnosticsOf(doc *catalog.Document) (all []Diagnostic) {
	notes := slices.Clip(doc.Extras().Notes)
	if doc.Header != nil {
		for _, n := range doc.Header.Notes {
			if !slices.Contains(notes, n) {
				notes = append(notes, n)
			}
		}
	}
	for _, n := range notes {
		all = append(all, skillDiagnostic(doc.Entry, n))
	}
	return all
}
