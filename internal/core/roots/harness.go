package roots

// SharedFolder is where skills for every harness are kept, in a project and in the home folder.
const SharedFolder = ".agents/skills"

// A Harness is another agent, whose skills folders are borrowed.
type Harness struct {
	ID string // as the skills CLI spells it

	Project  string // its folder in a project
	Home     string // its folder in the home folder
	Variable string // the environment variable that moves Home, or ""
	Below    string // where Home is within the folder that Variable names; "" for that folder itself

	// Within Project and Home:
	Skills   []string // its skills folders; it installs into the first
	Commands string   // its folder of commands, or ""

	// Whether it reads SharedFolder by itself.
	SharesProject, SharesHome bool

	dialect dialect // of its switches; the zero value for a harness that has none
}

var plainSkills = []string{"skills"}

// Claude is Claude Code, whose plugins are borrowed too.
var Claude = &Harness{
	ID: "claude-code", Project: ".claude", Home: ".claude", Variable: "CLAUDE_CONFIG_DIR",
	Skills: plainSkills, Commands: "commands", dialect: claudeDialect,
}

// Harnesses are all that are known, by precedence.
var Harnesses = []*Harness{
	Claude,
	{
		ID: "codex", Project: ".codex", Home: ".codex", Variable: "CODEX_HOME",
		Skills: plainSkills, SharesProject: true, SharesHome: true, dialect: codexDialect,
	},
	{
		ID: "pi", Project: ".pi", Home: ".pi/agent", Variable: "PI_CODING_AGENT_DIR",
		Skills: plainSkills, SharesProject: true, SharesHome: true, dialect: piDialect,
	},
	{
		ID: "hermes-agent", Project: ".hermes", Home: ".hermes", Variable: "HERMES_HOME",
		Skills: plainSkills, SharesProject: true, dialect: hermesDialect,
	},
	{
		ID: "openclaw", Project: ".openclaw", Home: ".openclaw", Variable: "OPENCLAW_STATE_DIR",
		Skills: plainSkills, SharesProject: true, SharesHome: true, dialect: openClawDialect,
	},
	{
		ID: "gemini-cli", Project: ".gemini", Home: ".gemini", Variable: "GEMINI_CLI_HOME", Below: ".gemini",
		Skills: plainSkills, SharesProject: true, SharesHome: true, dialect: geminiDialect,
	},
	{
		ID: "opencode", Project: ".opencode", Home: ".config/opencode", Variable: "XDG_CONFIG_HOME", Below: "opencode",
		Skills: []string{"skills", "skill"}, SharesProject: true, SharesHome: true, dialect: openCodeDialect,
	},
	{
		ID: "github-copilot", Project: ".github", Home: ".copilot",
		Skills: plainSkills, SharesProject: true,
	},
	{
		ID: "cursor", Project: ".cursor", Home: ".cursor",
		Skills: plainSkills, SharesProject: true,
	},
}

// UserDir returns the harness's folder for this user, or "" if the home folder is unknown.
func (h *Harness) UserDir() string {
	if moved := namedBy(h.Variable); moved != "" {
		return under(moved, h.Below)
	}
	return under(homeDir(), h.Home)
}

// ProjectFolders are where harnesses keep a project's skills, by precedence.
var ProjectFolders = projectFolders()

func projectFolders() []string {
	folders := []string{SharedFolder}
	for _, h := range Harnesses {
		for _, name := range h.Skills {
			folders = append(folders, h.Project+"/"+name)
		}
	}
	return folders
}
