package lint_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"testing/fstest"

	"github.com/skills/skills"
	"github.com/skills/skills/lint"
)

var teaFiles = fstest.MapFS{"tea/SKILL.md": {Data: []byte(`---
name: tea
description: Brews tea. Use when the user is thirsty.
allowed-tools: Bash(kettle
---
Steep it as [the table](times.md) says.
`)}}

func ExampleCheck() {
	dir, err := os.MkdirTemp("", "skills")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := os.CopyFS(dir, teaFiles); err != nil {
		panic(err)
	}

	report, err := lint.Check(context.Background(), dir, lint.Options{})
	if err != nil {
		panic(err)
	}
	for _, finding := range report.Findings {
		fmt.Printf("line %d: %s\n", finding.Line, finding.Code)
	}
	// Output:
	// line 4: invalid-header
	// line 6: broken-link
}

func ExampleDiagnose() {
	ctx := context.Background()
	registry, err := skills.New(ctx, skills.Options{Roots: []skills.Root{skills.FS(teaFiles)}})
	if err != nil {
		log.Fatal(err)
	}
	diagnostics, err := lint.Diagnose(ctx, registry)
	if err != nil {
		log.Fatal(err)
	}
	for _, d := range diagnostics {
		fmt.Println(d.Skill, d.Line, d.Code)
	}
	// Output: tea 4 bad-list
}
