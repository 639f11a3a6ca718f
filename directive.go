package skills

import (
	"context"
	"fmt"
	"strings"

	"github.com/skills/skills/internal/core/placeholder"
	"github.com/skills/skills/internal/core/text"
)

const (
	maxDirectives      = 100
	maxDirectiveOutput = 128 << 10
	maxSkillOutput     = 512 << 10 // of all its directives
)

// A Directive is a place where a skill's author asks for the output of a command
// or the text of a file. Exactly one of Command and Path is set.
type Directive struct {
	Skill *Skill
	// Command is what a !`command` or a fence tagged ! holds, for a POSIX shell.
	// Its placeholders are filled in and quoted.
	Command string
	// Path is what follows the @ of an @file, with its placeholders filled in.
	// An argument may have chosen it, so it can lead anywhere.
	Path string
}

// A DirectiveFunc returns the text to put in a directive's place.
type DirectiveFunc func(context.Context, Directive) (string, error)

// RenderDirectives is [Skill.Render] with each directive replaced by what expand
// returns for it. They are found before anything is filled in, so no argument,
// variable or output can make one. Output is cut at 128 KiB, and at 512 KiB for the skill.
//
// expand is called in order, and never for an Untrusted skill or with
// [RenderOptions.ArgsGivenEarlier]. Its first error is returned, wrapped, with no
// text. A skill with over 100 directives is [ErrTooLarge]. A nil expand is Render.
func (s *Skill) RenderDirectives(ctx context.Context, opts RenderOptions, expand DirectiveFunc) (string, error) {
	if expand == nil || s.Untrusted || opts.ArgsGivenEarlier {
		return s.Render(opts), nil
	}
	values := s.values(opts)
	page := s.firstPage()
	calls, err := s.directiveCalls(page.Shown(), values)
	if err != nil {
		return "", err
	}
	var edits []placeholder.Edit
	room := maxSkillOutput
	for _, call := range calls {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		output, err := expand(ctx, call.directive)
		if err != nil {
			return "", directiveError(call.place, err)
		}
		output = cutOutput(output, min(room, maxDirectiveOutput))
		room = max(0, room-len(output))
		edits = append(edits, placeholder.Edit{Start: call.place.Start, End: call.place.End, Text: output})
	}
	return s.renderPage(page, values, edits), nil
}

type directiveCall struct {
	place     placeholder.Directive
	directive Directive
}

// directiveCalls fills in every directive of body, so that none is run if one cannot be.
func (s *Skill) directiveCalls(body string, values placeholder.Values) ([]directiveCall, error) {
	places := placeholder.Directives(body)
	if len(places) > maxDirectives {
		return nil, fmt.Errorf("%w: it has %d directives, and the limit is %d", ErrTooLarge, len(places), maxDirectives)
	}
	var calls []directiveCall
	for _, place := range places {
		if place.IsFile {
			if path, ok := values.Path(place.Source); ok {
				calls = append(calls, directiveCall{place, Directive{Skill: s, Path: path}})
			}
			continue
		}
		command, err := values.Command(place.Source)
		if err != nil {
			return nil, directiveError(place, err)
		}
		if command != "" {
			calls = append(calls, directiveCall{place, Directive{Skill: s, Command: command}})
		}
	}
	return calls, nil
}

func directiveError(place placeholder.Directive, err error) error {
	return fmt.Errorf("the directive %q failed: %w", text.Clip(place.Source, 200), err)
}

func cutOutput(output string, limit int) string {
	if len(output) <= limit {
		return strings.ToValidUTF8(strings.TrimRight(output, "\r\n"), "\uFFFD")
	}
	kept := strings.ToValidUTF8(output[:limit], "")
	return fmt.Sprintf("%s\n[Cut here: the whole has %d bytes.]", kept, len(output))
}
