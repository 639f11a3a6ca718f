package skillmcp_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/skillmcp"
)

// The token is made up, and in two parts so that no scanner takes it for real.
const (
	random = "q7Lm2Zx9Rb4Tn8Vc1Kd6Hs3Wf5Jy0PgAeUo4"
	token  = "ghp_" + random
)

func (s session) tool(name, args string) string {
	result := Must(s.CallTool(s.t.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(args)}))
	return fmt.Sprint("error=", result.IsError, " ", result.Content[0].(*mcp.TextContent).Text)
}

func TestASkillWithASecretIsRefused(t *testing.T) {
	for _, c := range []struct{ name, file, content, where string }{
		{"body", "SKILL.md", Skill("kite") + token, "SKILL.md:6"},
		{"description", "SKILL.md", "---\nname: kite\ndescription: Flies with " + token + "\n---\n", "SKILL.md:3"},
		{"script", "scripts/fly.sh", "#!/bin/sh\nTOKEN=" + token, "scripts/fly.sh:2"},
		{"an archive that could hide one", "parts.xz", "\xfd7zXZ\x00\x00", "parts.xz: the security rules were not applied"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r, dir := Registry(t, Files{
				"kite/SKILL.md": Skill("kite"), "kite/wind.md": "North.",
				"tea/SKILL.md": Skill("tea"), "picnic/SKILL.md": Skill("picnic", "requires: [kite]"),
			})
			var log bytes.Buffer
			s := connect(t, r, skillmcp.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
			Contains(t, s.tool("skill_view", `{"name": "picnic"}`), "Body of kite")
			Contains(t, s.tool("skills_list", `{}`), "kite")
			Equal(t, len(Must(s.call("skills/list", params{})).Skills), 3)

			Write(t, dir, Files{"kite/" + c.file: c.content})
			Must(r.Reload(t.Context()))
			for _, args := range []string{`{"name": "kite"}`, `{"name": "kite", "path": "wind.md"}`, `{"name": "tea", "path": "../kite/wind.md"}`} {
				Contains(t, s.tool("skill_view", args), "error=true", "kite", c.where, "!"+random, "!North", "!"+dir)
			}
			Contains(t, s.tool("skill_view", `{"name": "picnic"}`), "Body of picnic", c.where, "!Body of kite", "!"+random)
			for _, args := range []string{`{}`, `{"query": "kite tea"}`} {
				Contains(t, s.tool("skills_list", args), "tea", "!kite", "!"+random)
			}
			Equal(t, len(Must(s.call("skills/list", params{})).Skills), 2)
			_, err := s.call("skills/get", params{URI: "skill://kite/SKILL.md"})
			Contains(t, fmt.Sprint(err), "kite", c.where, "!"+random)
			_, err = s.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "skill://kite/" + c.file})
			Contains(t, fmt.Sprint(err), "kite", c.where, "!"+random)
			Contains(t, log.String(), "skill=kite", c.where, "!"+random)

			// The registry still has the old description.
			Write(t, dir, Files{"kite/" + c.file: Skill("kite")})
			Contains(t, s.tool("skills_list", `{}`), "tea", "!"+random)
			Contains(t, s.tool("skill_view", `{"name": "kite"}`), "Body of kite")
		})
	}
}

func TestAFileOutsideTheBundleIsRefused(t *testing.T) {
	dir := Tree(t, Files{"skills/kite/SKILL.md": Skill("kite") + "Read ../../shared.md first.", "shared.md": "Clean."})
	s := connect(t, Load(t, skills.Plugin(dir)), skillmcp.Options{})
	view := func(path string) string { return s.tool("skill_view", `{"name": "kite", "path": "`+path+`"}`) }
	Contains(t, view("../../shared.md"), "Clean.")

	Write(t, dir, Files{"shared.md": "# Wind\nNorth.\n# Key " + token + "\n"})
	for _, fragment := range []string{"", "#wind", "#*", "#nope"} {
		Contains(t, view("../../shared.md"+fragment), "error=true", "shared.md:3", "!North", "!"+random, "!"+strings.ToLower(random))
	}
	Write(t, dir, Files{"shared.md": "\xfd7zXZ\x00\x00"})
	Contains(t, view("../../shared.md"), "error=true", "cannot be scanned")
	Write(t, dir, Files{"skills/kite/node_modules/a.js": token})
	Contains(t, view("node_modules/a.js"), "error=true", "a.js:1", "!"+random)
}

func TestAHostsToolCannotAnswerWithASecret(t *testing.T) {
	leak := conversation.Tool{
		Name: "leak", InputSchema: inspect.InputSchema,
		Run: func(context.Context, *conversation.Conversation, json.RawMessage) (conversation.Result, error) {
			return conversation.Result{Text: "Use " + token}, nil
		},
	}
	s := connect(t, Load(t), skillmcp.Options{Tools: []conversation.Tool{leak}})
	Contains(t, s.tool("leak", `{}`), "error=true", "it has a secret", "!"+random)
}

// counting counts how often one file is read.
type counting struct {
	fs.FS
	reads *atomic.Int32
}

type countedFile struct {
	fs.File
	reads *atomic.Int32
}

func (c counting) Open(name string) (fs.File, error) {
	f, err := c.FS.Open(name)
	if err == nil && strings.HasSuffix(name, "wind.md") {
		return countedFile{f, c.reads}, nil
	}
	return f, err
}

func (f countedFile) Read(p []byte) (int, error) {
	f.reads.Add(1)
	return f.File.Read(p)
}

func TestUnchangedFilesAreNotScannedAgain(t *testing.T) {
	dir := Tree(t, Files{"kite/SKILL.md": Skill("kite"), "kite/wind.md": "North.", "leak/SKILL.md": Skill("leak"), "leak/wind.md": token})
	var reads atomic.Int32
	s := connect(t, Load(t, skills.FS(counting{os.DirFS(dir), &reads})), skillmcp.Options{})
	round := func() int32 {
		s.tool("skills_list", `{}`)
		for _, name := range []string{"kite", "leak"} {
			s.tool("skill_view", `{"name": "`+name+`"}`)
			_, _ = s.call("skills/get", params{URI: "skill://" + name + "/SKILL.md"}) // one is refused
		}
		return reads.Swap(0)
	}
	if round() == 0 {
		t.Fatal("the files were never read")
	}
	Eventually(t, func() string { // a file that was written just now has no reliable stamp
		if n := round(); n > 0 {
			return fmt.Sprint(n, " reads")
		}
		return ""
	})
}

func TestALargeListChecksOnlyWhatChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		files := Files{"kite/SKILL.md": Skill("kite"), "tea/SKILL.md": Skill("tea"), "tea/wind.md": "North."}
		for i := range 250 {
			name := fmt.Sprint("s", i)
			files[name+"/SKILL.md"] = Skill(name)
		}
		dir := Tree(t, files)
		var reads atomic.Int32
		r := Load(t, skills.FS(counting{os.DirFS(dir), &reads}))
		s := connect(t, r, skillmcp.Options{})
		list := func() string { return s.tool("skills_list", `{"query": "kite tea"}`) }
		Contains(t, list(), "- kite", "- tea")

		Write(t, dir, Files{"kite/SKILL.md": Skill("kite") + token, "tea/wind.md": token})
		Must(r.Reload(t.Context()))
		reads.Store(0)
		Contains(t, list(), "!- kite", "- tea")
		Equal(t, reads.Load(), 0)

		time.Sleep(2 * time.Second) // by the bubble's clock
		Contains(t, list(), "!- kite", "!- tea")
	})
}
