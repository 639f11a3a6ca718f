package header

import (
	"cmp"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A Sidecar is what Codex's agents/openai.yaml adds to a skill.
type Sidecar struct {
	ManualOnly bool
	// FlagAstray says that ManualOnly rests on a line in which Codex would find no setting.
	FlagAstray bool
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
	} else if hasStrayPolicy(s) {
		side.ManualOnly = true
		side.FlagAstray = true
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

var policyLine = regexp.MustCompile(`(?im)^[ \t\x{A0}"'-]*allow[_-]?implicit[_-]?invocation["' \t]*[:=][ \t"']*(\w*)`)

// hasStrayPolicy reports whether some line sets the policy's flag to anything but true, wherever YAML puts that line.
func hasStrayPolicy(s string) bool {
	for _, line := range policyLine.FindAllStringSubmatch(s, -1) {
		if allowed, _ := Bool(line[1]); !allowed {
			return true
		}
	}
	return false
}
