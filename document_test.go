package skills_test

import (
	"sync"
	"testing"
	"testing/fstest"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

func TestDocument(t *testing.T) {
	const saved = "---\r\ndescription: Use when: thirsty\r\nversion: 1.10\r\ntags: [hot, wet]\r\n---\r\nBoil.\r\n"
	skill, _, err := skills.Parse(fstest.MapFS{
		"tea/SKILL.md":           {Data: []byte("\uFEFF" + saved)},
		"tea/agents/openai.yaml": {Data: []byte("policy:\n  allow_implicit_invocation: false\n")},
	}, "tea")
	if err != nil {
		t.Fatal(err)
	}
	type facts struct {
		Text, Name, Version, Repaired    string
		Line                             int
		Tags                             []string
		BOM, Strict, ByHeader, BySidecar bool
	}
	read := func(doc *skills.Document) facts {
		byHeader, bySidecar := doc.ManualOnly()
		return facts{
			Text: doc.Text(), Name: doc.Name(), Version: doc.Value("version"), Line: doc.Line("version"), Tags: doc.List("tags"),
			Repaired: string(doc.Rewrite(doc.Fields(skills.Overrides{}))),
			BOM:      doc.HasBOM(), Strict: doc.CheckStrict() == nil, ByHeader: byHeader, BySidecar: bySidecar,
		}
	}

	t.Run("read at once, and unchanged by overrides", func(t *testing.T) {
		got := make([]facts, 4)
		var wg sync.WaitGroup
		for i := range got {
			wg.Go(func() {
				skill.Document().Fields(skills.Overrides{Name: "other", ManualOnly: true})
				got[i] = read(skill.Document())
			})
		}
		wg.Wait()
		for _, g := range got {
			Equal(t, g, facts{
				Text: saved, Version: "1.10", Line: 3, Tags: []string{"hot", "wet"}, BOM: true, BySidecar: true,
				Repaired: "---\r\nname: tea\r\ndescription: \"Use when: thirsty\"\r\nversion: 1.10\r\ntags: [hot, wet]\r\n---\r\nBoil.\r\n",
			})
		}
	})
	t.Run("zero skill", func(t *testing.T) {
		Equal(t, read(new(skills.Skill).Document()), facts{Line: 1, Repaired: "---\nname: \"\"\ndescription: \"\"\n---\n"})
	})
}
