package eval_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skills/skills/eval"
	. "github.com/skills/skills/internal/testkit"
)

func TestGraderIsToldOfAFileThatIsTooLargeToShow(t *testing.T) {
	registry, _ := Registry(t, Files{"film/SKILL.md": Skill("film")})
	// The film is its whole answer.
	model := eval.ModelFunc(func(_ context.Context, prompt string) (string, error) {
		_, outputs, _ := strings.Cut(prompt, "save them in ")
		return "", os.WriteFile(filepath.Join(strings.TrimSuffix(outputs, "."), "film.mp4"), make([]byte, 17<<20), 0o644)
	})
	grader := eval.ModelFunc(func(_ context.Context, prompt string) (string, error) {
		Contains(t, prompt, `<file path="film.mp4">`, "17825792 bytes")
		return `[{"passed": true}]`, nil
	})
	suite := &eval.Suite{Cases: []eval.Case{{ID: 1, Prompt: "Make a film.", Checks: []string{"Makes film.mp4"}}}}
	results, err := eval.Run(t.Context(), model, Must(registry.Open("film")), suite, t.TempDir(), eval.Options{Grader: grader})
	OK(t, err)
	Equal(t, len(results), 2)
}
