package main

import (
	"encoding/json"
	"io"
	"io/fs"
	"net/http"
	"testing"

	"github.com/skills/skills/bundle"
	"github.com/skills/skills/examples/integrations/internal/stub"
	. "github.com/skills/skills/internal/testkit"
)

func sample(t *testing.T) string {
	return Tree(t, Files{"x/SKILL.md": Skill("Tea"), "x/refs/a.md": "Oolong.", "x/.env": "secret"}) + "/x"
}

func TestAnthropic(t *testing.T) {
	stub.Serve(t, "ANTHROPIC", func(r *http.Request) string {
		Equal(t, r.URL.Path, "/v1/skills")
		Contains(t, string(Must(io.ReadAll(r.Body))), `name="files[]"; filename="tea/SKILL.md"`, "name: tea", `filename="tea/refs/a.md"`, "!secret")
		return `{"id": "skill_1"}`
	})
	Equal(t, Must(run(t.Context(), []string{"anthropic", sample(t)})), "skill_1")
}

func TestOpenAI(t *testing.T) {
	stub.Serve(t, "OPENAI", func(r *http.Request) string {
		var request struct {
			Tools []struct {
				Environment struct {
					Skills []struct {
						Type, Name string
						Source     struct{ Data []byte }
					}
				}
			}
		}
		Must(0, json.NewDecoder(r.Body).Decode(&request))
		skill := request.Tools[0].Environment.Skills[0]
		Equal(t, []string{skill.Type, skill.Name, string(Must(fs.ReadFile(Must(bundle.Read(skill.Source.Data)), "tea/refs/a.md")))}, []string{"inline", "tea", "Oolong."})
		return `{"output": [{"type": "message", "content": [{"type": "output_text", "text": "Done."}]}]}`
	})
	Equal(t, Must(run(t.Context(), []string{"openai", sample(t), "Brew."})), "Done.")
}

func TestFolderAbove(t *testing.T) {
	stub.Serve(t, "ANTHROPIC", func(r *http.Request) string {
		Contains(t, string(Must(io.ReadAll(r.Body))), `filename="tea/refs/a.md"`)
		return `{"id": "skill_1"}`
	})
	t.Chdir(sample(t) + "/refs")
	id, err := run(t.Context(), []string{"anthropic", ".."})
	OK(t, err)
	Equal(t, id, "skill_1")
}
