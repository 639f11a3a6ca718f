package header

import (
	"cmp"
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

// A Sidecar is what Codex's agents/openai.yaml adds to a skill.
type Sidecar struct {
	ManualOnly bool
	MCPServers []string
	Products   []string // those that the skill is for; nil for all
	// ProductsUnread says that it seems to list products, and cannot be parsed.
	ProductsUnread bool
}

// ParseSidecar reads agents/openai.yaml. A policy that it cannot read is restrictive.
func ParseSidecar(s string) (Sidecar, error) {
	const flag = "allow_implicit_invocation"
	restricts := strings.Contains(strings.ToLower(s), "implicit")
	listsProducts := strings.Contains(s, "products")
	if !restricts && !listsProducts && !strings.Contains(s, "dependencies") {
		return Sidecar{}, nil // only display settings
	}
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(s), &doc); err != nil {
		return Sidecar{ManualOnly: restricts, ProductsUnread: listsProducts}, err
	}
	if len(doc.Content) == 0 {
		return Sidecar{}, nil
	}
	var side Sidecar
	add(&side.Products, child(doc.Content[0], "policy", "products"))
	if n := cmp.Or(child(doc.Content[0], "policy", flag), child(doc.Content[0], flag)); n != nil {
		allowed, _ := Bool(scalar(n))
		side.ManualOnly = !allowed
	}
	if tools := child(doc.Content[0], "dependencies", "tools"); tools != nil {
		for _, tool := range tools.Content {
			if strings.EqualFold(scalar(child(tool, "type")), "mcp") {
				add(&side.MCPServers, child(tool, "value"))
			}
		}
	}
	return side, nil
}
