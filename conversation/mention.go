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
	info, err := c.Registry().Lookup(word)
	if isVariable := word == strings.ToUpper(word) && word != info.Name; isVariable { // such as $PATH
		return "", false
	}
	if IsFault(err) { // it is a skill, and opening it reports the outage
		return word, true
	}
	return info.ID, err == nil && !info.ModelOnly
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
		if word == "" || settled[word] {
			continue
		}
		end := at + len("$") + len(word)
		if isJoined(message[:at], message[end:]) {
			continue
		}
		id, ok := c.dollarSkill(word)
		isRepeat := slices.Contains(invoked, id) || slices.Contains(ids, id)
		if !ok || isRepeat {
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

// prepareMention prepares a skill as the model would load it. Its error is always a fault.
func (r *request) prepareMention(ctx context.Context, id string) (invocation, error) {
	s, err := r.open(ctx, id)
	if errors.Is(err, skills.ErrManualOnly) {
		hint := fmt.Sprintf("The message has a $ before the name of the skill %s, which only the user can invoke. "+
			"If they meant that skill, tell them to start a message with /%s.", text.Inline(id), text.Inline(r.commandName(id)))
		return invocation{answer: notice(hint)}, nil
	}
	if err != nil {
		return refused(err)
	}
	return r.prepare(ctx, Load{Skill: s}, false)
}

// asMention takes the grants away from a load's result. A mention that fails is no mistake of the user's.
func asMention(loaded Result) Result {
	if loaded.IsError {
		return notice("The message mentions a skill that was not loaded: " + loaded.Text + ".")
	}
	for _, l := range loaded.Loads {
		l.Skill.AllowedTools = nil
	}
	return loaded
}
