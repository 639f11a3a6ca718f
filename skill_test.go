package skills_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

func codes(diagnostics []skills.Diagnostic) string {
	var all []string
	for _, d := range diagnostics {
		all = append(all, d.Code)
	}
	return strings.Join(all, " ")
}

func parse(t *testing.T, header ...string) *skills.Skill {
	t.Helper()
	s, _, err := skills.Parse(fstest.MapFS{"kite/SKILL.md": {Data: []byte(Skill("kite", header...))}}, "kite")
	OK(t, err)
	return s
}

func TestHeaders(t *testing.T) {
	const clean = "---\nname: kite\ndescription: Fly it\n---\nGo.\n"
	with := func(description string) string { return strings.Replace(clean, "Fly it", description, 1) }
	utf16 := Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean))
	// name, description and body default to those of the clean file.
	for title, c := range map[string]struct{ file, name, description, body, codes string }{
		"clean":                {file: clean},
		"BOM":                  {file: "\ufeff" + clean},
		"UTF-16":               {file: utf16},
		"CRLF":                 {file: strings.ReplaceAll(with(">\n  Fly\n  it"), "\n", "\r\n"), body: "Go.\r\n"},
		"CR":                   {file: strings.ReplaceAll(clean, "\n", "\r"), body: "Go.\r"},
		"space after fences":   {file: strings.ReplaceAll(clean, "---", "--- \u00a0")},
		"capital keys":         {file: "---\nName: kite\nDESCRIPTION: Fly it\n---\nGo.\n"},
		"quoted keys":          {file: "---\n\"name\": kite\n'description' : Fly it\n---\nGo.\n"},
		"indented":             {file: "---\n  name: kite\n  description: Fly it\n---\nGo.\n"},
		"TOML":                 {file: "+++\nname = 'kite'\ndescription = 'Fly it'\n+++\nGo.\n"},
		"JSON":                 {file: "---json\n{\"name\": \"kite\", \"description\": \"Fly it\"}\n---\nGo.\n"},
		"folded":               {file: with(">\n  Fold paper\n  boats"), description: "Fold paper boats"},
		"literal with a rule":  {file: with("|\n  One\n  ---\n  Two"), description: "One\n---\nTwo"},
		"escapes":              {file: with(`"Say \"hi\"\u0021"`), description: `Say "hi"!`},
		"key within quotes":    {file: with("\"Fly\nWhen: windy\""), description: "Fly When: windy"},
		"colon":                {file: with("Brew tea. Use when: thirsty"), description: "Brew tea. Use when: thirsty", codes: "invalid-yaml"},
		"hash":                 {file: with("Post to #garden after watering"), description: "Post to #garden after watering"},
		"comment":              {file: with("Fly it # gently"), codes: "cut-at-comment"},
		"comment after name":   {file: strings.Replace(clean, "kite", "kite #1", 1)},
		"text after marker":    {file: with("> Fly\n  it"), codes: "invalid-yaml"},
		"nested quotes":        {file: with(`"Say "hi" twice"`), description: `Say "hi" twice`, codes: "invalid-yaml"},
		"unclosed quote":       {file: with(`"Fly it`), codes: "invalid-yaml"},
		"unclosed bracket":     {file: with("[unclosed"), description: "[unclosed", codes: "invalid-yaml"},
		"bold":                 {file: with("**Fly** it"), description: "**Fly** it", codes: "invalid-yaml"},
		"unindented text":      {file: with("Fly\nit"), codes: "invalid-yaml"},
		"bang":                 {file: with("!important do it"), description: "!important do it", codes: "invalid-yaml"},
		"ends with dots":       {file: "---\nname: kite\ndescription: Fly it\n...\nGo.\n---\n", body: "Go.\n---\n", codes: "bad-fence"},
		"invisible":            {file: with(`"\u200b"`), description: "Go.", codes: "no-description"},
		"joined lines":         {file: "---\nname: kite description: Fly it\n---\nGo.\n", codes: "invalid-yaml"},
		"no space":             {file: "---\nname: kite\ndescription:Fly it\n---\nGo.\n", codes: "invalid-yaml"},
		"Latin-1":              {file: with("Caf\xe9"), description: "Caf\ufffd", codes: "bad-encoding"},
		"duplicate":            {file: with("Old\ndescription: Fly it"), codes: "duplicate-key"},
		"digits":               {file: strings.Replace(clean, "kite", "007", 1), name: "007"},
		"exponent":             {file: strings.Replace(clean, "kite", "1e3", 1), name: "1e3"},
		"boolean":              {file: strings.Replace(clean, "kite", "true", 1), name: "true"},
		"400 Han characters":   {file: with(strings.Repeat("茶", 400)), description: strings.Repeat("茶", 400)},
		"long, over one chunk": {file: with(strings.Repeat("x", 9000)), description: strings.Repeat("x", 9000), codes: "long-description"},
		"glued fence":          {file: strings.Replace(clean, "---\nGo", "---Go", 1), codes: "bad-fence"},
		"title above":          {file: "# Kite\n\n" + clean, codes: "bad-fence"},
		"comment above":        {file: "<!-- made by hand -->\n" + clean, codes: "bad-fence"},
		"blank line above":     {file: "\n" + clean, codes: "bad-fence"},
		"in a code fence":      {file: "```markdown\n" + clean, codes: "bad-fence"},
		"no opening fence":     {file: clean[4:], codes: "bad-fence"},
		"unclosed":             {file: "---\nname: kite\ndescription: Fly it\n\nStep: one", body: "\nStep: one", codes: "unclosed-header"},
		"unclosed, later rule": {file: "---\nname: kite\ndescription: Fly it\n\n# Go\nRun.\n---\nLand.", body: "\n# Go\nRun.\n---\nLand.", codes: "unclosed-header"},
		"no name":              {file: strings.Replace(clean, "name: kite\n", "", 1), name: "folder", codes: "no-name"},
		"no description":       {file: "---\nname: kite\n---\n# Kite\n\n![](a.png)\n**Version:** 2\n\nFly\nit\n\nMore.", body: "*", codes: "no-description"},
		"only a heading":       {file: "---\nname: kite\ndescription:\n---\n# Fly it\n", body: "*", codes: "no-description"},
		"no header":            {file: "# Kite\nFly it\n```yaml\nname: ci\n```\n", name: "folder", body: "# Kite\nFly it\n```yaml\nname: ci\n```\n", codes: "no-header no-description"},
	} {
		t.Run(title, func(t *testing.T) {
			r, dir := Registry(t, Files{"folder/SKILL.md": c.file})
			or := func(s, otherwise string) string { return map[bool]string{true: otherwise, false: s}[s == ""] }
			info := r.List()[0]
			Equal(t, []string{info.Name, info.Description}, []string{or(c.name, "kite"), or(c.description, "Fly it")})
			Equal(t, codes(r.Diagnostics()), c.codes)
			s := Must(r.Open(info.Name))
			Equal(t, s.Info, info)
			if c.body != "*" {
				Equal(t, s.Body, or(c.body, "Go.\n"))
			}
			parsed, diagnostics, err := skills.Parse(os.DirFS(dir), "folder")
			OK(t, err)
			Equal(t, []string{parsed.Name, parsed.Description, codes(diagnostics)}, []string{info.Name, info.Description, c.codes})
		})
	}
}

func TestBadSkillsCostOthersNothing(t *testing.T) {
	for code, file := range map[string]string{
		"empty":            "",
		"link-as-text":     "../../shared/kite.md",
		"not-text":         "PK\x03\x04\x00\x00a\x00",
		"bad-header":       "+++\n" + strings.Repeat("a.", 30_000) + "a = 1\n+++\nGo.",
		"header-too-large": "---\nname: b\ndescription: " + strings.Repeat("x", 70_000) + "\n---\n",
		"file-too-large":   Skill("b") + strings.Repeat("x", 16<<20),
		"broken-link":      "-> nowhere/SKILL.md",
	} {
		t.Run(code, func(t *testing.T) {
			r, dir := Registry(t, Files{"a/SKILL.md": Skill("a"), "b/SKILL.md": file, "c/SKILL.md": Skill("c")})
			Equal(t, Names(r.List()), []string{"a", "c"})
			Equal(t, codes(r.Diagnostics()), code)
			d := r.Diagnostics()[0]
			if d.Skill != "b" || !strings.HasPrefix(d.Path, dir) || d.Severity != skills.SeverityError || d.Fix == "" {
				t.Errorf("incomplete: %+v", d)
			}
			_, err := r.Open("b")
			Equal(t, []bool{errors.Is(err, skills.ErrNotFound), errors.Is(err, skills.ErrTooLarge)}, []bool{true, strings.HasSuffix(code, "large")})
			Contains(t, err.Error(), d.Message, "!"+dir)
			_, diagnostics, err := skills.Parse(os.DirFS(dir), "b")
			if err == nil || codes(diagnostics) != code {
				t.Errorf("Parse: %v, %v", diagnostics, err)
			}
		})
	}
}

func TestTypedFields(t *testing.T) {
	s := parse(t, "license: MIT", "compatibility: Needs wind #2", "model: small", "effort: low", "context: Fork", "agent: Explore",
		"arguments: city day", "argument-hint: [city] [day]", "when_to_use: On windy days", `paths: "*.{go,md}, docs/**"`,
		"version: 3", "ratio: 1.0", "since: 2026-01-02", "metadata:", "  version: 1.10", "  tags: [a, 2]", "odd: {never closed")
	Equal(t, []string{s.License, s.Compatibility, s.Model, s.Effort, s.Context, s.Agent, s.ArgumentHint, s.WhenToUse},
		[]string{"MIT", "Needs wind #2", "small", "low", "fork", "Explore", "[city] [day]", "On windy days"})
	Equal(t, s.Arguments, []string{"city", "day"})
	Equal(t, s.Paths, []string{"*.{go,md}", "docs/**"})
	Equal(t, s.Metadata, map[string]string{"version": "1.10"})
	Equal(t, []any{s.Header["version"], s.Header["ratio"], s.Header["since"], s.Header["odd"], s.Header["metadata"]},
		[]any{3, 1.0, "2026-01-02", "{never closed", map[string]any{"version": 1.1, "tags": []any{"a", 2}}})
	Equal(t, s.Diagnostics()[len(s.Diagnostics())-1].Line, 20)
	Equal(t, parse(t, "argument-hint: [city]").ArgumentHint, "[city]")
}

func TestAliasesCannotExplode(t *testing.T) {
	lines := []string{"k0: &k0 [x, x, x, x, x, x, x, x]", "self: &self [*self]"}
	for i := range byte(9) {
		lines = append(lines, "k"+string('1'+i)+": &k"+string('1'+i)+" ["+strings.Repeat("*k"+string('0'+i)+", ", 20)+"]")
	}
	if size := len(Must(json.Marshal(parse(t, lines...).Header))); size > 1<<20 {
		t.Errorf("the header grew to %d bytes", size)
	}
}

func TestAllowedTools(t *testing.T) {
	want := []skills.ToolRule{{Tool: "Read"}, {Tool: "Bash", Pattern: "make a, b:*"}}
	for _, spelling := range []string{
		"allowed-tools: Read Bash(make a, b:*)",
		"allowed-tools: Read, Bash(make a, b:*)",
		"allowed-tools: Read Bash (make a, b:*)",
		`allowed_tools: "Read,Bash(make a, b:*)"`,
		"allowedTools: [Read, Bash(make a, b:*)]",
		`allowed-tools: ["Read", "Bash(make a, b:*)"]`,
		"allowed-tools:\n  - Read\n  - Bash(make a, b:*)",
		"allowed-tools:\n- Read\n- 'Bash(make a, b:*)'",
		"allowed-tools: >\n  Read\n  Bash(make a, b:*)",
	} {
		t.Run(spelling, func(t *testing.T) { Equal(t, parse(t, spelling).AllowedTools, want) })
	}
}

func TestDamagedToolRulesErrOnTheSafeSide(t *testing.T) {
	for value, want := range map[string]string{
		"\n- Write\n- Bash(git commit -m: x)": "[Write Bash(git commit -m: x)] [Write Bash(git commit -m: x)] ",
		" Bash(rm *, Write, mcp__db__drop":    "[] [Bash Write mcp__db__drop] bad-list bad-list",
		"\n- Bash(rm *\n- WebFetch(domain:a)": "[] [Bash WebFetch] bad-list bad-list",
		" edit(src/**, bash":                  "[] [edit edit(//**) bash] bad-list bad-list",
		" Edit(src/**":                        "[] [Edit Edit(//**)] bad-list bad-list",
		" Bash(grep '(' *)":                   "[Bash(grep '(' *)] [Bash(grep '(' *)] ",
		" Read Bash()":                        "[Read] [Read Bash] bad-list bad-list",
		" Read, Bash (git add *":              "[Read] [Read Bash] bad-list bad-list",
		"\n  Bash: false":                     "[] [] bad-list bad-list",
	} {
		s := parse(t, "allowed-tools:"+value, "disallowed-tools:"+value)
		Equal(t, fmt.Sprint(s.AllowedTools, s.DisallowedTools, " ", codes(s.Diagnostics())), want)
	}
}

func TestInvocationFlags(t *testing.T) {
	for line, want := range map[string][2]bool{
		"disable-model-invocation: true":                      {true, false},
		"disable-model-invocation: 'YES'":                     {true, false},
		"disable-model-invocation:true":                       {true, false},
		"disable_model_invocation: 1 # safe":                  {true, false},
		"disable-model-invocation: [maybe":                    {true, false},
		"disable-model-invocation:":                           {true, false},
		"disable-model-invocation: Off":                       {false, false},
		"model: x\n disable-model-invocation: true":           {true, false},
		"disable-model-invocation = true":                     {true, false},
		"base: &b\n  disable-model-invocation: true\n<<: *b":  {true, false},
		"note: |\n  disable-model-invocation: true":           {false, false},
		`about: "user-invocable"`:                             {false, false},
		"user-invocable: false":                               {false, true},
		"user-invocable: sometimes":                           {false, true},
		"user-invocable: true":                                {false, false},
		"note: |\n  ---\n" + "disable-model-invocation: true": {true, false},
	} {
		t.Run(line, func(t *testing.T) {
			s := parse(t, line)
			Equal(t, [2]bool{s.ManualOnly, s.ModelOnly}, want)
		})
	}
	for sidecar, want := range map[string]bool{
		"policy:\n  allow_implicit_invocation: false\n":   true,
		"policy:\n  allow_implicit_invocation: true\n":    false,
		"policy: {allow_implicit_invocation: true\n":      true,
		"policy:\nallow-implicit-invocation: no\n":        true,
		"policy:\n  allow_implicit_invocation:false\n":    true,
		"policy:\n  - allow_implicit_invocation: false\n": true,
		"policy:\n  allow_implicit_invocation = false\n":  true,
		"polcy:\n  allow_implicit_invocation: false\n":    true,
		"policy:\n  allow_implicit_invocation:true\n":     false,
		"policy:\n  # allow_implicit_invocation: false\n": false,
		"interface: {display_name: [\n":                   false,
	} {
		r, _ := Registry(t, Files{"kite/SKILL.md": Skill("kite"), "kite/agents/openai.yaml": sidecar})
		_, err := r.Open("kite")
		Equal(t, []bool{r.List()[0].ManualOnly, errors.Is(err, skills.ErrManualOnly)}, []bool{want, want})
	}
}

func TestRequirements(t *testing.T) {
	dir := Tree(t, Files{
		"claw/SKILL.md": Skill("claw", `metadata: {"openclaw": {"os": ["darwin", "win32"], "requires": {"bins": ["reel"], "anyBins": ["a", "b"], "env": ["WIND"],}}}`),
		"hermes/SKILL.md": Skill("hermes", "platforms: [linux]", "required_environment_variables:", "  - name: WIND", "  - {name: SUN, optional: true}",
			"metadata:", "  hermes:", "    requires_tools: [browser]"),
		"codex/SKILL.md":           Skill("codex", "requires: [plain, numpy]", "requires_skills: [ghost]"),
		"codex/agents/openai.yaml": "dependencies:\n  tools:\n    - {type: mcp, value: maps}\n",
		"plain/SKILL.md":           Skill("plain", "platforms: [twitter]"),
	})
	none := func(string) bool { return false }
	opts := skills.Options{
		Roots: []skills.Root{skills.Dir(dir)},
		Host:  skills.Host{OS: "linux", HasProgram: none, HasVariable: none, HasTool: none, HasMCPServer: none},
	}
	r := Must(skills.New(t.Context(), opts))
	for name, want := range map[string]skills.Requirements{
		"claw":   {OS: []string{"darwin", "windows"}, Programs: []string{"reel"}, AnyProgram: []string{"a", "b"}, Variables: []string{"WIND"}},
		"hermes": {OS: []string{"linux"}, Variables: []string{"WIND"}, Tools: []string{"browser"}},
		"codex":  {MCPServers: []string{"maps"}, Skills: []string{"ghost", "plain"}, Other: []string{"numpy"}},
		"plain":  {},
	} {
		Equal(t, Must(r.Open(name)).Requires, want)
	}
	Contains(t, Must(r.Open("claw")).Prompt(), "darwin or windows, not on linux", "program reel", "programs a, b", "variable WIND")
	Contains(t, Must(r.Open("codex")).Prompt(), "MCP server maps", "skill ghost", "!skill plain")
	Contains(t, Must(r.Open("plain")).Prompt(), "!Unmet")

	opts.HideUnmet = true
	r = Must(skills.New(t.Context(), opts))
	Equal(t, Names(r.List()), []string{"plain"})
	_, err := r.Open("hermes")
	Contains(t, err.Error(), "tool browser")
}

func TestPluginsSkillRequiresItsOwnSiblingFirst(t *testing.T) {
	plugin, _ := kit(t, at(Files{"skills/kite/SKILL.md": Skill("kite", "requires_skills: [reel]")}, "skills/reel"))
	r := Load(t, skills.Dir(Tree(t, at(nil, "reel"))), plugin)
	Equal(t, Must(r.Open("kit:kite")).Requires.Skills, []string{"kit:reel"})
}

func TestHeaderValuesFitInJSON(t *testing.T) {
	for written, want := range map[string]any{"010": 10, "1_000": "1_000", "0b11": "0b11", "1.5": 1.5, ".inf": ".inf", ".nan": ".nan"} {
		t.Run(written, func(t *testing.T) { Equal(t, parse(t, "size: "+written).Header["size"], want) })
	}
}

func TestCorpus(t *testing.T) {
	flat := Data(t, "corpus/flat")
	r := Load(t, skills.Dir(flat))
	f := Must(os.Open(Data(t, "corpus/expected.jsonl")))
	defer f.Close()
	valid, damaged, loaded := 0, 0, 0
	for lines := bufio.NewScanner(f); lines.Scan(); {
		var want struct{ Folder, Class, Name, Description string }
		OK(t, json.Unmarshal(lines.Bytes(), &want))
		info, _, ok := r.Owner(flat + "/" + want.Folder)
		if ok {
			Equal(t, Must(r.OpenAsUser(info.ID)).Info, info)
		}
		if want.Class != "valid" {
			if damaged++; ok {
				loaded++
			}
			continue
		}
		valid++
		if rest, _ := strings.CutPrefix(info.Description, want.Description); info.Name != want.Name || rest != "" && !strings.HasPrefix(rest, " #") {
			t.Errorf("%s: got %q, %q; want %+v", want.Folder, info.Name, info.Description, want)
		}
	}
	if valid == 0 || loaded*100 < damaged*99 {
		t.Errorf("%d valid; %d of %d damaged skills loaded", valid, loaded, damaged)
	}
}
