package bundle_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/skills/skills/bundle"
	. "github.com/skills/skills/internal/testkit"
)

// Made of two parts, so that other scanners pass this file.
const token = "ghp_" + "q7Lm2Zx9Rt4Vb8Nc1Kd5Wf3Hs6Jp0GyTeUaM"

func TestSecretIsRefused(t *testing.T) {
	for where, files := range map[string]Files{
		"SKILL.md:6":    {"kite/SKILL.md": Skill("kite") + token},
		"SKILL.md:4":    {"kite/SKILL.md": Skill("kite", "note: "+token)},
		"scripts/run:2": {"kite/SKILL.md": Skill("kite"), "kite/scripts/run": "# caf\xe9\x00\nT=" + token},
		"wide.txt:1":    {"kite/SKILL.md": Skill("kite"), "kite/wide.txt": "\xff\xfe" + strings.Join(strings.Split(token, ""), "\x00") + "\x00"},
	} {
		t.Run(where, func(t *testing.T) {
			files["boat/SKILL.md"] = Skill("boat")
			r, _ := Registry(t, files)
			s := Must(r.Open("kite"))
			_, err := bundle.New(s, bundle.Options{})
			for _, err := range []error{err, bundle.CheckSecrets(s)} {
				Equal(t, errors.Is(err, bundle.ErrSecret), true)
				Contains(t, fmt.Sprint(err), "kite", where, "!"+token[4:])
			}
			catalog, diagnostics := bundle.Catalog(r)
			Equal(t, Must(fs.Glob(catalog, "*")), []string{"boat"})
			Contains(t, fmt.Sprint(diagnostics), where, "!"+token[4:])
		})
	}
}

func TestOnlyWhatIsPublishedCounts(t *testing.T) {
	s, dir := open(t, Files{"kite/SKILL.md": Skill("kite"), "kite/.env": token, "kite/scripts/.npmrc": token})
	OK(t, bundle.CheckSecrets(s))
	Write(t, dir, Files{"kite/node_modules/a.js": token})
	Must(bundle.New(s, bundle.Options{}))
	Equal(t, errors.Is(bundle.CheckSecrets(s), bundle.ErrSecret), true)
}

func TestEditAfterTheScanIsNotPublished(t *testing.T) {
	s, dir := open(t, Files{"kite/SKILL.md": Skill("kite"), "kite/run": strings.Repeat("#", len(token))})
	b := Must(bundle.New(s, bundle.Options{}))
	Write(t, dir, Files{"kite/run": token, "kite/SKILL.md": Skill("kite") + token})
	Equal(t, string(Must(b.ReadFile("SKILL.md"))), Skill("kite"))
	Equal(t, string(Must(b.ReadFile("run"))), strings.Repeat("#", len(token))) // held from the scan, this once
	_, direct := b.ReadFile("run")
	_, throughFS := fs.ReadFile(b.FS(), "run")
	for _, err := range []error{direct, throughFS, b.Write(io.Discard, bundle.ArchiveOptions{})} {
		Contains(t, fmt.Sprint(err), "changed since it was scanned")
	}
}

func TestLargeFilesAndCatalogsAreNotHeld(t *testing.T) {
	r, dir := Registry(t, Files{"kite/SKILL.md": Skill("kite"), "kite/run": "Clean.", "kite/vast": strings.Repeat("#", 9<<20)})
	b := Must(bundle.New(Must(r.Open("kite")), bundle.Options{}))
	catalog, _ := bundle.Catalog(r)
	Write(t, dir, Files{"kite/run": token, "kite/vast": token})
	_, err := b.ReadFile("vast")
	Contains(t, fmt.Sprint(err), "changed since it was scanned")
	_, err = fs.ReadFile(catalog, "kite/run")
	Contains(t, fmt.Sprint(err), "changed since it was scanned")
}
