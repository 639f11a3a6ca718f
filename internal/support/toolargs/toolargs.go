// Package toolargs describes and decodes the arguments of tools for a model.
//
// One list of parameters gives both the schema that the model sees and the
// limits that its calls are held to, so no argument can be without a stated limit.
package toolargs

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/skills/skills/internal/core/text"
)

// Limits that several tools share, in characters.
const (
	MaxName = 1024
	MaxPath = 4096
)

// maxCall is the most bytes of JSON in one call, which is refused unread past it.
const maxCall = 16 << 20

// A Param is one argument of a tool, as JSON Schema describes it.
type Param struct {
	Name string `json:"-"`

	Type        string   `json:"type"`
	Description string   `json:"description,omitempty"`
	Enum        []string `json:"enum,omitempty"`
	MaxLength   int      `json:"maxLength,omitempty"`
	MaxItems    int      `json:"maxItems,omitempty"`
	Items       *Param   `json:"items,omitempty"`

	required bool
}

// Text is a string of up to limit characters.
func Text(name string, limit int, description string) Param {
	return Param{Name: name, Type: "string", MaxLength: limit, Description: description}
}

// Texts is a list of up to count strings, each of up to limit characters.
func Texts(name string, count, limit int, description string) Param {
	item := Text(name, limit, "")
	return Param{Name: name, Type: "array", MaxItems: count, Items: &item, Description: description}
}

// Choice is one of a few words. The tool itself refuses any other.
func Choice(name string, words []string, description string) Param {
	p := Text(name, MaxName, description)
	p.Enum = words
	return p
}

// Integer is a whole number.
func Integer(name, description string) Param {
	return Param{Name: name, Type: "integer", Description: description}
}

// Flag is true or false.
func Flag(name, description string) Param {
	return Param{Name: name, Type: "boolean", Description: description}
}

// Required returns p as an argument that the schema asks for in every call.
func (p Param) Required() Param {
	p.required = true
	return p
}

// Params are all the arguments of a tool.
type Params []Param

// Schema returns the JSON Schema of a call.
func (params Params) Schema() json.RawMessage {
	schema := struct {
		Type                 string           `json:"type"`
		Properties           map[string]Param `json:"properties"`
		Required             []string         `json:"required"`
		AdditionalProperties bool             `json:"additionalProperties"`
	}{Type: "object", Properties: map[string]Param{}, Required: []string{}}
	for _, p := range params {
		schema.Properties[p.Name] = p
		if p.required {
			schema.Required = append(schema.Required, p.Name)
		}
	}
	data, _ := json.Marshal(schema) // only strings and numbers
	return data
}

// Decode reads a call's arguments into the struct v. Its error tells the model
// what to correct. An unknown argument is one, since ignoring it would do
// something other than what the model asked.
func (params Params) Decode(raw json.RawMessage, v any) error {
	if len(raw) > maxCall {
		return fmt.Errorf("the arguments are too long: a call may have %d MiB", maxCall>>20)
	}
	if len(bytes.TrimSpace(raw)) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(v); err != nil {
		return malformed(err)
	}
	if len(raw) <= MaxName { // no limit is lower
		return nil
	}
	return params.checkLimits(raw[:decoder.InputOffset()])
}

func malformed(err error) error {
	problem := strings.TrimPrefix(err.Error(), "json: ")
	var mistyped *json.UnmarshalTypeError
	if errors.As(err, &mistyped) {
		subject := cmp.Or(strings.ToLower(mistyped.Field), "they")
		problem = subject + " cannot be a JSON " + mistyped.Value
	}
	return fmt.Errorf("the arguments are wrong: %s. Call the tool again with a JSON object that follows its schema", text.Inline(text.Clip(problem, 200)))
}

// checkLimits looks at every value of an object that has been decoded once. The
// decoder takes a key in any case and more than once, so each occurrence counts.
func (params Params) checkLimits(object json.RawMessage) error {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if _, err := decoder.Token(); err != nil {
		return malformed(err)
	}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return malformed(err)
		}
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return malformed(err)
		}
		for _, p := range params {
			if !strings.EqualFold(p.Name, fmt.Sprint(key)) {
				continue
			}
			if err := p.check(value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p Param) check(value json.RawMessage) error {
	var s string
	if json.Unmarshal(value, &s) == nil && utf8.RuneCountInString(s) > p.MaxLength {
		return fmt.Errorf("%q is too long: the limit is %d characters", p.Name, p.MaxLength)
	}
	if p.Items == nil {
		return nil
	}
	var items []json.RawMessage
	if json.Unmarshal(value, &items) == nil && len(items) > p.MaxItems {
		return fmt.Errorf("%q is too long: the limit is %d items", p.Name, p.MaxItems)
	}
	for _, item := range items {
		if err := p.Items.check(item); err != nil {
			return err
		}
	}
	return nil
}
