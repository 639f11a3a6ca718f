package skills

import (
	"cmp"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/catalog"
)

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

// Unmet returns a phrase for each of the skill's requirements that [Options.Host]
// and the view did not meet when it was opened.
func (s *Skill) Unmet() []string { return slices.Clone(s.frame.unmet) }

// findPrerequisites looks up the skills that s requires. It moves those items of a bare list that name one from Other to Skills.
func (s *Skill) findPrerequisites(view catalog.View) {
	needs := &s.Requires
	needs.Other = slices.DeleteFunc(needs.Other, func(name string) bool {
		_, isSkill := s.sibling(view, name)
		if isSkill && !slices.Contains(needs.Skills, name) {
			needs.Skills = append(needs.Skills, name)
		}
		return isSkill
	})
	for i, name := range needs.Skills {
		if id, ok := s.sibling(view, name); ok {
			needs.Skills[i] = id
		} else {
			s.frame.unmet = append(s.frame.unmet, "the skill "+name+" is not available")
		}
	}
}

// sibling returns the ID of the skill that s means by name. In a plugin, that is first the plugin's own.
func (s *Skill) sibling(view catalog.View, name string) (id string, ok bool) {
	if s.Plugin != "" {
		if _, own := view.Winner(s.Plugin + ":" + name); own {
			name = s.Plugin + ":" + name
		}
	}
	found := view.Candidates(name)
	if len(found) != 1 || found[0].Skipped {
		return "", false
	}
	return found[0].ID, true
}

func (h Host) withDefaults() Host {
	h.OS = cmp.Or(h.OS, runtime.GOOS)
	if h.HasProgram == nil {
		h.HasProgram = func(name string) bool {
			_, err := exec.LookPath(name)
			return err == nil
		}
	}
	if h.HasVariable == nil {
		h.HasVariable = func(name string) bool { return os.Getenv(name) != "" }
	}
	return h
}

func (h Host) unmet(r Requirements) (unmet []string) {
	h = h.withDefaults()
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
