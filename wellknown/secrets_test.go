package wellknown_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"testing"

	"github.com/skills/skills/bundle"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/wellknown"
)

func TestASkillWithASecretIsRefused(t *testing.T) {
	// The token is made up, and in two parts so that no scanner takes it for real.
	const random = "q7Lm2Zx9Rb4Tn8Vc1Kd6Hs3Wf5Jy0PgAeUo4"
	const token = "ghp_" + random
	for _, c := range []struct{ name, file, content, where string }{
		{"body", "SKILL.md", Skill("kite") + token, "SKILL.md:6"},
		{"description", "SKILL.md", "---\nname: kite\ndescription: Flies with " + token + "\n---\n", "SKILL.md:3"},
		{"script", "scripts/fly.sh", "#!/bin/sh\nTOKEN=" + token, "scripts/fly.sh:2"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r, dir := Registry(t, Files{"kite/SKILL.md": Skill("kite"), "tea/SKILL.md": Skill("tea")})
			var log bytes.Buffer
			h := wellknown.NewHandler(r, wellknown.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
			site := t.TempDir()
			kite := Must(wellknown.Export(t.Context(), r, site, wellknown.Options{}))[0]
			Equal(t, get(h, kite.URL).Code, http.StatusOK)

			Write(t, dir, Files{"kite/" + c.file: c.content, "new/SKILL.md": Skill("new")})
			Must(r.Reload(t.Context()))
			Contains(t, get(h, "index.json").Body.String(), "tea", "!kite", "!"+random)
			Equal(t, get(h, kite.URL).Code, http.StatusNotFound)
			Contains(t, log.String(), "skill=kite", c.where, "!"+random)

			entries, err := wellknown.Export(t.Context(), r, site, wellknown.Options{})
			Equal(t, errors.Is(err, bundle.ErrSecret), true)
			Contains(t, fmt.Sprint(err), "kite", c.where, "!"+random)
			Equal(t, len(entries), 2)
			Equal(t, published(t, site)["kite"], kite.Digest)
			Contains(t, fmt.Sprint(contents(t, site)), "!"+random)
		})
	}
}
