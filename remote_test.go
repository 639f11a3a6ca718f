package skills_test

import (
	"context"
	"io/fs"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/script"
	"github.com/skills/skills/source"
)

// elsewhere is a source on another host, which counts its downloads.
type elsewhere struct {
	source.Memory
	downloads atomic.Int32
}

func (*elsewhere) Host() string { return "tea.example" }

func (e *elsewhere) Files(ctx context.Context, key, revision string) (fs.FS, error) {
	e.downloads.Add(1)
	return e.Memory.Files(ctx, key, revision)
}

func newElsewhere(t *testing.T) *elsewhere {
	src := &elsewhere{}
	OK(t, src.PutFiles("tea", map[string]source.File{
		"SKILL.md": {Data: []byte(Skill("tea", "allowed-tools: Bash", "disallowed-tools: Write") + "Oolong.")},
		"run.sh":   {Data: []byte("echo hello")},
	}))
	return src
}

// noRunner stands in for a sandbox, and runs nothing.
type noRunner struct{}

func (noRunner) Run(context.Context, script.Job) (int, error) { return 0, nil }

func TestASkillFromAnotherHostNeedsTrust(t *testing.T) {
	root := skills.From(newElsewhere(t))
	for title, c := range map[string]struct {
		root    skills.Root
		allowed []skills.ToolRule
		run     error
	}{
		"by default": {root, nil, script.ErrUntrusted},
		"trusted":    {root.Trusted(), []skills.ToolRule{{Tool: "Bash"}}, nil},
	} {
		t.Run(title, func(t *testing.T) {
			r := Load(t, c.root)
			s := Must(r.Open("tea"))
			Equal(t, s.AllowedTools, c.allowed)
			Equal(t, s.DisallowedTools, []skills.ToolRule{{Tool: "Write"}})
			Contains(t, s.Prompt(), `<skill_content name="tea" from="tea.example">`)
			Contains(t, Must(r.Read("tea", "run.sh")).Prompt(), `path="run.sh" from="tea.example">`)
			_, err := script.Run(t.Context(), s, "run.sh", nil, script.Options{Runner: noRunner{}})
			Equal(t, err, c.run, cmpopts.EquateErrors())
		})
	}
}

func TestASearchDownloadsNothingUnasked(t *testing.T) {
	src := newElsewhere(t)
	r := Load(t, skills.From(src))
	Equal(t, found(r.Search("some tea please", 1)), []string{"tea"})
	Equal(t, found(r.Search("oolong", 1)), nil)
	Equal(t, src.downloads.Load(), 0)
	Equal(t, found(Load(t, skills.From(src).SearchBodies()).Search("oolong", 1)), []string{"tea"})
}

func TestAnotherHostNeverOverridesInSilence(t *testing.T) {
	own, _ := Registry(t, at(nil, "tea"))
	layered := Must(own.Layer(t.Context(), skills.From(newElsewhere(t))))
	Equal(t, codes(layered.Diagnostics()), skills.CodeShadowed)
	Contains(t, layered.Diagnostics()[0].Message, "from tea.example overrides")
}
