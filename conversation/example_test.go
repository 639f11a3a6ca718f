package conversation_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
)

func sampleRegistry() *skills.Registry {
	files := fstest.MapFS{"tea/SKILL.md": {Data: []byte("---\nname: tea\ndescription: Brews tea.\nlicense: MIT\n---\nBrew $ARGUMENTS.\n")}}
	registry, err := skills.New(context.Background(), skills.Options{Roots: []skills.Root{skills.FS(files)}})
	if err != nil {
		log.Fatal(err)
	}
	return registry
}

func ExampleNew() {
	c := conversation.New(sampleRegistry(), conversation.Options{})
	// Send these, and c.IndexPrompt, with every request.
	for _, tool := range c.Tools() {
		fmt.Println(tool.Name)
	}
	// Output:
	// skills_list
	// skill_view
}

func ExampleConversation_Call() {
	c := conversation.New(sampleRegistry(), conversation.Options{})
	result, err := c.Call(context.Background(), "skills_list", json.RawMessage(`{}`))
	if err != nil {
		log.Fatal(err) // the host's trouble, and not for the model
	}
	fmt.Println(result.Text)
	// Output:
	// 1 skills. Load one with skill_view.
	// - tea: Brews tea.
}

func ExampleConversation_UserTurn() {
	c := conversation.New(sampleRegistry(), conversation.Options{})
	turn, err := c.UserTurn(context.Background(), "/tea oolong")
	if err != nil {
		log.Fatal(err)
	}
	// Add turn.Text to the user's message.
	for _, load := range turn.Loads {
		fmt.Println(load.Skill.Name, load.Args)
	}
	// Output: tea oolong
}

func ExampleConversation_Restore() {
	ctx := context.Background()
	c := conversation.New(sampleRegistry(), conversation.Options{
		OnEvent: func(e conversation.Event) { fmt.Println(e.Kind, e.Skill) },
	})
	if _, err := c.UserTurn(ctx, "/tea"); err != nil {
		log.Fatal(err)
	}
	// After a compaction, add the result's text to the summary.
	if _, err := c.Restore(ctx); err != nil {
		log.Fatal(err)
	}
	// Output:
	// load tea
	// restore tea
}

func ExampleConversation_Use() {
	license := conversation.Tool{
		Name:        "tea_license",
		InputSchema: json.RawMessage(`{"type": "object"}`),
		Run: func(ctx context.Context, c *conversation.Conversation, _ json.RawMessage) (conversation.Result, error) {
			skill, err := c.Use(ctx, "tea")
			if conversation.IsFault(err) {
				return conversation.Result{}, err
			}
			if err != nil {
				return conversation.Result{Text: err.Error(), IsError: true}, nil //nolint:nilerr // a mistake is for the model
			}
			return conversation.Result{Text: skill.License}, nil
		},
	}
	c := conversation.New(sampleRegistry(), conversation.Options{Tools: []conversation.Tool{license}})
	result, err := c.Call(context.Background(), "tea_license", nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Text)
	// Output: MIT
}

func ExampleState() {
	registry := sampleRegistry()
	c := conversation.New(registry, conversation.Options{})
	if _, err := c.UserTurn(context.Background(), "/tea"); err != nil {
		log.Fatal(err)
	}
	saved, err := json.Marshal(c.State())
	if err != nil {
		log.Fatal(err)
	}

	// Later, in any process that has the same skills:
	var opts conversation.Options
	if err := json.Unmarshal(saved, &opts.State); err != nil {
		log.Fatal(err)
	}
	resumed := conversation.New(registry, opts)
	fmt.Println(resumed.State().Loaded[0].ID)
	// Output: tea
}
