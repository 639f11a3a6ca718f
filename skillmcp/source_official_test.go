package skillmcp_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/skillmcp"
)

// officialServer returns the command that serves dir with the TypeScript SDK.
func officialServer(t *testing.T, dir, mode string) *exec.Cmd {
	script := Must(os.ReadFile(filepath.Join("testdata", "server.mjs")))
	cmd := exec.CommandContext(t.Context(), "node", "--input-type=module", "--eval", string(script), "server.mjs", dir, mode)
	cmd.Dir = os.Getenv("SKILLS_CLIENTS") // node looks for packages from here upwards
	cmd.Stderr = os.Stderr
	return cmd
}

func TestTheOfficialServer(t *testing.T) {
	if os.Getenv("SKILLS_CLIENTS") == "" {
		t.Skip("SKILLS_CLIENTS does not name the .bin folder of an install with @modelcontextprotocol/server")
	}
	for name, open := range map[string]func(t *testing.T, dir string) *skillmcp.Source{
		"http": func(t *testing.T, dir string) *skillmcp.Source {
			cmd := officialServer(t, dir, "http")
			out := Must(cmd.StdoutPipe())
			OK(t, cmd.Start())
			t.Cleanup(func() { _ = cmd.Wait() })
			return dial(t, strings.TrimSpace(Must(bufio.NewReader(out).ReadString('\n'))), skillmcp.SourceOptions{})
		},
		"stdio": func(t *testing.T, dir string) *skillmcp.Source {
			src := skillmcp.NewTransportSource("official", func() mcp.Transport {
				return &mcp.CommandTransport{Command: officialServer(t, dir, "stdio")}
			})
			t.Cleanup(func() { OK(t, src.Close()) })
			return src
		},
	} {
		t.Run(name, func(t *testing.T) {
			others := Files{"notes/it's 100% é#1.md": "Notes.\r\n", "raw.bin": "\x00\xff", "empty.txt": ""}
			files := Files{
				"tea/SKILL.md":             "---\ndescription: >\n  Brews tea.\nname: tea\nmetadata:\n  version: \"1.0\"\nupdated: 2026-01-02\nweight: 1.50\n---\nSteep.\n",
				"billing/refunds/SKILL.md": skillFile("refunds", "Billing.")["SKILL.md"],
				"support/refunds/SKILL.md": skillFile("refunds", "Support.")["SKILL.md"],
			}
			for name, data := range others {
				files["tea/"+name] = data
			}
			const fillers = 120
			for i := range fillers {
				name := fmt.Sprint("filler-", i)
				files[name+"/SKILL.md"] = Skill(name)
			}
			src := open(t, Tree(t, files))
			r := Load(t, skills.From(src))
			Equal(t, len(r.List()), fillers+2) // one refunds shadows the other
			Contains(t, Must(r.Open("tea")).Prompt(), "Steep.", src.Host())
			for name, want := range others {
				Equal(t, Must(readRemote(t, src, "tea", name)), want)
			}
			Contains(t, Must(readRemote(t, src, "billing/refunds", "SKILL.md")), "Billing.")
			Contains(t, Must(readRemote(t, src, "support/refunds", "SKILL.md")), "Support.")
			Equal(t, Must(r.Reload(t.Context())).Empty(), true)
		})
	}
}
