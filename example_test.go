package skills_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"testing/fstest"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/source"
)

var samples = fstest.MapFS{
	"tea/SKILL.md":    {Data: []byte("---\nname: tea\ndescription: Brews tea.\n---\nSee times.md.\n")},
	"tea/times.md":    {Data: []byte("# Green\nTwo minutes.\n# Black\nFour minutes.\n")},
	"deploy/SKILL.md": {Data: []byte("---\nname: deploy\ndescription: Ships it. Use when: ready\ndisable-model-invocation: true\n---\nPush.\n")},
}

func sampleRegistry() *skills.Registry {
	// A harness would pass skills.StandardRoots(projectDir).
	registry, err := skills.New(context.Background(), skills.Options{Roots: []skills.Root{skills.FS(samples)}})
	if err != nil {
		log.Fatal(err)
	}
	return registry
}

func Example() {
	registry, err := skills.New(context.Background(), skills.Options{Roots: []skills.Root{skills.FS(samples)}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(registry.IndexPrompt()) // for the system prompt

	skill, err := registry.Open("tea") // in a tool handler
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(skill.Prompt())
	// Output:
	// Skills hold instructions for particular tasks. When a task matches a description below, load that skill by its name before you start, and follow it. Paths in a skill are relative to its folder; read those files only when you need them.
	// <available_skills>
	// - tea: Brews tea.
	// </available_skills>
	// <skill_content name="tea">
	// See times.md.
	//
	// Files of this skill, to read only when needed:
	// - times.md
	// </skill_content>
}

func ExampleRegistry_Read() {
	_, err := sampleRegistry().Read("tea", "guide.md")
	fmt.Println(err)
	// Output: read "guide.md" of skill "tea": not found. The skill's files: times.md
}

func ExampleRegistry_Filter() {
	view := sampleRegistry().Filter(func(info skills.Info) bool { return !info.ManualOnly })
	for _, info := range view.List() {
		fmt.Println(info.Name)
	}
	// Output: tea
}

func ExampleRegistry_Diagnostics() {
	for _, d := range sampleRegistry().Diagnostics() {
		fmt.Println(d.Path, d.Line, d.Code)
	}
	// Output: deploy/SKILL.md 3 invalid-yaml
}

func ExampleNew() {
	registry, err := skills.New(context.Background(), skills.Options{Roots: []skills.Root{
		skills.Dir("no/such/folder"), // a root need not exist yet
		skills.FS(samples).As(skills.ScopeCustom, "builtin"),
	}})
	if err != nil {
		log.Fatal(err)
	}
	for _, info := range registry.List() {
		fmt.Println(info.Root, info.Name)
	}
	// Output:
	// builtin deploy
	// builtin tea
}

func ExampleFrom() {
	var memory source.Memory // or a database, or a bucket
	err := memory.Put(source.Skill{Name: "refunds", Description: "Handles refunds."})
	if err != nil {
		log.Fatal(err)
	}
	registry, err := skills.New(context.Background(), skills.Options{Roots: []skills.Root{skills.From(&memory)}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(registry.List()[0].Name)
	// Output: refunds
}

func ExampleRegistry_Layer() {
	shared := sampleRegistry()
	var own source.Memory
	err := own.Put(source.Skill{Name: "tea", Description: "Brews tea our way."})
	if err != nil {
		log.Fatal(err)
	}
	tenant, err := shared.Layer(context.Background(), skills.From(&own))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tenant.Search("tea", 1)[0].Description)
	fmt.Println(shared.Search("tea", 1)[0].Description)
	// Output:
	// Brews tea our way.
	// Brews tea.
}

// memoryRegistry returns an empty registry, and the source that it follows.
func memoryRegistry() (*skills.Registry, *source.Memory) {
	memory := &source.Memory{}
	registry, err := skills.New(context.Background(), skills.Options{Roots: []skills.Root{skills.From(memory)}})
	if err != nil {
		log.Fatal(err)
	}
	return registry, memory
}

func ExampleRegistry_Snapshot() {
	registry, memory := memoryRegistry()
	snapshot := registry.Snapshot()

	err := memory.Put(source.Skill{Name: "tea", Description: "Brews tea."})
	if err != nil {
		log.Fatal(err)
	}
	_, err = registry.Reload(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(snapshot.List()), len(registry.List()))
	// Output: 0 1
}

func ExampleRegistry_Reload() {
	registry, memory := memoryRegistry()
	err := memory.Put(source.Skill{Name: "tea", Description: "Brews tea."})
	if err != nil {
		log.Fatal(err)
	}
	change, err := registry.Reload(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("added", change.Added[0].Name)
	// Output: added tea
}

func ExampleRegistry_Watch() {
	registry, memory := memoryRegistry()
	err := memory.Put(source.Skill{Name: "tea", Description: "Brews tea."})
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := context.WithTimeout(context.Background(), time.Minute)
	defer stop()
	// A harness runs this in a goroutine. It starts with what changed since the last load.
	err = registry.Watch(ctx, func(change skills.Change) {
		fmt.Println("added", change.Added[0].Name)
		stop()
	})
	if err != nil {
		fmt.Println(err)
	}
	// Output: added tea
}

func ExampleRegistry_OpenContext() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	registry := sampleRegistry()
	skill, err := registry.OpenContext(ctx, "tea")
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Print(skill.Body)

	_, err = registry.OpenContext(ctx, "deploy")
	fmt.Println(errors.Is(err, skills.ErrManualOnly))
	// Output:
	// See times.md.
	// true
}

func ExampleRegistry_ReadContext() {
	section, err := sampleRegistry().ReadContext(context.Background(), "tea", "times.md#black")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", section.Data)
	// Output:
	// # Black
	// Four minutes.
}

func ExampleRegistry_Lookup() {
	info, err := sampleRegistry().Lookup("TEA")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(info.Name, info.Location)
	// Output: tea tea/SKILL.md
}

func ExampleRegistry_Search() {
	for _, match := range sampleRegistry().Search("brew me some tea", 5) {
		fmt.Println(match.Name)
	}
	// Output: tea
}

func ExampleRegistry_Index() {
	index := sampleRegistry().Index(skills.IndexOptions{Budget: 2000, OpenTool: "load_skill"})
	fmt.Println(index.Tokens <= 2000, index.Omitted)
	// Output: true []
}

func ExampleRegistry_Owner() {
	registry, err := skills.New(context.Background(), skills.Options{Roots: []skills.Root{skills.Dir("examples/harness/skills")}})
	if err != nil {
		log.Fatal(err)
	}
	tea, err := registry.Lookup("brew-tea")
	if err != nil {
		log.Fatal(err)
	}
	// In the harness's own read tool:
	info, rel, ok := registry.Owner(tea.Dir + "/references/times.md")
	fmt.Println(info.Name, rel, ok)
	// Output: brew-tea references/times.md true
}

func ExampleParse() {
	skill, diagnostics, err := skills.Parse(samples, "deploy")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(skill.Description, diagnostics[0].Code)
	// Output: Ships it. Use when: ready invalid-yaml
}

func ExampleSkill_Render() {
	files := fstest.MapFS{"SKILL.md": {Data: []byte("---\nname: fix\ndescription: Fixes a bug.\narguments: [bug]\n---\nFix $bug on ${BRANCH}.\n")}}
	skill, _, err := skills.Parse(files, ".")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(skill.Render(skills.RenderOptions{Args: `"the login crash"`, Vars: map[string]string{"BRANCH": "main"}}))
	// Output:
	// <skill_content name="fix">
	// Fix the login crash on main.
	//
	// ARGUMENTS: "the login crash"
	// </skill_content>
}
