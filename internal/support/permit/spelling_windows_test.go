package permit_test

import (
	"testing"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/support/permit"
	. "github.com/skills/skills/internal/testkit"
)

func TestWindowsPaths(t *testing.T) {
	rules := func(patterns ...string) (list []skills.ToolRule) {
		for _, pattern := range patterns {
			list = append(list, skills.ToolRule{Tool: "Read", Pattern: pattern})
		}
		return list
	}
	policy := permit.Policy{
		Project:    `C:\project`,
		Home:       `C:\Users\me`,
		Allowed:    rules("./**", "//d/docs/**", `//E:\skills\pdf/**`, `F:\notes\**`),
		Disallowed: rules("*.pem", "~/.ssh/**", "//d/docs/private/**", "//server/share/**", "//etc/passwd"),
	}
	for want, inputs := range map[permit.Verdict][]string{
		permit.Allow: {
			`src\a.go`, `C:\project\a.go`, `c:/project/a.go`, `\\?\C:\project\a.go`,
			`D:\docs\a.md`, `e:\skills\pdf\a.md`, `F:\notes\a.md`,
		},
		permit.Ask: {
			`D:\project\a.go`, `C:\project\..\a.go`, `C:\docs\a.md`, `\d\docs\a.md`,
			`C:a.go`, `.. \a.go`, `\\?\Volume{1}\a.go`, // where these lead is not known
		},
		permit.Deny: {
			`key.pem`, `KEY.PEM`, `key.pem.`, `key.pem `, `key.pem::$DATA`, `\\?\C:\project\key.pem`,
			`C:\Users\me\.ssh\config`, `\Users\me\.ssh\config`, `~\.ssh.\config`, `D:\docs\private\a.md`,
			`\\server\share\a.md`, `\\?\UNC\server\share\a.md`, `/etc/passwd`, `/c/Users/me/.ssh/config`,
		},
	} {
		for _, input := range inputs {
			t.Run(input, func(t *testing.T) { Equal(t, policy.Decide("Read", input), want) })
		}
	}
}
