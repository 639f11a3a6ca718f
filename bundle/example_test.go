package bundle_test

import (
	"errors"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
)

func ExampleNew() {
	skill, _, err := skills.Parse(fstest.MapFS{
		"tea/SKILL.md": {Data: []byte("---\nname: Brew Tea\ndescription: Use when: <thirsty>\n---\nBoil water.\n")},
	}, "tea")
	if err != nil {
		log.Fatal(err)
	}

	b, err := bundle.New(skill, bundle.Options{})
	if err != nil {
		log.Fatal(err)
	}
	data, err := b.ReadFile("SKILL.md")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", data)

	var refused *bundle.TargetError
	if _, err := bundle.New(skill, bundle.Options{Target: bundle.ClaudeAI}); errors.As(err, &refused) {
		fmt.Println(refused.Target, refused.Problems)
	}
	// Output:
	// ---
	// name: brew-tea
	// description: "Use when: <thirsty>"
	// ---
	// Boil water.
	// claude.ai [the description has angle brackets]
}
