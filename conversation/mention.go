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
// pre-approves no tool. So is a "/name" in mid-message. "/skill:name" is written by
// no program, so it is the user's command anywhere outside code.

var (
	// endsCommand is what follows a word of a sentence, and startsCode what follows a variable.
	endsCommand = regexp.MustCompile(`^[,.:!?，。：！？]?(\s|\pL*[^\x00-\x7F]|$)`)
	startsCode  = regexp.MustCompile(`^[ \t]*(=|->|<<|\?\?|[-+*/.|&!<>:]=|\||&&|\d?>|[<+*] |-(eq|ne|gt|ge|lt|le)\b)`)
	// startsError is what a shell or an interpreter says of a variable.
	startsError = regexp.MustCompile(`(?i)^:?[ \t]*(` +
		`(is|was) (undefined|unset|null|nil|not (defined|declared|set|found|recognized))|` +
		`(command )?not found|unbound variable|parameter not set|ambiguous redirect|no such file or directory)\b`)
)

// dollarCommand reads the "$name" that s starts with, unless s reads as code or an error.
func (n *namer) dollarCommand(s string) (id, rest string, ok bool) {
	if !strings.HasPrefix(s, "$") {
		return "", "", false
	}
	word := wordOf(dollarName, s[1:])
	found, ok := n.mentioned(word)
	if !ok {
		return "", "", false
	}
	afterWord := s[len("$")+len(word):]
	rest = s[len("$")+len(found.word):]
	isPasted := startsCode.MatchString(afterWord) || startsError.MatchString(afterWord)
	if isPasted || !endsCommand.MatchString(rest) {
		return "", "", false
	}
	return found.id, strings.TrimLeft(rest, sentenceMarks), true
}

func isIndentedCode(message string) bool {
	message = strings.TrimLeft(message, "\r\n")
	return strings.HasPrefix(message, "    ") || strings.HasPrefix(message, "\t")
}

// references returns the skills that message names outside code, apart from those that it starts by invoking.
func (n *namer) references(message string, invoked []string) (refs []reference) {
	var inCode func(offset int) bool
	inPath := false // this word has had a slash that named no skill
	for at, r := range message {
		var ref reference
		var ok bool
		switch {
		case r == '$':
			ref, ok = n.dollarReference(message, at)
		case r == '/':
			if !inPath && slashStartsWord(message[:at]) {
				ref, ok = n.slashReference(message, at)
			}
			inPath = !ok
		case endsWord(r):
			inPath = false
		}
		if !ok || slices.Contains(invoked, ref.id) {
			continue
		}
		if inCode == nil { // most messages never need parsing
			inCode = outline.Code(message)
		}
		if inCode(at) {
			continue
		}
		earlier := slices.IndexFunc(refs, func(other reference) bool { return other.id == ref.id })
		switch {
		case earlier < 0 && len(invoked)+len(refs) == maxNamed:
			return refs
		case earlier < 0:
			refs = append(refs, ref)
		case ref.isCommand && !refs[earlier].isCommand:
			refs[earlier] = ref
		}
	}
	return refs
}

// dollarReference reads the "$name" at message[at].
func (n *namer) dollarReference(message string, at int) (reference, bool) {
	start := at + len("$")
	found, ok := n.mentioned(wordOf(dollarName, message[start:]))
	end := start + len(found.word)
	return reference{id: found.id, end: end}, ok && !isJoined(message[:at], message[end:])
}

// argsAfter returns the arguments of a command in mid-message: the rest of its line.
func argsAfter(rest string) string {
	if end := strings.IndexAny(rest, lineEnds); end >= 0 {
		rest = rest[:end]
	}
	return strings.TrimSpace(strings.TrimLeft(rest, sentenceMarks+`)]"'`))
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
		hint := fmt.Sprintf("The message names the skill %s, which only the user can invoke. "+
			"If they meant that skill, tell them to start a message with /%s.", text.Inline(id), text.Inline(r.commandName(id)))
		return invocation{answer: notice(hint)}, nil
	}
	if err != nil {
		return refused(err)
	}
	in, err := r.prepare(ctx, Load{Skill: s}, false)
	in.isMention = true
	return in, err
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
