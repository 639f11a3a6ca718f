// Harness shows the three levels at which a model meets a skill, and what each costs.
// The model is a scripted stand-in, so it needs no key.
package main

import (
	"context"
	"embed"
	"fmt"
	"log"

	"github.com/skills/skills"
)

//go:embed skills
var samples embed.FS

func main() {
	registry, err := skills.New(context.Background(), skills.Options{Roots: []skills.Root{skills.FS(samples)}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("The model here is a scripted stand-in. The user asks: How do I brew oolong?")
	show("Level 1, the index in the system prompt", registry.IndexPrompt())
	skill, err := registry.Open("brew-tea")
	if err != nil {
		log.Fatal(err)
	}
	show("Level 2, the model loads brew-tea", skill.Prompt())
	page, err := registry.Read("brew-tea", "references/times.md#oolong")
	if err != nil {
		log.Fatal(err)
	}
	show("Level 3, the model reads a reference", page.Prompt())
}

func show(title, text string) {
	fmt.Printf("\n== %s: about %d tokens\n%s\n", title, skills.EstimateTokens(text), text)
}
