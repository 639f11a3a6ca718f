package header_test

import (
	"strings"
	"testing"

	"github.com/skills/skills/internal/core/header"
	. "github.com/skills/skills/internal/testkit"
)

func TestHead(t *testing.T) {
	for name, c := range map[string]struct{ head, rest string }{
		"plain":          {"---\ndescription: a\n---\n", "Body\n---\n"},
		"BOM and CRLF":   {"\ufeff---\r\ndescription: a\r\n--- \r\n", "Body"},
		"no body":        {"---\ndescription: a\n---", ""},
		"a rule in it":   {"---\ndescription: |\n  a\n  ---\n---\n", "Body"},
		"no description": {"---\nname: a\n---\nFrom the body.", ""},
		"no header":      {"Title\n---\nText\n---\n", ""},
		"unclosed":       {"---\nname: a\n", ""},
		"a long body":    {strings.Repeat("A line.\n\n\n\n\n\n\n\n\n", 64), strings.Repeat("More.\n", 1000)},
		"too long":       {"---\na: " + strings.Repeat("a", 64<<10-7), "a\n---\n"},
	} {
		t.Run(name, func(t *testing.T) { Equal(t, string(header.Head([]byte(c.head+c.rest))), c.head) })
	}
}
