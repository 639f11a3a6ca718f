// Package diag lists everything that loading can have to say.
package diag

import "fmt"

// Severities, most serious first.
const (
	Error   = "error"
	Warning = "warning"
	Info    = "info"
)

// A Kind is one sort of problem. Notes share it, so that each costs little memory.
type Kind struct {
	Severity, Code string
	Message        string // a format for the note's Detail
	Fix            string
}

// A Note is one occurrence of a Kind.
type Note struct {
	*Kind
	Path   string // "" in a skill's own notes
	Line   int
	Detail string
}

// At returns a note about a line of a SKILL.md, or about all of it for line 0.
func (k *Kind) At(line int, detail string) Note { return Note{Kind: k, Line: line, Detail: detail} }

// In returns a note about a path.
func (k *Kind) In(path, detail string) Note { return Note{Kind: k, Path: path, Detail: detail} }

// Text returns the note's message.
func (n Note) Text() string {
	if n.Detail == "" {
		return n.Message
	}
	return fmt.Sprintf(n.Message, n.Detail)
}

// Problems with a skill's header.
var (
	NoHeader      = &Kind{Warning, "no-header", "the file has no header", "Start the file with ---, a name, a description and ---."}
	BadFence      = &Kind{Warning, "bad-fence", "%s", "Put --- alone on the first line, and again after the last field."}
	Unclosed      = &Kind{Warning, "unclosed-header", "the header has no closing ---; it was read up to this line", "Put --- alone on a line after the last field."}
	BadHeader     = &Kind{Error, "bad-header", "the header cannot be read: %s", "Correct it, or write it as YAML between --- lines."}
	LargeHeader   = &Kind{Error, "header-too-large", "the header does not end within 64 KiB", "Close it with ---, and move long text into the body."}
	Repaired      = &Kind{Warning, "invalid-yaml", "%s is not valid YAML text, and was read as written", "Put the value in double quotes, or in an indented block after |."}
	BadValue      = &Kind{Warning, "invalid-yaml", "%s is not valid YAML, and was kept as text", "Correct the value's brackets, quotes and indentation."}
	Comment       = &Kind{Warning, "cut-at-comment", "%s ends at a #, which starts a YAML comment", "Put the value in double quotes if the rest belongs to it."}
	Duplicate     = &Kind{Warning, "duplicate-key", "%s is given more than once; the last one counts", "Keep one."}
	BadFlag       = &Kind{Warning, "bad-flag", "%s is neither true nor false; the restrictive value applies", "Write true or false."}
	StrayFlag     = &Kind{Warning, "bad-flag", "%s is not a key of its own here; the restrictive value applies", "Write it unindented, with a colon."}
	BadList       = &Kind{Warning, "bad-list", "%s has an item that cannot be read as meant", "Write a list of strings, and close each bracket."}
	NoName        = &Kind{Warning, "no-name", "there is no usable name; the folder's is used", "Add a name of at most 64 characters, equal to the folder's."}
	NoDescription = &Kind{Warning, "no-description", "there is no description; the start of the body is used", "Add a description that says what the skill does and when to use it."}
	Long          = &Kind{Warning, "long-description", "the description has %s characters; other loaders stop at 1,024", "Shorten it."}
	Encoding      = &Kind{Warning, "bad-encoding", "the header is not valid UTF-8; some characters were replaced", "Save the file as UTF-8."}
	NotText       = &Kind{Error, "not-text", "the file is binary, or UTF-16 without a byte order mark", "Save the file as UTF-8."}
	Empty         = &Kind{Error, "empty", "the file has no description, and no text to take one from", "Add a header with a name and a description."}
	LinkAsText    = &Kind{Error, "link-as-text", "the file holds only the path %s: git checked out a link as text", "Set core.symlinks to true and check out again, or copy the target here."}
)

// Problems with files, folders and plugins.
var (
	Unreadable  = &Kind{Error, "unreadable", "cannot be read: %s", "Check that it is a regular file or folder that this user may read."}
	Unavailable = &Kind{Error, "unavailable", "cannot be reached just now: %s", "None, if it passes: what was loaded before is kept, and Watch tries again."}
	BadKey      = &Kind{Error, "bad-key", "the source lists a skill under a key that %s", "Give each skill a key of its own, such as pdf or office/pdf."}
	LargeFile   = &Kind{Error, "file-too-large", "the file is over the limit of %s bytes", "Move text into reference files. In Go, Limits.FileBytes raises the limit."}
	FileEnding  = &Kind{Warning, "file-name-ending", "it is no skill: an editor has added %s to its name", "Rename it to SKILL.md."}
	FileCase    = &Kind{Warning, "file-name-case", "the file is named %s; other loaders need SKILL.md", "Rename it to SKILL.md."}
	StrayPolicy = &Kind{Warning, "bad-flag", "allow_implicit_invocation is not a key under policy; the restrictive value applies", "Indent it below policy:, with a space after its colon."}
	BadSidecar  = &Kind{Warning, "bad-sidecar", "agents/openai.yaml cannot be read: %s", "Correct the file. While it may restrict invocation, only the user can invoke the skill."}
	BrokenLink  = &Kind{Error, "broken-link", "the link cannot be followed: %s", "Point it at something that exists, or remove it."}
	LinkLoop    = &Kind{Warning, "link-loop", "the link leads back to a folder that holds it, and was not followed", "Remove the link."}
	LinkOutside = &Kind{Error, "link-outside", "the link leads outside %s, and was not followed", "Copy the skill here, or add the link's target as a root."}
	TooDeep     = &Kind{Warning, "too-deep", "folders below this one were not searched: the limit is %s levels", "Move the skills up, or add this folder as a root."}
	TooMany     = &Kind{Error, "too-many-entries", "the search stopped here, after %s files and folders", "Point the root at a smaller folder. In Go, Limits.Entries raises the limit."}
	BadManifest = &Kind{Error, "bad-manifest", "it cannot be read, so nothing that it describes is loaded: %s", "Correct the JSON."}
	BadPlugin   = &Kind{Warning, "bad-plugin", "%s", "Correct the entry, or install the plugin again."}
	Remote      = &Kind{Info, "remote-plugins", "%s of the marketplace's plugins are not in this checkout", "Install the ones that you need."}
	Disabled    = &Kind{Info, "plugin-disabled", "plugin %s is installed but not enabled", "Set it to true under enabledPlugins."}
	NoHome      = &Kind{Warning, "no-home", "the home folder is unknown, so its skills were not searched", "Set HOME, or USERPROFILE on Windows."}
)

// What is close to a skill, and was not loaded.
var (
	LooseFile    = &Kind{Warning, "not-a-skill", "it has a skill's header, but a skill is a folder with a SKILL.md", "Name it SKILL.md, in a folder of its own."}
	Archive      = &Kind{Warning, "not-a-skill", "it is an archive, and those are not searched", "If it holds a skill, unpack it or install it with skillctl."}
	LooseCommand = &Kind{Warning, "not-searched", "it looks like a command, and only a plugin, a project or the home folder has those", "Load its folder's parent as a plugin: with skillctl --plugin, or Plugin or PluginFS in Go."}
	PluginAsDir  = &Kind{Warning, "not-searched", "it is a plugin or a marketplace, but was searched as a plain folder of skills", "Load it with skillctl --plugin, or with Plugin or PluginFS in Go."}
	DirAsPlugin  = &Kind{Warning, "not-searched", "it holds the skill %s, but a plugin's skills are in its skills folder", "Move it there, list it under skills in the manifest, or load this folder with skillctl --root, or with Dir or FS in Go."}
	ProjectAsDir = &Kind{Warning, "not-searched", "it holds a project's skills or commands, but hidden folders are not searched", "Make its skills folder the root, or load its parent with Project in Go."}
	Hidden       = &Kind{Warning, "not-searched", "it holds skills, but hidden folders are not searched", "Move the skills out, or add this folder as a root."}
)

// What other harnesses' settings do to the skills in their folders.
var (
	TurnedOff    = &Kind{Info, "skill-disabled", "the skill %s is turned off in this file", "Turn it on there, or move it to .agents/skills."}
	CommandOff   = &Kind{Info, "skill-disabled", "the command %s is turned off in this file", "Turn it on there."}
	OtherProduct = &Kind{Info, "skill-disabled", "the skill is turned off: policy.products does not list codex", "Add codex to the list, or move the skill to .agents/skills."}
	BadSettings  = &Kind{Warning, "bad-settings", "these settings cannot be read, so only the user can invoke the skills that they may turn off: %s", "Correct the file."}
)

// Problems with the catalog as a whole.
var (
	Shadowed   = &Kind{Warning, "shadowed", "%s", "Rename or remove one of them."}
	Held       = &Kind{Info, "held", "it looks half-written; its last good state is kept for a moment", "None, if it is being saved."}
	Polling    = &Kind{Info, "polling", "changes are found by polling, and may take some seconds to show: %s", "None. To choose the pace, use skillctl watch --poll, or Options.PollInterval in Go."}
	OverBudget = &Kind{Warning, "index-over-budget", "the index is over its budget: %s", "Turn off skills that you do not need. In Go, raise IndexOptions.Budget, pin what matters, or give the model a search tool."}
	Unmet      = &Kind{Error, "unmet-requirements", "the skill is hidden: %s", "Provide what it needs, or unset Options.HideUnmet in Go."}
)
