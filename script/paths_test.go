package script_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/script"
)

func TestPromptPathsWork(t *testing.T) {
	need(t, nil)
	for name, top := range map[string]string{"as they are": "", "mapped": "/mnt/box", "under /work": "/work/box", "under /usr": "/usr/src/no-such-box"} {
		t.Run(name, func(t *testing.T) {
			const show = `cat "$1" "$2" "${3#--in=}"; echo made > "$4"; find -L "$5" "$6" -type f -exec cat {} +; touch "$1"`
			dir := Tree(t, Files{
				"p/.claude-plugin/plugin.json": `{"name": "p"}`, "p/lib/a.txt": "plugin ", "p/lib/s.sh": show, "p/lib/.env": "SECRET",
				"p/skills/kite/SKILL.md": Skill("kite"), "p/skills/kite/s.sh": show, "p/skills/kite/a.txt": "skill ", "p/skills/kite/.notes": "SECRET",
				"p/skills/ship/SKILL.md": Skill("ship", "disable-model-invocation: true"), "p/skills/ship/a.txt": "SECRET",
				"p/skills/tea/SKILL.md": Skill("tea"), "p/skills/tea/a.txt": "a sibling", "p/skills/tea/.notes": "SECRET",
				"shop/a.txt": "work ", "shop/.env": "SECRET",
			})
			if top == "" {
				top = dir
			}
			mapPath := func(name string) string { return top + strings.TrimPrefix(name, dir) }
			r := Must(skills.New(t.Context(), skills.Options{Roots: []skills.Root{skills.Plugin(dir + "/p")}, MapPath: mapPath}))
			c := conversation.New(r, conversation.Options{Tools: []conversation.Tool{script.Tool(script.Options{Work: dir + "/shop"})}})
			args := []string{top + "/p/skills/kite/a.txt", top + "/p/lib/a.txt", "--in=" + top + "/shop/a.txt", top + "/shop/out", top + "/p", top + "/shop"}
			call := func(file string) string {
				return Must(c.Call(t.Context(), "skill_run", Must(json.Marshal(map[string]any{"name": "p:kite", "script": top + file, "args": args})))).Text
			}
			for _, file := range []string{"/p/skills/kite/s.sh", "/p/lib/s.sh"} {
				Contains(t, call(file), "skill plugin work ", "a sibling", "Read-only", "!SECRET")
				OK(t, os.Remove(dir+"/shop/out"))
				Equal(t, len(Must(os.ReadDir(dir+"/shop"))), 2)
			}
			for _, file := range []string{"/p/lib/.env", "/p/skills/ship/a.txt", "/shop/a.txt"} {
				Contains(t, call(file), "not among the files")
			}

			onlyKite := func(_ context.Context, load conversation.Load) error {
				if load.Skill.ID != "p:kite" {
					return errors.New("no")
				}
				return nil
			}
			c = conversation.New(r, conversation.Options{Approve: onlyKite, Tools: []conversation.Tool{script.Tool(script.Options{Work: dir + "/shop"})}})
			Contains(t, call("/p/lib/s.sh"), "skill plugin work ", "!a sibling")
		})
	}
}
