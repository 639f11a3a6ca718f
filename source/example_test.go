package source_test

import (
	"context"
	"fmt"
	"io/fs"
	"log"

	"github.com/skills/skills"
	"github.com/skills/skills/source"
	"github.com/skills/skills/source/sourcetest"
)

func ExampleMemory() {
	var memory source.Memory
	err := memory.Put(source.Skill{
		Name:        "refunds",
		Description: "Use when: a customer wants money back.",
		Body:        "Follow policy.md.",
		Files:       map[string]source.File{"policy.md": {Data: []byte("Within 30 days.")}},
	})
	if err != nil {
		log.Fatal(err)
	}
	registry, err := skills.New(context.Background(), skills.Options{Roots: []skills.Root{skills.From(&memory)}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(registry.List()[0].Description)
	// Output: Use when: a customer wants money back.
}

// table stands for a database table with one SKILL.md in each row.
type table map[string]row

type row struct{ revision, markdown string }

func (t table) List(context.Context, string) (source.Listing, error) {
	var listing source.Listing
	for key, r := range t {
		listing.Items = append(listing.Items, source.Item{Key: key, Revision: r.revision, Head: []byte(r.markdown), HeadComplete: true})
	}
	return listing, nil
}

func (t table) Files(_ context.Context, key, _ string) (fs.FS, error) {
	r, ok := t[key]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return source.FS(map[string]source.File{source.SkillFile: {Data: []byte(r.markdown)}})
}

func ExampleSource() {
	src := table{"tea": {"1", "---\nname: tea\ndescription: Brews tea.\n---\nBoil water.\n"}}
	fmt.Println(sourcetest.TestSource(context.Background(), src, sourcetest.Options{}))
	// Output: <nil>
}

func ExampleSkill_Markdown() {
	markdown, err := source.Skill{Name: "deploy", Description: "Ships it.", Body: "Push.", ManualOnly: true}.Markdown()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(markdown))
	// Output:
	// ---
	// name: "deploy"
	// description: "Ships it."
	// disable-model-invocation: true
	// ---
	// Push.
}
