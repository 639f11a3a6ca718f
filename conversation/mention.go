package conversation

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/outline"
	"github.com/skills/skills/internal/core/text"
)

// "$name" is how Codex's users name a skill, and also how PHP, Perl and shells
// name a variable, so it comes in pasted code and error messages. Only as the
// first word of a message is it the user's command. Anywhere else it is a
// mention, which has no more authority than the model's own choice, and less: it
// pre-approves no tool.

// maxTried is how many different $words of one message are looked up.
const maxTried = 1000

var (
	dollarName = regexp.MustCompile(`^\$(\pL(?:[\pL\pN_:-]{0,200}[\pL\pN])?)`)
	// endsCommand is what follows a word of a sentence, and startsCode what follows a variable.
	endsCommand = regexp.MustCompile(`^[,.:!?，。：！？]?(\s|\pL*[^\x00-\x7F]|$)`)
	startsCode  = regexp.MustCompile(`^[ \t]*(=|->|<<|\?\?|[-+*/.|&!<>:]=|\||&&|\d?>|[<+*] |-(eq|ne|gt|ge|lt|le)\b)`)
	// startsError is what a shell or an interpreter says of a variable.
	startsError = regexp.MustCompile(`(?i)^:?[ \t]*(` +
		`(is|was) (undefined|unset|null|nil|not (defined|declared|set|found|recognized))|` +
		`(command )?not found|unbound variable|parameter not set|ambiguous redirect|no such file or directory)\b`)
)

// dollarWord returns the word after the $ that s starts with, or "".
func dollarWord(s string) string {
	match := dollarName.FindStringSubmatch(s[:min(len(s), 1000)])
	if match == nil {
		return ""
	}
	return match[1]
}

// dollarSkill returns the ID of the skill that $word names for a user.
func (c *Conversation) dollarSkill(word string) (id string, ok bool) {
	info, err := c.registry.Lookup(word)
	if err != nil || info.ModelOnly {
		return "", false
	}
	isVariable := word == strings.ToUpper(word) && word != info.Name // such as $PATH
	return info.ID, !isVariable
}

// dollarCommand reads the "$name" that s starts with, unless s reads as code or an error.
func (c *Conversation) dollarCommand(s string) (id, rest string, ok bool) {
	word := dollarWord(s)
	if word == "" {
		return "", "", false
	}
	rest = s[len("$")+len(word):]
	isPasted := startsCode.MatchString(rest) || startsError.MatchString(rest)
	if isPasted || !endsCommand.MatchString(rest) {
		return "", "", false
	}
	id, ok = c.dollarSkill(word)
	return id, strings.TrimLeft(rest, ",.:!?，。：！？"), ok
}

func isIndentedCode(message string) bool {
	message = strings.TrimLeft(message, "\r\n")
	return strings.HasPrefix(message, "    ") || strings.HasPrefix(message, "\t")
}

// mentions returns the skills that message names with a $, outside code and apart from those that it invokes.
func (c *Conversation) mentions(message string, invoked []string) (ids []string) {
	var inCode func(offset int) bool
	settled := map[string]bool{}
	for at := 0; len(invoked)+len(ids) < maxNamed && len(settled) < maxTried; at++ {
		next := strings.IndexByte(message[at:], '$')
		if next < 0 {
			break
		}
		at += next
		word := dollarWord(message[at:])
		if word == "" || settled[word] || isJoined(message[:at], message[at+len("$")+len(word):]) {
			continue
		}
		id, ok := c.dollarSkill(word)
		if !ok || slices.Contains(invoked, id) || slices.Contains(ids, id) {
			settled[word] = true
			continue
		}
		if inCode == nil { // most messages never need parsing
			inCode = outline.Code(message)
		}
		if !inCode(at) {
			ids = append(ids, id)
		}
	}
	return ids
}

// isJoined reports whether the text around a $word makes it part of something else: US$5, \$a, $dir/file or $a=1.
func isJoined(before, after string) bool {
	if strings.HasPrefix(after, "/") || strings.HasPrefix(after, "=") {
		return true
	}
	last, _ := utf8.DecodeLastRuneInString(before)
	isLatinLetter := last < utf8.RuneSelf && unicode.IsLetter(last)
	return isLatinLetter || last == '\\' || last == '$'
}

// loadMentioned loads a skill as the model would, and takes its grants away.
func (c *Conversation) loadMentioned(ctx context.Context, id string) Result {
	s, err := c.open(id, false)
	if errors.Is(err, skills.ErrManualOnly) {
		return notice(fmt.Sprintf("The message has a $ before the name of the skill %s, which only the user can invoke. "+
			"If they meant that skill, tell them to start a message with /%s.", text.Inline(id), text.Inline(c.commandName(id))))
	}
	var r Result
	if err != nil {
		r = failure(err)
	} else {
		r = c.invoke(ctx, Load{Skill: s}, false)
	}
	if r.IsError {
		return notice("The message mentions a skill that was not loaded: " + r.Text + ".")
	}
	for _, l := range r.Loads {
		l.Skill.AllowedTools = nil
	}
	return r
}
