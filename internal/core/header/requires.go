package header

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Requirements is what a skill needs, from every dialect. The root package
// documents the fields.
type Requirements struct {
	OS, Programs, AnyProgram, Variables, Tools, MCPServers, Skills, Other []string
}

// Requirements gathers what the header says that the skill needs.
func (h *Header) Requirements() Requirements {
	var r Requirements
	meta := h.node("metadata")
	systems := texts(h.node("platforms"))
	// OpenClaw has changed its name twice, and skills carry all three.
	for _, key := range [...]string{"openclaw", "clawdbot", "moltbot"} {
		if claw := child(meta, key); claw != nil {
			systems = append(systems, texts(child(claw, "os"))...)
			if always, _ := Bool(scalar(child(claw, "always"))); !always {
				r.add(child(claw, "requires"))
			}
			break
		}
	}
	for _, system := range systems {
		for _, name := range splitList(strings.ToLower(system), ", ") {
			// Elsewhere "platforms" lists agents or social networks.
			if goos := goosOf[name]; goos != "" && !slices.Contains(r.OS, goos) {
				r.OS = append(r.OS, goos)
			}
		}
	}
	add(&r.Variables, h.node("required_environment_variables"))
	add(&r.Tools, child(meta, "hermes", "requires_tools"))
	add(&r.Tools, child(meta, "hermes", "requires_toolsets"))
	add(&r.Skills, h.node("requires_skills"))
	add(&r.Skills, child(meta, "requires_skills"))
	r.add(h.node("prerequisites"))
	for _, n := range [...]*yaml.Node{h.node("requires"), h.node("dependencies"), h.node("depends_on"), child(meta, "requires")} {
		if n != nil && n.Kind != yaml.MappingNode {
			add(&r.Other, n)
		}
		r.add(n)
	}
	return r
}

var goosOf = map[string]string{
	"linux": "linux", "darwin": "darwin", "macos": "darwin", "mac": "darwin", "osx": "darwin",
	"windows": "windows", "win32": "windows",
}

// add reads a map of requirements by kind.
func (r *Requirements) add(n *yaml.Node) {
	if n == nil {
		return
	}
	add(&r.Programs, child(n, "bins"))
	add(&r.Programs, child(n, "commands"))
	add(&r.AnyProgram, child(n, "anybins"))
	add(&r.Variables, child(n, "env"))
	add(&r.Variables, child(n, "env_vars"))
	add(&r.MCPServers, child(n, "mcp"))
	add(&r.Skills, child(n, "skills"))
}

// maxItems bounds the work that checking one list can cause.
const maxItems = 256

// add appends to list the items of n that it lacks.
func add(list *[]string, n *yaml.Node) {
	for _, s := range texts(n) {
		for _, item := range splitList(s, ",") {
			if len(*list) < maxItems && !slices.Contains(*list, item) {
				*list = append(*list, item)
			}
		}
	}
}

// SkillKey returns the name that OpenClaw's settings have for the skill, if that is not its own.
func (h *Header) SkillKey() string { return scalar(child(h.node("metadata"), "openclaw", "skillKey")) }
