package store_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

func TestToolPassesFaultsOn(t *testing.T) {
	fsys := NewFlaky(Files{"kite/SKILL.md": Skill("kite")})
	tool := Must(store.Open(Tree(t, nil), store.Options{})).Tool(store.ToolOptions{})
	c := conversation.New(Load(t, skills.FS(fsys)), conversation.Options{Tools: []conversation.Tool{tool}})
	fsys.Refuse("")
	args := `{"action": "create", "name": "kite", "reason": "It worked.", "description": "Flies.", "content": "Run."}`
	result, err := c.Call(t.Context(), "skill_manage", json.RawMessage(args))
	if !errors.Is(err, skills.ErrUnavailable) {
		t.Errorf("got %q and the error %v", result.Text, err)
	}
}

func TestRefusalsTellNothingThatIsKeptBack(t *testing.T) {
	dir := Tree(t, Files{"kite/SKILL.md": Skill("kite"), "kite/conf/id_rsa": "Key.", "hidden/SKILL.md": Skill("hidden")})
	s := Must(store.Open(dir, store.Options{}))
	view := Load(t, skills.Dir(dir)).Filter(func(info skills.Info) bool { return info.Name == "kite" })
	c := conversation.New(view, conversation.Options{Tools: []conversation.Tool{s.Tool(store.ToolOptions{})}})
	write := func(name, more string) string {
		args := `{"action": "write_file", "path": "conf", "content": "", "reason": "R.", "name": "` + name + `"` + more + `}`
		return strings.ReplaceAll(Must(c.Call(t.Context(), "skill_manage", []byte(args))).Text, name, "NAME")
	}
	Contains(t, write("kite", ""), "clashes", "!id_rsa")
	for _, more := range []string{"", `, "proposal": "abcdefgh"`} {
		Equal(t, write("hidden", more), write("absent", more))
	}
}
