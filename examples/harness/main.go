// Harness is a small agent loop with skills. It shows the three levels at which
// a model meets a skill, and what each costs. The model is a scripted stand-in,
// so it needs no key; examples/integrations has the same loop on real SDKs.
package main

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"log"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
)

//go:embed skills
var samples embed.FS

// script is what the stand-in does: the calls that a model would make.
var script = []struct{ title, tool, args string }{
	{"Level 2: the model loads a skill", "skill_view", `{"name": "brew-tea"}`},
	{"Level 3: it reads one section of a reference", "skill_view", `{"name": "brew-tea", "path": "references/times.md#oolong"}`},
	{"A second load costs only a note", "skill_view", `{"name": "brew-tea"}`},
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	// A real harness would use skills.StandardRoots(projectDir), and run registry.Watch.
	registry, err := skills.New(ctx, skills.Options{Roots: []skills.Root{skills.FS(samples)}})
	if err != nil {
		return err
	}
	c := conversation.New(registry, conversation.Options{})
	fmt.Println("The model here is a scripted stand-in.")
	show("Level 1: the index, in the system prompt", c.IndexPrompt())

	fmt.Println("\nUser: How do I brew oolong?")
	for _, call := range script {
		result, err := c.Call(ctx, call.tool, json.RawMessage(call.args))
		if err != nil {
			return err
		}
		show(call.title+"\n   "+call.tool+" "+call.args, result.Text)
	}
	fmt.Println("\nModel: Use 3 g a cup, at 90 °C, for 3 minutes.")

	const message = "/unit-convert 2 cups of flour"
	fmt.Println("\nUser:", message)
	result, err := c.UserTurn(ctx, message)
	if err != nil {
		return err
	}
	show("A slash command adds the skill to the user's message", result.Text)
	return nil
}

func show(title, text string) {
	fmt.Printf("\n== %s (about %d tokens)\n%s\n", title, skills.EstimateTokens(text), text)
}
