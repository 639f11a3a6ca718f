package conversation_test

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"
	"weak"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/source"
)

func TestIndexIsWrittenOnce(t *testing.T) {
	dir := Tree(t, Files{"kite/SKILL.md": Skill("kite")})
	var counted atomic.Int64
	count := func(s string) int {
		counted.Add(1)
		return len(s)
	}
	r := Must(skills.New(t.Context(), skills.Options{Roots: []skills.Root{skills.Dir(dir)}, Index: skills.IndexOptions{CountTokens: count}}))
	first := talk{conversation.New(r, conversation.Options{}), t, r, dir}
	second := conversation.New(r, conversation.Options{})
	shared := second.State()
	if counted.Swap(0) == 0 {
		t.Fatal("the first index was not measured")
	}

	Must(r.Reload(t.Context()))
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			c := conversation.New(r, conversation.Options{})
			clear(c.State().Catalog.Named)
			Must(c.UserTurn(t.Context(), "/help with $PATH"))
			Must(c.Restore(t.Context()))
		})
	}
	wg.Wait()
	Equal(t, counted.Load(), 0)

	first.change(Files{"tea/SKILL.md": Skill("tea")})
	Contains(t, first.say("hello").Text, "- tea:")
	Equal(t, second.State(), shared)
	Contains(t, conversation.New(r, conversation.Options{}).IndexPrompt(), "- kite:", "- tea:")
}

func TestIndexFollowsAFilter(t *testing.T) {
	r, _ := Registry(t, Files{"kite/SKILL.md": Skill("kite"), "tea/SKILL.md": Skill("tea")})
	enabled := "kite"
	view := r.Filter(func(info skills.Info) bool { return info.Name == enabled })
	Contains(t, conversation.New(view, conversation.Options{}).IndexPrompt(), "- kite:", "!- tea:")
	enabled = "tea"
	Contains(t, conversation.New(view, conversation.Options{}).IndexPrompt(), "- tea:", "!- kite:")
}

func TestDroppedTenantsAreCollected(t *testing.T) {
	shared, _ := Registry(t, Files{"kite/SKILL.md": Skill("kite")})
	tenant := Must(shared.Layer(t.Context(), skills.FS(NewFlaky(Files{"tea/SKILL.md": Skill("tea")}))))
	index := weak.Make(unsafe.StringData(conversation.New(tenant, conversation.Options{}).IndexPrompt()))
	Eventually(t, func() string {
		runtime.GC()
		if index.Value() != nil {
			return "the tenant's index is still kept"
		}
		return ""
	})
	runtime.KeepAlive(shared)
}

// BenchmarkCatalogSize shows what does not grow with the number of skills.
func BenchmarkCatalogSize(b *testing.B) {
	for _, n := range []int{1000, 100_000} {
		var memory source.Memory
		for i := range n {
			name := fmt.Sprint(Word(uint64(i%317)), "-", Word(uint64(i/317)))
			OK(b, memory.PutFiles(name, map[string]source.File{"SKILL.md": {Data: []byte(Skill(name))}}))
		}
		r := Load(b, skills.From(&memory))
		c := conversation.New(r, conversation.Options{})
		b.Run(fmt.Sprint("New/", n), func(b *testing.B) {
			for b.Loop() {
				conversation.New(r, conversation.Options{})
			}
		})
		for name, call := range map[string]func(){
			"FilesUsed":   func() { c.FilesUsed("main.go") },
			"skills_list": func() { Must(c.Call(b.Context(), "skills_list", nil)) },
			"mistyped":    func() { Must(c.Call(b.Context(), "skill_view", []byte(`{"name": "`+Word(70)+"_x"+Word(2)+`"}`))) },
		} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				call() // the first builds what all tenants share
				for b.Loop() {
					call()
				}
			})
		}
		for _, message := range []string{"/help", "echo $PATH", "/请帮我发布这个版本"} {
			b.Run(fmt.Sprint("UserTurn/", n, "/", message), func(b *testing.B) {
				Must(c.UserTurn(b.Context(), message)) // the first search reads every skill
				for b.Loop() {
					Must(c.UserTurn(b.Context(), message))
				}
			})
		}
	}
}
