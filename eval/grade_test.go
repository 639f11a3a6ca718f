package eval_test

import (
	"context"
	"fmt"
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

// saving returns a model that saves files, and answers "Done."
func saving(t *testing.T, files Files) eval.Model {
	return eval.ModelFunc(func(_ context.Context, prompt string) (string, error) {
		_, outputs, _ := strings.Cut(prompt, "save them in ")
		Write(t, strings.TrimSuffix(outputs, "."), files)
		return "Done.", nil
	})
}

func replying(reply string) eval.Model {
	return eval.ModelFunc(func(context.Context, string) (string, error) { return reply, nil })
}

var oneCheck = &eval.Suite{Cases: []eval.Case{{ID: 1, Prompt: "Brew.", Checks: []string{"Brews"}}}}

func TestTheAnswerReplacesNoFileOfTheModels(t *testing.T) {
	dir := t.TempDir()
	Must(eval.Run(t.Context(), saving(t, Files{"response.md": "Mine."}), tea(t), oneCheck, dir, eval.Options{Grader: replying(`[{"passed": true}]`)}))
	outputs := filepath.Join(dir, "eval-1/with_skill/run-1/outputs")
	Equal(t, string(Must(os.ReadFile(filepath.Join(outputs, "response.md")))), "Mine.")
	Equal(t, string(Must(os.ReadFile(filepath.Join(outputs, "response-2.md")))), "Done.")
}

func TestAGradeWithoutAVerdictIsNoScore(t *testing.T) {
	_, err := eval.Run(t.Context(), saving(t, nil), tea(t), oneCheck, t.TempDir(), eval.Options{Grader: replying(`[{"evidence": "Done."}]`)})
	Contains(t, fmt.Sprint(err), "0 of 2 runs finished", "did not give a verdict")
}

func TestTheGraderIsToldOfWhatItIsNotShown(t *testing.T) {
	files := Files{"a.png": "\x89PNG\r\n\x1a\n\x00", "z.txt": "The last."}
	for i := range 5 {
		files[fmt.Sprint("part", i, ".txt")] = strings.Repeat("x", 99_000)
	}
	grader := eval.ModelFunc(func(_ context.Context, prompt string) (string, error) {
		Contains(t, strings.ReplaceAll(prompt, "xx", ""), "9 bytes of image/png", "There are more files", "!The last.")
		return `[{"passed": true}]`, nil
	})
	Must(eval.Run(t.Context(), saving(t, files), tea(t), oneCheck, t.TempDir(), eval.Options{Grader: grader}))
}
