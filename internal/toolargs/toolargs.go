// Package toolargs describes and decodes the arguments of tools for a model.
package toolargs

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skills/skills/internal/text"
)

// Schema returns the JSON Schema of an object. fields holds a name, a type and a
// description for each property; the first required of them are required. A type
// is a JSON type, "array" for strings, or the values of an enum between bars.
func Schema(required int, fields ...string) json.RawMessage {
	var properties []string
	names := []string{}
	for f := range slices.Chunk(fields, 3) {
		kind := fmt.Sprintf(`"type":%q`, f[1])
		if f[1] == "array" {
			kind += `,"items":{"type":"string"}`
		} else if strings.Contains(f[1], "|") {
			kind = `"type":"string","enum":["` + strings.ReplaceAll(f[1], "|", `","`) + `"]`
		}
		properties = append(properties, fmt.Sprintf(`%q:{%s,"description":%q}`, f[0], kind, f[2]))
		names = append(names, `"`+f[0]+`"`)
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":[%s],"additionalProperties":false}`,
		strings.Join(properties, ","), strings.Join(names[:required], ","))
}

// Decode reads a tool's arguments into the struct v. Its error tells the model
// what to correct. An unknown argument is one, since ignoring it would do
// something other than what the model asked.
func Decode(raw json.RawMessage, v any) error {
	if len(bytes.TrimSpace(raw)) == 0 {
		return nil
	}
	dec := json.NewDecoder(bytes.NewReader(raw))
	dec.DisallowUnknownFields()
	err := dec.Decode(v)
	if err == nil {
		return nil
	}
	problem := strings.TrimPrefix(err.Error(), "json: ")
	if mistyped := new(json.UnmarshalTypeError); errors.As(err, &mistyped) {
		problem = fmt.Sprintf("%s cannot be a JSON %s", strings.ToLower(mistyped.Field), mistyped.Value)
		if mistyped.Field == "" {
			problem = "they" + problem
		}
	}
	return fmt.Errorf("the arguments are wrong: %s. Call the tool again with a JSON object that follows its schema", text.Inline(text.Clip(problem, 200)))
}
