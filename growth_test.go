package skills_test

import (
	"encoding/json"
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/lint"
)

// A shape makes about size bytes of text that is hard on a parser.
type shape func(size int) string

func repeated(unit string) shape {
	return func(size int) string { return strings.Repeat(unit, size/len(unit)) }
}

// counted joins unit(1), unit(2) and so on.
func counted(unit func(n int) string) shape {
	return func(size int) string {
		var b strings.Builder
		for n := 1; b.Len() < size; n++ {
			b.WriteString(unit(n))
		}
		return b.String()
	}
}

// halves gives half of the size to each side of middle.
func halves(left, middle, right string) shape {
	return func(size int) string { return repeated(left)(size/2) + middle + repeated(right)(size/2) }
}

func within(before string, inner shape, after string) shape {
	return func(size int) string { return before + inner(size) + after }
}

// No shape leaves a fence or comment open, so what follows it is ordinary Markdown.
var shapes = []struct {
	name string
	make shape
}{
	{"escaped backticks", repeated("\\``\n")},
	{"rising backticks", counted(func(n int) string { return "e" + strings.Repeat("`", n) })},
	{"code spans", repeated("`a` ")},
	{"nested brackets", halves("[", "a", "]")},
	{"nested images", halves("![", "a", "](b)")},
	{"unclosed links", repeated("[a](b")},
	{"unclosed images", repeated("![[]()")},
	{"unclosed angles", repeated("[a](<b")},
	{"unclosed titles", repeated("[a](b (\n")},
	{"definitions", counted(func(n int) string { return fmt.Sprintf("[r%d]: b\n", n) })},
	{"references", repeated("[far] [a][b]\n")},
	{"long definition", within("[a]: ", halves("x", "\n\n", "[a] "), "")},
	{"broken links", repeated("[a](gone.md)\n")},
	{"nested emphasis", halves("*a **a ", "b", " a** a*")},
	{"unmatched emphasis", repeated("*a_ ")},
	{"nested quotes", within("", repeated(">"), " a")},
	{"lazy lines", halves("> ", "", "a\n")},
	{"nested items", within("", repeated("- "), "a")},
	{"indented lists", counted(func(n int) string { return strings.Repeat("  ", n) + "* a\n" })},
	{"blank lines in lists", halves("- ", "a", "\n")},
	{"long list", repeated("1. a\n\n")},
	{"tabs", halves("-\t", "a\n", "\t")},
	{"long fence", within("```\n", repeated("# a\n"), "```")},
	{"unclosed comments", repeated("a <!--")},
	{"long comment", within("<!--\n", repeated("# a\n\n"), "-->")},
	{"HTML blocks", repeated("<div>\n\n<a\n")},
	{"long tag", within("<a", repeated(" b=c"), "")},
	{"underlined headings", repeated("a\n=\n")},
	{"equal headings", repeated("# a\n")},
	{"colliding anchors", counted(func(n int) string { return fmt.Sprintf("# a-%d\n# a\n", n) })},
	{"markup in headings", repeated("# " + strings.Repeat("*[a](_`<", 20) + "\n")},
	{"one long line", repeated("word ")},
	{"dollars", repeated("$")},
	{"unclosed braces", repeated("${")},
	{"positions", repeated("$1 ")},
	{"escaped arguments", repeated(`\$ARGUMENTS `)},
	{"mentions in code", repeated("`$kite` ")},
	{"quotation marks", repeated(`"a ='`)},
}

// document has a heading, a link and a placeholder on each side of middle.
func document(middle string) string {
	return "# Before\n\nOpen $0 and [one][far].\n\n" + middle +
		"\n\n# After\n\nOpen $1 and [two](two.md), not `$0 [three](three.md)`.\n\n[far]: one.md\n"
}

func withReference(t testing.TB, markdown string) (r *skills.Registry, dir string) {
	return Registry(t, Files{"kite/SKILL.md": Skill("kite") + "See x.md.\n", "kite/x.md": markdown})
}

func withBody(markdown string) *skills.Skill {
	s := &skills.Skill{Body: markdown}
	s.Name = "kite"
	s.ArgumentHint = "from to"
	return s
}

func userTurn(t testing.TB, r *skills.Registry, message string) string {
	return Must(conversation.New(r, conversation.Options{}).UserTurn(t.Context(), message)).Text
}

func TestHardMarkdownHidesNothingAroundIt(t *testing.T) {
	for _, shape := range shapes {
		t.Run(shape.name, func(t *testing.T) {
			middle := shape.make(40_000)
			r, dir := withReference(t, document(middle))

			Contains(t, string(Must(r.Read("kite", "x.md#before")).Data), "Open $0", "!# After")
			Contains(t, string(Must(r.Read("kite", "x.md#after")).Data), "Open $1", "!# Before")

			var findings strings.Builder
			for _, d := range Must(lint.Check(t.Context(), dir, lint.Options{})).Findings {
				findings.WriteString(d.Message + "\n")
			}
			Contains(t, findings.String(), "link to one.md", "link to two.md", "!three.md")

			prompt := withBody(document(middle)).Render(skills.RenderOptions{Args: "north south"})
			Contains(t, prompt, "Open north and", "Open south and", "not `$0")

			Contains(t, userTurn(t, r, "Use $kite now.\n\n"+middle), "Body of kite")
			Contains(t, userTurn(t, r, middle+"\n\nUse $kite now."), "Body of kite")
			Contains(t, userTurn(t, r, middle+"\n\nNot `$kite` now."), "!Body of kite")
		})
	}
}

func TestLongBlocksKeepTheirMeaning(t *testing.T) {
	lines := strings.Repeat("  # Inside\n  Open $0 now.\n\n", 50_000)
	for name, c := range map[string]struct{ markdown, want string }{
		"fence": {"```\n" + lines + "```", "!  Open north"},
		"list":  {"- Item\n" + lines, "!  Open $0"},
	} {
		t.Run(name, func(t *testing.T) {
			r, _ := withReference(t, document(c.markdown))
			Contains(t, string(Must(r.Read("kite", "x.md#*")).Data), "#before", "#after", "!#inside")
			Contains(t, withBody(document(c.markdown)).Render(skills.RenderOptions{Args: "north"}), c.want)
		})
	}
}

// A use prepares a call of the library with some input, and returns the call.
type use func(b *testing.B, input string) func()

// BenchmarkGrowth fails where ten times the input takes over 15 times the
// processor time. It does its own repeating, so -benchtime has no effect.
func BenchmarkGrowth(b *testing.B) {
	if cpuSeconds() == 0 {
		b.Skip("processor time is not measured on this system")
	}
	// A body that outgrows its page also gets an outline, so both of its sizes must be past that step.
	const short, paged = 20_000, 300_000
	markdownUses := []struct {
		name string
		size int
		use  use
	}{
		{"lint", short, func(b *testing.B, markdown string) func() {
			_, dir := withReference(b, document(markdown))
			return func() { Must(lint.Check(b.Context(), dir, lint.Options{})) }
		}},
		{"outline", short, func(b *testing.B, markdown string) func() {
			r, _ := withReference(b, document(markdown))
			return func() { Must(r.Read("kite", "x.md#*")) }
		}},
		{"arguments", paged, func(_ *testing.B, markdown string) func() {
			s := withBody(document(markdown))
			opts := skills.RenderOptions{Args: "north south " + markdown}
			return func() { s.Render(opts) }
		}},
		{"UserTurn", short, func(b *testing.B, markdown string) func() {
			r, _ := withReference(b, "")
			message := markdown + "\n\nUse $kite now."
			return func() { userTurn(b, r, message) }
		}},
	}
	for _, shape := range shapes {
		for _, u := range markdownUses {
			checkGrowth(b, shape.name+"/"+u.name, u.use, shape.make, u.size)
		}
	}

	// A path may have 100 levels, so a level here has 40 bytes.
	for _, path := range []struct{ name, unit string }{
		{"folders", strings.Repeat("a", 39) + "/"},
		{"parents", strings.Repeat("a", 76) + "/../"},
		{"fragments", "a#"},
		{"placeholders", "${"},
	} {
		checkPath(b, "path of "+path.name+"/Read", readPath, repeated(path.unit))
		checkPath(b, "path of "+path.name+"/skill_view", viewPath, repeated(path.unit))
	}
}

// readPath and viewPath ask for a file that is not there, and return what they are told.
func readPath(_ *testing.B, r *skills.Registry, path string) string {
	_, err := r.Read("kite", path)
	return fmt.Sprint(err)
}

func viewPath(b *testing.B, r *skills.Registry, path string) string {
	args := Must(json.Marshal(map[string]string{"name": "kite", "path": path}))
	return Must(conversation.New(r, conversation.Options{}).Call(b.Context(), conversation.ViewTool, args)).Text
}

func checkPath(b *testing.B, name string, ask func(*testing.B, *skills.Registry, string) string, path shape) {
	r, _ := withReference(b, "")
	asking := func(b *testing.B, input string) func() {
		return func() { ask(b, r, input) }
	}
	checkGrowth(b, name, asking, path, 400)
	Contains(b, ask(b, r, path(4000)), "!4096")
	Contains(b, ask(b, r, path(4200)), "4096")
}

const maxGrowth = 15

// checkGrowth compares the cost of size bytes with that of ten times as many.
func checkGrowth(b *testing.B, name string, prepare use, input shape, size int) {
	var small, large float64
	b.Run(name, func(b *testing.B) {
		if small == 0 { // the testing package calls this several times
			small, large = leastTimes(prepare(b, input(size)), prepare(b, input(10*size)))
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(large/small, "growth")
		b.ReportMetric(large*1e6/float64(10*size), "cpu-s/MB")
		if large > maxGrowth*small {
			b.Errorf("ten times the input takes %.1f times as long", large/small)
		}
	})
}

// leastTimes returns the processor time of each call. Other programs can only
// add to a time, so it keeps the least of several, and measures for longer
// before it believes a bad ratio.
func leastTimes(callSmall, callLarge func()) (small, large float64) {
	const minRounds, maxRounds = 3, 12
	small = math.Inf(1)
	large = math.Inf(1)
	for round := 1; round <= maxRounds; round++ {
		small = min(small, cpuPerCall(callSmall))
		large = min(large, cpuPerCall(callLarge))
		if round >= minRounds && large <= maxGrowth*small {
			break
		}
	}
	return small, large
}

// cpuPerCall times call without the garbage collector, which would run in a
// large case and not in a small one.
func cpuPerCall(call func()) float64 {
	const enough = 0.01 // seconds, well over the clock's step
	runtime.GC()
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	start := cpuSeconds()
	for calls := 1.0; ; calls++ {
		call()
		if spent := cpuSeconds() - start; spent >= enough {
			return spent / calls
		}
	}
}
