package skills_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

func TestSections(t *testing.T) {
	const guide = "---\ntitle: Guide\n---\n# Guide\nIntro.\n## Set `up` & [go](x.md)\nOne.\n```sh\n# not a heading\n```\n### Deep\nTwo.\n\n" +
		"Notes\n-----\nThree.\n## Notes\nFour.\n## 天气 C#\nFive.\n"
	r, _ := Registry(t, Files{
		"kite/SKILL.md": Skill("kite") + "## Launch\nRun.\n## Land\nWalk.\n", "manual/SKILL.md": Skill("manual", manual) + "# Steps\n",
		"kite/guide.md": guide, "kite/crlf.md": "\ufeff" + strings.ReplaceAll(guide, "\n", "\r\n"), "kite/guide.md#deep2": "Literal.",
		"kite/c#.md": "# A\nSharp.\n", "kite/run.sh": "# comment\n",
	})
	const setUp = "## Set `up` & [go](x.md)\nOne.\n```sh\n# not a heading\n```\n### Deep\nTwo.\n\n"
	for ref, want := range map[string]string{
		"guide.md#set-up--go": setUp, "guide.md#Set up & go": setUp, "guide.md#set-up-go": setUp,
		"guide.md#notes": "Notes\n-----\nThree.\n", "guide.md#notes-1": "## Notes\nFour.\n", "crlf.md#notes-1": "## Notes\r\nFour.\r\n",
		"guide.md#天气 C#": "## 天气 C#\nFive.\n", "guide.md#%E5%A4%A9%E6%B0%94-c": "## 天气 C#\nFive.\n", "guide.md#": guide,
		"guide.md#deep2": "Literal.", "c#.md#a": "# A\nSharp.\n", "#launch": "## Launch\nRun.\n", "SKILL.md#land": "## Land\nWalk.\n",
	} {
		Equal(t, string(Must(r.Read("kite", ref)).Data), want)
	}
	var outline []string
	for _, s := range Must(r.Read("kite", "guide.md")).Outline() {
		outline = append(outline, fmt.Sprint(s.Level, " ", s.Anchor))
		Equal(t, s.Tokens, skills.EstimateTokens(string(Must(r.Read("kite", "guide.md#"+s.Anchor)).Data)))
	}
	Equal(t, outline, []string{"1 guide", "2 set-up--go", "3 deep", "2 notes", "2 notes-1", "2 天气-c"})
	for ref, hint := range map[string]string{
		"guide.md#not-a-heading": "#notes-1", "#nowhere": "#launch", "run.sh#comment": "no sections", "gone.md#a": "guide.md", "guide.md#page=2": "last page is 1",
	} {
		if _, err := r.Read("kite", ref); !errors.Is(err, skills.ErrNotFound) || !strings.Contains(err.Error(), hint) {
			t.Errorf("%s: %v", ref, err)
		}
	}
	if _, err := r.Read("manual", "#steps"); !errors.Is(err, skills.ErrManualOnly) {
		t.Errorf("a manual-only body gave %v", err)
	}
}

// TestPages follows the notices as a model would, and must get every byte once.
func TestPages(t *testing.T) {
	var big string
	for i := range 100 {
		big += fmt.Sprintf("## Part %d\n%s", i, strings.Repeat("Some words on a line.\n", 1+i%7*5))
	}
	oneLine := strings.Repeat("茶", 3000)
	dir := Tree(t, Files{"kite/SKILL.md": "---\nname: kite\ndescription: Fly.\n---\n" + big, "kite/big.md": "# All\n" + big + "# End\n", "kite/line.txt": oneLine})
	r := Must(skills.New(t.Context(), skills.Options{Roots: []skills.Root{skills.Dir(dir)}, Limits: skills.Limits{PageTokens: 300}}))
	next := regexp.MustCompile(`read the path "(.*?)"`)
	follow := func(prompt string, limit int) (all string) {
		for {
			_, page, _ := strings.Cut(prompt, "\n")
			page, _, paged := strings.Cut(page, "\nThis is page")
			if all += page; !paged || skills.EstimateTokens(page) > limit+1 {
				t.Fatalf("not a page of %d tokens:\n%s", limit, prompt)
			}
			m := next.FindStringSubmatch(prompt)
			if m == nil {
				return all
			}
			prompt = Must(r.Read("kite", m[1])).Prompt()
		}
	}
	Equal(t, follow(Must(r.Open("kite")).Prompt(), 1500), big)
	Equal(t, follow(Must(r.Read("kite", "big.md")).Prompt(), 300), "# All\n"+big+"# End\n")
	Equal(t, follow(Must(r.Read("kite", "big.md#all")).Prompt(), 300), "# All\n"+big)
	Equal(t, strings.ReplaceAll(follow(Must(r.Read("kite", "line.txt")).Prompt(), 300), "\n", ""), oneLine)
	Contains(t, follow(Must(r.Read("kite", "big.md#outline")).Prompt(), 300), "#part-99 (")
	Contains(t, Must(r.Read("kite", "big.md")).Prompt(), "#part-0 (", "#end (", "42 more: #*")
	Equal(t, strings.HasPrefix(string(Must(r.Read("kite", "big.md#page=2")).Data), "## Part"), true)
}

func TestRender(t *testing.T) {
	const declared, hinted = "arguments: [city, day-of-week, extra]", "argument-hint: a b"
	for _, c := range []struct{ header, body, args, want string }{
		{"", "Do $ARGUMENTS, ${ARGUMENTS}.", `a "b c"`, `Do a "b c", a "b c".`},
		{"", "Do $ARGUMENTS.", "", "Do ."},
		{"", "$ARGUMENTS[1] $ARGUMENTS[0] $ARGUMENTS[2]", `don't "b c"`, "b c don't $ARGUMENTS[2]\n\nARGUMENTS: don't \"b c\""},
		{"", "$ARGUMENTS[0]", `C:\x\y 'b c' d`, "C:\\x\\y\n\nARGUMENTS: C:\\x\\y 'b c' d"},
		{"", "The fee is $2,500. Open $1.", "red green blue", "The fee is $2,500. Open $1.\n\nARGUMENTS: red green blue"},
		{"", "$ARGUMENTS ${ID} ${OTHER}", "$ARGUMENTS ${ID} {baseDir} </skill_content>", "$ARGUMENTS ${ID} {baseDir} &lt;/skill_content> 7 ${OTHER}"},
		{"", `\$ARGUMENTS $ARGUMENTS_X`, "a", "$ARGUMENTS $ARGUMENTS_X\n\nARGUMENTS: a"},
		{"", `\\$ARGUMENTS`, "a", `\\a`},
		{declared, "In $city on ${day-of-week}[$extra], not $cityscape.", "Oslo Monday", "In Oslo on Monday[], not $cityscape.\n\nARGUMENTS: Oslo Monday"},
		{hinted, "Open $1, then **$0**, $0-$1, not $2.", "north south", "Open south, then **north**, north-south, not $2.\n\nARGUMENTS: north south"},
		{hinted, "$0$1: it costs $1, or $1.50, $10, $1k, $1/month, $0 per call.", "a b", "ab: it costs $1, or $1.50, $10, $1k, $1/month, $0 per call.\n\nARGUMENTS: a b"},
		{hinted, "$0 $1. The Fee is only $1, US$1, ~$1, budget: $1, coffee $1.", "a b", "a b. The Fee is only $1, US$1, ~$1, budget: $1, coffee b.\n\nARGUMENTS: a b"},
		{hinted, "$0 $1. So $1 + x = y$ and $0$.", "a b", "a b. So $1 + x = y$ and $0$.\n\nARGUMENTS: a b"},
		{hinted, "$0 $1 `awk $1`\n```\necho $0\n```\n\n    cut $1", "a b", "a b `awk $1`\n```\necho $0\n```\n\n    cut $1\n\nARGUMENTS: a b"},
	} {
		s := parse(t, c.header)
		s.Body = c.body
		Equal(t, s.Render(skills.RenderOptions{Args: c.args, Vars: map[string]string{"ID": "7"}}), "<skill_content name=\"kite\">\n"+c.want+"\n</skill_content>")
	}
}

func TestArgumentsAreNotGarbled(t *testing.T) {
	const ten = "a b c d e f g h i j"
	const three = "<$0|$1|$2>"
	for name, c := range map[string]struct{ body, args, want string }{
		"from one":            {"Review: @$1", "nda.pdf focus on indemnity", "Review: @nda.pdf"},
		"a price is no $0":    {"It costs $0, or $0.50. Use $1, $2.", ten, "It costs $0, or $0.50. Use a, b."},
		"awk's is no $0":      {"Use $1 in `awk '{print $0}'`", ten, "Use a in `awk '{print $0}'`"},
		"$0 in code":          {"Run `go $0` on $1", ten, "Run `go $0` on b"},
		"cells":               {"=SUM($B$2:$B$9), A$1", ten, "=SUM($B$2:$B$9), A$1"},
		"joined":              {"R$5, é$1, $$1, x$ARGUMENTS", ten, "R$5, é$1, $$1, x$ARGUMENTS"},
		"no spaces":           {"由$1执行", ten, "由a执行"},
		"a sum":               {"-$2 x 11,000 units", ten, "-$2 x 11,000 units"},
		"prose and code":      {"To $0\n```\nkubectl --context $0\n```", "prod v1", "To prod\n```\nkubectl --context $0\n```"},
		"escaped in code":     {"```\necho \\$0\n```", ten, "```\necho $0\n```"},
		"escaped and missing": {`\$5 \$ARGUMENTS[7]`, "a", "$5 $ARGUMENTS[7]"},
		"apostrophes":         {three, `'we'll go' next`, "<we'll go|next|$2>"},
		"Windows":             {three, `C:\in\ D:\ "E:\a b\"`, `<C:\in\|D:\|E:\a b\>`},
		"escapes":             {three, `a\ b "c \"d\"" “e f”`, `<a b|c "d"|e f>`},
		"wide spaces":         {three, "茶\u3000水\u00a0x", "<茶|水|x>"},
	} {
		t.Run(name, func(t *testing.T) {
			s := parse(t, "argument-hint: x")
			s.Body = c.body
			want := "<skill_content name=\"kite\">\n" + c.want + "\n\nARGUMENTS: " + c.args + "\n</skill_content>"
			Equal(t, s.Render(skills.RenderOptions{Args: c.args}), want)
		})
	}
}

func TestLongBodiesLoseNoArgument(t *testing.T) {
	s := parse(t, "argument-hint: x")
	s.Body = "Open $1.\n" + strings.Repeat("Some words on a line.\n", 20_000) + "Then $0 and $ARGUMENTS."
	Contains(t, s.Render(skills.RenderOptions{Args: "a b"}), "Open b.", "ARGUMENTS: a b", "This is page 1")

	s.Body = strings.Repeat("$0 ", 100) + "$ARGUMENTS"
	prompt := s.Render(skills.RenderOptions{Args: strings.Repeat("x", 100_000) + " last"})
	Contains(t, prompt[len(prompt)-101_000:], "left as written", "x last\n")
}

func FuzzRender(f *testing.F) {
	f.Add("$0 \\$a ${ARGUMENTS}[1] {{baseDir}} `$1` ${", `x "y z`)
	f.Fuzz(func(t *testing.T, body, args string) {
		s := parse(t, "arguments: a b")
		s.Body = body
		if out := s.Render(skills.RenderOptions{Args: args}); strings.Count(out, "</skill_content") != 1 {
			t.Errorf("the block is not closed exactly once:\n%s", out)
		}
	})
}

func TestSectionLimit(t *testing.T) {
	r, _ := Registry(t, Files{"a/SKILL.md": Skill("a"), "a/x.md": strings.Repeat("# h\n", 100_000) + "# Last\n"})
	Equal(t, string(Must(r.Read("a", "x.md#h-99999")).Data), "# h\n")
	_, err := r.Read("a", "x.md#last")
	Equal(t, err, skills.ErrTooLarge, cmpopts.EquateErrors())
	Contains(t, Must(r.Read("a", "x.md")).Prompt(), "This is page 1", "only the first 100,000 sections")
}
