package store_test

import (
	"io/fs"
	"maps"
	"path"
	"strings"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

// servesWord reports whether a skill in dir has the word in its body or in one of these files.
// A script runs from a copy of the same files.
func servesWord(t *testing.T, dir, word string, files ...string) bool {
	r := Must(skills.New(t.Context(), skills.Options{Roots: []skills.Root{skills.Dir(dir)}}))
	for _, info := range r.List() {
		skill := Must(r.Open(info.Name))
		all := skill.Body
		for _, name := range files {
			data, _ := fs.ReadFile(skill.FS(), name) // most are refused
			all += string(data)
		}
		if strings.Contains(all, word) {
			return true
		}
	}
	return false
}

func TestAHiddenFileCountsIfItIsServed(t *testing.T) {
	for name, c := range map[string]struct {
		files  Files
		edit   string
		served bool
	}{
		"a hidden script":           {Files{}, ".run.sh", false},
		"a link to one":             {Files{"run.sh": "-> .bin/run.sh"}, ".bin/run.sh", false},
		"a skill in a hidden place": {Files{}, ".more/inner/SKILL.md", false},
		"a form":                    {Files{}, ".env.example", true},
		"a linked SKILL.md":         {Files{"SKILL.md": "-> .real/SKILL.md"}, ".real/SKILL.md", true},
		"a script beside that":      {Files{"SKILL.md": "-> .real/SKILL.md", ".real/SKILL.md": Skill("tea")}, ".real/run.sh", true},
		"a secret beside that":      {Files{"SKILL.md": "-> .real/SKILL.md", ".real/SKILL.md": Skill("tea")}, ".real/.env", false},
		"a ConfigMap":               {Files{"SKILL.md": "-> ..data/tea.md", "..data": "-> ..2025"}, "..2025/tea.md", true},
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := project(t, nil)
			files := Files{"SKILL.md": Skill("tea"), c.edit: Skill("tea")}
			maps.Copy(files, c.files)
			Write(t, s.Dir()+"/tea", files)
			OK(t, s.Remove(t.Context(), "tea", true))
			Must(s.Rollback(t.Context(), "tea", 1))
			Write(t, s.Dir()+"/tea", Files{c.edit: Skill("tea") + "Unreviewed"})
			Equal(t, servesWord(t, s.Dir(), "Unreviewed", c.edit, path.Base(c.edit)), c.served)
			Equal(t, provenance(t, s, "tea").Changed, c.served)
		})
	}
}

func TestANameInAnotherNormalFormIsAnotherFile(t *testing.T) {
	const composed, decomposed = "caf\u00e9.md", "cafe\u0301.md"
	s, _ := project(t, Files{".agents/skills/tea/SKILL.md": Skill("tea")})
	approve(t, s, addition("tea", composed))
	Write(t, s.Dir()+"/tea", Files{decomposed: "Unreviewed"})
	for range 20 { // the answer must not depend on a map's order
		Equal(t, provenance(t, s, "tea").Changed, true)
	}
}
