package skills_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/skills/skills"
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
