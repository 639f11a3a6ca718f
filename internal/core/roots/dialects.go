package roots

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/tidwall/jsonc"
	"github.com/titanous/json5"
	"go.yaml.in/yaml/v3"
)

const claudeLocalSettings = ".claude/settings.local.json"

var claudeDialect = dialect{
	user:    []string{"settings.json"},
	project: []string{".claude/settings.json", claudeLocalSettings},
	format:  "JSON",
	parse:   parseClaude,
}

var claudeStates = map[string]State{"on": On, "name-only": NameOnly, "user-invocable-only": ManualOnly, "off": Off}

func parseClaude(data []byte) (s settings, err error) {
	var file struct {
		SkillOverrides map[string]string
		EnabledPlugins map[string]json.RawMessage
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return s, err
	}
	for _, name := range slices.Sorted(maps.Keys(file.SkillOverrides)) {
		state, known := claudeStates[strings.ToLower(file.SkillOverrides[name])]
		if !known {
			return s, errors.New("unknown state")
		}
		s.add(byNameOrDir, name, state)
	}
	s.plugins = map[string]rule{}
	for id, value := range file.EnabledPlugins {
		listsVersions := bytes.HasPrefix(value, []byte("["))
		isTrue := strings.Trim(string(value), `"`) == "true"
		s.plugins[id] = rule{state: onIf(isTrue || listsVersions)}
	}
	return s, nil
}

var codexDialect = dialect{user: []string{"config.toml"}, format: "TOML", parse: parseCodex, product: "codex"}

func parseCodex(data []byte) (s settings, err error) {
	var file struct {
		Skills struct {
			Config []struct {
				Path, Name string
				Enabled    *bool
			}
		}
	}
	if err := toml.Unmarshal(data, &file); err != nil {
		return s, err
	}
	for _, entry := range file.Skills.Config {
		switch {
		case entry.Enabled == nil:
		case entry.Path != "":
			s.add(byPath, entry.Path, onIf(*entry.Enabled))
		default:
			s.add(byName, strings.TrimSpace(entry.Name), onIf(*entry.Enabled))
		}
	}
	return s, nil
}

var piDialect = dialect{user: []string{"settings.json"}, project: []string{".pi/settings.json"}, format: "JSON", parse: parsePi}

// parsePi goes by signs, whatever their order: -path beats +path, which beats !glob.
func parsePi(data []byte) (s settings, err error) {
	var file struct{ Skills json.RawMessage }
	if err := json.Unmarshal(data, &file); err != nil {
		return s, err
	}
	if len(file.Skills) == 0 || file.Skills[0] == '{' { // an object is pi's older form, which has no paths to turn off
		return s, nil
	}
	var entries []string
	if err := json.Unmarshal(file.Skills, &entries); err != nil {
		return s, err
	}
	take := func(sign string, by selector, state State) {
		for _, entry := range entries {
			if pattern, signed := strings.CutPrefix(entry, sign); signed {
				s.add(by, pattern, state)
			}
		}
	}
	take("!", byGlob, Off)
	take("+", byPath, On)
	take("-", byPath, Off)
	return s, nil
}

var hermesDialect = dialect{user: []string{"config.yaml"}, format: "YAML", parse: parseHermes}

func parseHermes(data []byte) (s settings, err error) {
	var file struct{ Skills struct{ Disabled yaml.Node } }
	if err := yaml.Unmarshal(data, &file); err != nil {
		return s, err
	}
	var names []string
	if disabled := file.Skills.Disabled; disabled.Kind == yaml.ScalarNode {
		names = []string{disabled.Value}
	} else if err := disabled.Decode(&names); err != nil {
		return s, err
	}
	for _, name := range names {
		s.add(byNameOrDir, strings.TrimSpace(name), Off)
	}
	return s, nil
}

var openClawDialect = dialect{user: []string{"openclaw.json"}, format: "JSON5", parse: parseOpenClaw}

func parseOpenClaw(data []byte) (s settings, err error) {
	var file struct {
		Skills struct {
			Entries map[string]struct{ Enabled *bool }
		}
	}
	if err := json5.Unmarshal(data, &file); err != nil {
		return s, err
	}
	entries := file.Skills.Entries
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if enabled := entries[key].Enabled; enabled != nil && !*enabled {
			s.add(byKey, key, Off)
		}
	}
	return s, nil
}

var geminiDialect = dialect{user: []string{"settings.json"}, project: []string{".gemini/settings.json"}, format: "JSON", parse: parseGemini}

func parseGemini(data []byte) (s settings, err error) {
	var file struct{ Skills struct{ Disabled []string } }
	if err := json.Unmarshal(jsonc.ToJSON(data), &file); err != nil {
		return s, err
	}
	for _, name := range file.Skills.Disabled {
		s.add(byFoldedName, name, Off)
	}
	return s, nil
}

var openCodeDialect = dialect{
	user:    []string{"opencode.json", "opencode.jsonc"},
	project: []string{"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"},
	format:  "JSON",
	parse:   parseOpenCode,
}

// parseOpenCode reads permissions, which go by a pattern for the tool and then by one for the skill.
func parseOpenCode(data []byte) (s settings, err error) {
	var file struct{ Permission patterns }
	if err := json.Unmarshal(jsonc.ToJSON(data), &file); err != nil {
		return s, err
	}
	for _, tool := range file.Permission {
		if !matchesWildcard(tool.pattern, "skill") {
			continue
		}
		var skills patterns
		if err := json.Unmarshal(tool.value, &skills); err != nil {
			return s, err
		}
		for _, skill := range skills {
			var action string
			if err := json.Unmarshal(skill.value, &action); err != nil {
				return s, err
			}
			s.add(byWildcard, skill.pattern, onIf(action != "deny"))
		}
	}
	return s, nil
}

// patterns are the members of a JSON object in their order, which a map would lose. Any other value stands for {"*": value}.
type patterns []patternValue

type patternValue struct {
	pattern string
	value   json.RawMessage
}

func (p *patterns) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	first, err := decoder.Token()
	if err != nil || first == nil {
		return err
	}
	if first != json.Delim('{') {
		*p = patterns{{"*", bytes.Clone(data)}}
		return nil
	}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		var member patternValue
		member.pattern, _ = key.(string) // a key always is one
		if err := decoder.Decode(&member.value); err != nil {
			return err
		}
		*p = append(*p, member)
	}
	return nil
}

func (s *Switches) add(by selector, pattern string, state State) {
	s.rules = append(s.rules, rule{by: by, pattern: strings.Clone(pattern), state: state}) // a part would keep the whole file in memory
}

func onIf(enabled bool) State {
	if enabled {
		return On
	}
	return Off
}
