package bundle_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	"github.com/skills/skills/internal/testkit"
)

func TestStrictFormFitsInBytes(t *testing.T) {
	for _, long := range []string{strings.Repeat("茶", 400), "a" + strings.Repeat("🍵", 300), strings.Repeat("é", 513)} {
		r, _ := testkit.Registry(t, testkit.Files{"a/SKILL.md": "---\nname: a\ndescription: " + long + "\ncompatibility: " + long + "\n---\nBody.\n"})
		fsys, _ := bundle.Catalog(r)
		s, _, err := skills.Parse(fsys, "a")
		testkit.OK(t, err)
		for limit, got := range map[int]string{1024: s.Description, 500: s.Compatibility} {
			fits := len(got) <= limit && len(got) > limit-utf8.UTFMax
			if !fits || !strings.HasPrefix(long, strings.TrimSuffix(got, "…")) {
				t.Errorf("for a limit of %d, got %d bytes: %q", limit, len(got), got)
			}
		}
	}
}
