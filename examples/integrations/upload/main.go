// Upload sends a skill to a vendor that runs skills itself.
//
//	upload anthropic DIR          creates it in Anthropic's Skills API
//	upload openai DIR MESSAGE     asks OpenAI with the skill inline
package main

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
)

func main() {
	answer, err := run(context.Background(), os.Args[1:])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer)
}

func run(ctx context.Context, args []string) (string, error) {
	usage := errors.New("usage: upload anthropic DIR, or upload openai DIR MESSAGE")
	if len(args) < 2 {
		return "", usage
	}
	dir, err := filepath.Abs(args[1])
	if err != nil {
		return "", err
	}
	skill, _, err := skills.Parse(os.DirFS(filepath.Dir(dir)), filepath.Base(dir))
	switch {
	case err != nil:
		return "", err
	case args[0] == "anthropic":
		return toAnthropic(ctx, skill)
	case args[0] == "openai" && len(args) == 3:
		return withOpenAI(ctx, skill, args[2])
	}
	return "", usage
}

// toAnthropic returns the ID of the new skill.
func toAnthropic(ctx context.Context, skill *skills.Skill) (string, error) {
	b, err := bundle.New(skill, bundle.Options{Target: bundle.AnthropicAPI})
	if err != nil {
		return "", err
	}
	var files []io.Reader
	for _, f := range b.Files {
		data, err := b.ReadFile(f.Path)
		if err != nil {
			return "", err
		}
		files = append(files, anthropic.File(bytes.NewReader(data), b.Name+"/"+f.Path, "application/octet-stream"))
	}
	client := anthropic.NewClient()
	created, err := client.Skills.New(ctx, anthropic.SkillNewParams{Files: files})
	if err != nil {
		return "", err
	}
	return created.ID, nil
}

func withOpenAI(ctx context.Context, skill *skills.Skill, message string) (string, error) {
	b, err := bundle.New(skill, bundle.Options{Target: bundle.OpenAIAPI})
	if err != nil {
		return "", err
	}
	var archive bytes.Buffer
	if err := b.Write(&archive, bundle.ArchiveOptions{Format: bundle.Zip}); err != nil {
		return "", err
	}
	container := responses.ContainerAutoParam{Skills: []responses.ContainerAutoSkillUnionParam{{OfInline: &responses.InlineSkillParam{
		Name: b.Name, Description: b.Description,
		Source: responses.InlineSkillSourceParam{Data: base64.StdEncoding.EncodeToString(archive.Bytes())},
	}}}}
	client := openai.NewClient()
	reply, err := client.Responses.New(ctx, responses.ResponseNewParams{
		Model: openai.ChatModelGPT6Sol,
		Input: responses.ResponseNewParamsInputUnion{OfString: openai.String(message)},
		Tools: []responses.ToolUnionParam{{OfShell: &responses.FunctionShellToolParam{
			Environment: responses.FunctionShellToolEnvironmentUnionParam{OfContainerAuto: &container},
		}}},
	})
	if err != nil {
		return "", err
	}
	return reply.OutputText(), nil
}
