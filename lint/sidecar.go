package lint

import (
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/source"
)

// sidecarKeys has the keys of agents/openai.yaml, by the key that they are under.
var sidecarKeys = map[string][]string{
	"":             {"interface", "policy", "dependencies"},
	"interface":    {"display_name", "short_description", "icon_small", "icon_large", "brand_color", "default_prompt"},
	"policy":       {implicitKey, "products"},
	"dependencies": {"tools"},
}

// sidecar reports what Codex would ignore in agents/openai.yaml.
func (f *file) sidecar() {
	read, err := header.ParseSidecar(f.text)
	if err != nil {
		return // the loader reports that
	}
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(f.text), &doc); err != nil { // the loader does not parse mere display settings
		f.report(0, "not-loaded", source.SidecarFile+" cannot be read: "+err.Error())
		f.grade(warning)
		return
	}
	if len(doc.Content) == 0 {
		return
	}
	f.sidecarMap(doc.Content[0], "")

	isExplained := slices.ContainsFunc(f.findings, func(d skills.Diagnostic) bool { return d.Severity == failure })
	isOpenInCodex := !read.ManualOnly || read.FlagAstray
	if isOpenInCodex && !isExplained && nodeForbids("", doc.Content[0]) {
		f.leftOpen(0, "Codex finds no policy."+implicitKey+" here",
			"Write a line with policy: and, indented below it, "+implicitKey+": false, with a space after the colon.")
	}
}

// sidecarMap reports the misspelt keys of n, which is the value of the key under.
func (f *file) sidecarMap(n *yaml.Node, under string) {
	if n.Kind != yaml.MappingNode {
		return
	}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := pair[0], pair[1]
		name := key.Value
		if name == implicitKey && under != "policy" {
			f.misspelt(key.Line, name, "policy."+name, nodeForbids(name, value))
			f.advise("Move it under policy.")
		} else if meant := nearKey(name, sidecarKeys[under]); meant != "" {
			f.misspelt(key.Line, name, meant, nodeForbids(name, value))
			name = meant
		}
		if under == "" && name != "" {
			f.sidecarMap(value, name)
		}
	}
}

// nodeForbids is [forbids] for a value that is not yet decoded.
func nodeForbids(key string, n *yaml.Node) bool {
	var value any
	_ = n.Decode(&value) // what it could decode is enough to judge by
	return forbids(key, value)
}

// nearSidecar matches the names that an author may give the sidecar by mistake.
var nearSidecar = regexp.MustCompile(`(?i)^(agents?/)?openai\.ya?ml$`)

// misnamedSidecar reports such a file if it would make the skill manual-only under the right name.
func (f *file) misnamedSidecar(d *folder) {
	read, _ := header.ParseSidecar(f.text) // a damaged one still says whether it restricts
	if proper, _ := d.find(source.SidecarFile, d.dir); proper == "" && read.ManualOnly {
		f.leftOpen(0, "Codex reads "+source.SidecarFile+" and ignores this file", "Move it to "+source.SidecarFile+".")
	}
}
