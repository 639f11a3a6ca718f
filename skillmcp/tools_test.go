package skillmcp_test

import (
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/skillmcp"
)

func TestImagesAndPDFsAreAttached(t *testing.T) {
	const png, pdf = "\x89PNG\r\n\x1a\n\x00", "%PDF-1.7\n"
	r, _ := Registry(t, Files{
		"kite/SKILL.md": Skill("kite"), "kite/misnamed.jpg": png, "kite/plan.pdf": pdf, "kite/data.bin": "\x00\x01",
		"leak/SKILL.md": Skill("leak"), "leak/node_modules/key.pdf": pdf + "ghp_" + "Zq8Lm3Vx7Rt2Yb9Nc4Kd6Wf1Hs5Jg0PaUe3T",
	})
	s := connect(t, r, skillmcp.Options{})
	for _, c := range []struct {
		skill, path, text string
		attached          []mcp.Content
	}{
		{"kite", "misnamed.jpg", "!cannot", []mcp.Content{&mcp.ImageContent{MIMEType: "image/png", Data: []byte(png)}}},
		{"kite", "plan.pdf", "!cannot", []mcp.Content{&mcp.EmbeddedResource{
			Resource: &mcp.ResourceContents{URI: "skill://kite/plan.pdf", MIMEType: "application/pdf", Blob: []byte(pdf)},
		}}},
		{"kite", "data.bin", "2 bytes", []mcp.Content{}},
		{"leak", "node_modules/key.pdf", "secret", []mcp.Content{}},
	} {
		t.Run(c.path, func(t *testing.T) {
			call := &mcp.CallToolParams{Name: "skill_view", Arguments: map[string]string{"name": c.skill, "path": c.path}}
			content := Must(s.CallTool(t.Context(), call)).Content
			Contains(t, content[0].(*mcp.TextContent).Text, c.text)
			Equal(t, content[1:], c.attached)
		})
	}
}
