package conversation

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/outline"
	"github.com/skills/skills/internal/text"
)

// maxNamed is how many skills one message can invoke.
const maxNamed = 16

// UserTurn returns what to add to a user's message, which the harness sends as it is:
//
//   - skills that were added, changed or removed since the last turn;
//   - the skills that it invokes. "/name args" and "/skill:name args" count at its
//     start, where several may be stacked and share the arguments, and "$name"
//     anywhere outside code;
//   - otherwise, if the index is over its budget, the skills that match it well.
//
// Anything that only looks like an invocation, such as a path, a price, $PATH or
// /help, is left alone. IsError means that a command was refused.
func (c *Conversation) UserTurn(ctx context.Context, message string) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	names, args := c.commands(message)
	commanded := len(names)
	names = c.mentions(message, names)
	var own Result
	refused := false
	for i, name := range names {
		if i == commanded {
			args = ""
		}
		part := c.invokeAsUser(ctx, name, args)
		if part.IsError {
			refused, part = true, notice("The user asked for a skill that was not loaded: "+part.Text+".")
		}
		own.add(part)
	}
	if len(names) == 0 {
		var err error
		if own, err = c.suggest(ctx, message); err != nil {
			return Result{}, err
		}
	}
	r := c.announce()
	r.add(c.stale())
	r.add(own)
	r.IsError = refused
	return r, nil
}

func (c *Conversation) invokeAsUser(ctx context.Context, name, args string) Result {
	s, err := c.registry.OpenAsUser(name)
	if err == nil && s.ModelOnly {
		err = fmt.Errorf("%s is not a command: only the model loads it", text.Inline(s.ID))
	}
	if err != nil {
		return failure(err)
	}
	return c.invoke(ctx, Load{Skill: s, Args: args, ByUser: true}, false)
}

// commands returns the skills that message starts by invoking, and the rest of it.
func (c *Conversation) commands(message string) (names []string, args string) {
	for args = strings.TrimSpace(message); strings.HasPrefix(args, "/") && len(names) < maxNamed; {
		end := strings.IndexFunc(args, unicode.IsSpace)
		if end < 0 {
			end = len(args)
		}
		name, explicit := strings.CutPrefix(args[1:end], "skill:")
		if !explicit && slices.Contains(c.opts.Commands, name) {
			break
		}
		if info, err := c.registry.Lookup(name); err == nil {
			name = info.ID
		} else if !explicit && !c.skipped(name) {
			break
		}
		args = strings.TrimSpace(args[end:])
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, args
}

// skipped reports whether name is a skill that could not be loaded, so that the user learns why.
func (c *Conversation) skipped(name string) bool {
	return name != "" && slices.ContainsFunc(c.registry.Diagnostics(), func(d skills.Diagnostic) bool {
		return d.Severity == skills.SeverityError && strings.EqualFold(d.Skill, name)
	})
}

var mention = regexp.MustCompile(`^\$(\pL(?:[\pL\pN_:-]{0,200}[\pL\pN])?)`)

// mentions adds to names the skills that message names with a $.
func (c *Conversation) mentions(message string, names []string) []string {
	var inCode func(int) bool
	tried := map[string]bool{}
	for i := 0; len(names) < maxNamed && len(tried) < 1000; i++ {
		n := strings.IndexByte(message[i:], '$')
		if n < 0 {
			break
		}
		i += n
		m := mention.FindStringSubmatch(message[i:min(len(message), i+1000)])
		if m == nil || tried[m[1]] || i > 0 && (message[i-1] == '\\' || message[i-1] == '$' || message[i-1] < 0x80 && unicode.IsLetter(rune(message[i-1]))) ||
			strings.HasPrefix(message[i+len(m[0]):], "/") || strings.HasPrefix(message[i+len(m[0]):], "=") {
			continue
		}
		info, err := c.registry.Lookup(m[1])
		if variable := m[1] == strings.ToUpper(m[1]) && m[1] != info.Name; err != nil || variable || info.ModelOnly || slices.Contains(names, info.ID) {
			tried[m[1]] = true
			continue
		}
		if inCode == nil {
			inCode = outline.Code(message)
		}
		if !inCode(i) {
			names = append(names, info.ID)
		}
	}
	return names
}

// suggest names the skills that match message, where the index could not describe all.
func (c *Conversation) suggest(ctx context.Context, message string) (Result, error) {
	c.mu.Lock()
	over := c.state.Catalog.OverBudget
	c.mu.Unlock()
	if !over || strings.HasPrefix(message, "/") && !strings.ContainsFunc(message, unicode.IsSpace) {
		return Result{}, nil
	}
	matches := slices.DeleteFunc(c.registry.Search(message, 10), func(m skills.Match) bool {
		_, loaded := c.loaded(m.ID)
		return loaded
	})
	if c.opts.Select == nil {
		matches = slices.DeleteFunc(matches, func(m skills.Match) bool { return !m.Strong() })
		matches = matches[:min(len(matches), 3)]
	} else if len(matches) > 0 {
		var err error
		if matches, err = c.opts.Select(ctx, message, matches); err != nil {
			return Result{}, fmt.Errorf("conversation: select: %w", err)
		}
	}
	list := ""
	for _, m := range matches {
		list += entry(m.Info)
	}
	return suggestion("this request", list), nil
}

func suggestion(subject, list string) Result {
	if list == "" {
		return Result{}
	}
	return notice("These skills may help with " + subject + ". Load one with " + ViewTool + " only if it fits:" + list + "\n")
}

// FilesUsed reports files that the model is working on. It returns text for the
// result of the tool that used them: the skills whose paths match, each named
// once. A pattern may match at any depth.
func (c *Conversation) FilesUsed(paths ...string) Result {
	list, n := "", 0
	for _, info := range c.registry.List() {
		if info.ManualOnly || n == maxNamed || !matchesAny(info.Paths, paths) {
			continue
		}
		c.mu.Lock()
		if c.find(info.ID) < 0 && !slices.Contains(c.state.Suggested, info.ID) {
			c.state.Suggested, list, n = append(c.state.Suggested, info.ID), list+entry(info), n+1
		}
		c.mu.Unlock()
	}
	return suggestion("these files", list)
}

// matchesAny reports whether a path matches the patterns. As in a .gitignore, the
// last that matches decides, and one that starts with ! excludes.
func matchesAny(patterns, paths []string) bool {
	return len(patterns) > 0 && slices.ContainsFunc(paths, func(path string) (matched bool) {
		for _, pattern := range patterns {
			pattern, excludes := strings.CutPrefix(pattern, "!")
			if pattern = "**/" + strings.TrimLeft(strings.TrimPrefix(pattern, "./"), "/"); strings.HasSuffix(pattern, "/") {
				pattern += "**"
			}
			// Alternatives multiply, so a pattern with many is passed over, as is a malformed one.
			if strings.Count(pattern, "{") <= 6 && doublestar.MatchUnvalidated(pattern, strings.TrimLeft(filepath.ToSlash(path), "/")) {
				matched = !excludes
			}
		}
		return matched
	})
}

// A Command is a skill as the user invokes it.
type Command struct {
	Name         string `json:"name"` // what to type after the slash
	Description  string `json:"description"`
	ArgumentHint string `json:"argumentHint,omitempty"`
}

// Commands returns the skills that the user may invoke, for autocomplete. Each
// text is one line, safe for a terminal.
func (c *Conversation) Commands() []Command {
	var commands []Command
	for _, info := range c.registry.List() {
		name := strings.ReplaceAll(info.Name, " ", "-")
		if slices.Contains(c.opts.Commands, name) {
			name = "skill:" + name
		}
		if !info.ModelOnly {
			commands = append(commands, Command{name, text.Line(info.Description), text.Line(info.ArgumentHint)})
		}
	}
	return commands
}
