package header_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.yaml.in/yaml/v3"

	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/text"
)

// FuzzRead checks that reading in chunks gives what the whole file does.
func FuzzRead(f *testing.F) {
	for _, s := range []string{
		"---\nname: kite\ndescription: >\n  Fly\n  it\nmetadata: {a: [1, &x b, *x]}\n---\nBody",
		"# Title\n\n---\nname: kite\n---# Glued", "name: kite\ndescription: 'x\n\nText", "+++\nname = 'kite'\n+++\nText",
		"\ufeff---\r\nallowed-tools: [Bash(a, b)]\r\nrequires: {bins: [x]}\r\n", "../a/SKILL.md", "\xff\xfe-\x00-\x00-\x00\n\x00",
	} {
		f.Add(s, uint8(0), false)
		f.Add(s, uint8(20), true)
	}
	reader := new(header.Reader)
	f.Fuzz(func(t *testing.T, s string, at uint8, pad bool) {
		if i := min(int(at), len(s)); pad { // move the rest to the end of a chunk
			s = s[:i] + strings.Repeat("x", header.Chunk>>(at%2*2)-i-8) + s[i:] + strings.Repeat("\n", header.Chunk)
		}
		decoded := text.Decode([]byte(s))
		whole := header.Parse(decoded)
		read, _, err := reader.Read(strings.NewReader(s), int64(len(s)))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(whole, read, cmpopts.IgnoreUnexported(header.Header{})); diff != "" && len(s) < header.Limit/2 {
			t.Errorf("%q (-whole +in chunks):\n%s", s, diff)
		}
		if whole.Start > whole.Body || whole.Body > len(decoded) || !whole.Fatal && whole.Description == "" {
			t.Errorf("%q: %+v", s, whole)
		}
		whole.Fields()
		whole.Requirements()
		whole.Tools("allowed-tools")
	})
}

// agree checks a description against the YAML library, if that accepts it.
func agree(t *testing.T, value string) (compared bool) {
	block := "name: kite\ndescription:" + value + "\nlicense: MIT\n"
	var want map[string]yaml.Node
	if yaml.Unmarshal([]byte(block), &want) != nil || len(want) != 3 || want["license"].Value != "MIT" {
		return false
	}
	d := want["description"]
	differsOnPurpose := strings.Contains(block, "\n---") || strings.Contains(block, "\n\\---") || // a fence
		strings.Contains(value, "#") && d.Style == 0 || // " #12" is kept
		strings.ContainsAny(value, "!&") && d.Style&^yaml.TaggedStyle == 0 || d.Anchor != "" || d.Style&yaml.TaggedStyle != 0 || // prose, not tags
		strings.HasPrefix(strings.TrimSpace(value), "!") || text.Line(d.Value) == "" ||
		strings.ContainsAny(value, "\r\u0085\u2028\u2029\ufeff") || // line breaks only in YAML 1.1
		strings.Contains(value, "\n?") || // text that was not indented, and no key without a name
		strings.Contains(value, "\n...") || strings.Contains(value, "\nname") || strings.Contains(value, "\ndescription")
	if d.Kind != yaml.ScalarNode || d.Tag == "!!null" || strings.TrimSpace(d.Value) == "" || differsOnPurpose {
		return false
	}
	if got := header.Parse("---\n" + block + "---\nBody\n").Description; got != strings.TrimSpace(d.Value) {
		t.Errorf("description:%q\n got %q\nwant %q", value, got, strings.TrimSpace(d.Value))
	}
	return true
}

func FuzzAgainstYAML(f *testing.F) {
	for _, s := range []string{" plain", " >-\n  a\n\n  b ", " |\n  a\n   b", ` "a\n b"`, " 'it''s\n  so'", " a\n  b", "\n  a\n  b"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, value string) { agree(t, value) })
}

func TestAgreesWithYAML(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	compared := 0
	for range 30_000 {
		quote := pick("", "", `"`, "'")
		value := " " + quote
		if quote == "" {
			value += pick("", "", "|\n  ", ">\n  ", ">-\n ", "|+\n  ", ">2\n  ", "\n  ")
		}
		for range 1 + random.IntN(8) {
			value += pick("fly", "kite", "茶", "007", " ", "  ", "\n  ", "\n  ", "\n\n  ", "\n    ", "\n", " \n  ", ": ", ":", "-", "''", `\"`, "C#", "\t", "*", "[a]")
		}
		if agree(t, value+quote) {
			compared++
		}
	}
	if compared < 10_000 {
		t.Errorf("only %d values were valid YAML", compared)
	}
}

// TestFieldsAgreeWithYAML writes random headers with the library, and reads them back.
func TestFieldsAgreeWithYAML(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var value func(depth int) any
	value = func(depth int) any {
		switch n := random.IntN(7); {
		case n == 0 && depth < 3:
			return []any{value(depth + 1), value(depth + 1)}
		case n == 1 && depth < 3:
			return map[string]any{"a b": value(depth + 1), "name": value(depth + 1)}
		}
		scalars := []any{"fly it", "a: b", "1.0", 1.5, 7, true, nil, "true", "two\nlines\n", "# no", "it's", "", "茶", strings.Repeat("long ", 40) + "end"}
		return scalars[random.IntN(len(scalars))]
	}
	for range 2000 {
		want := map[string]any{"name": "kite", "description": "Fly it."}
		for i := range random.IntN(5) {
			want[fmt.Sprint("key-", i)] = value(0)
		}
		source, err := yaml.Marshal(want)
		if err != nil {
			t.Fatal(err)
		}
		h := header.Parse("---\n" + string(source) + "---\n")
		if diff := cmp.Diff(want, h.Fields()); diff != "" || len(h.Notes) > 0 {
			t.Fatalf("%s(-want +got):\n%s%v", source, diff, h.Notes)
		}
	}
}
