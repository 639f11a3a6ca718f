package lint

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/skills/skills/internal/core/jsonfile"
	"github.com/skills/skills/internal/support/evalfile"
	"github.com/skills/skills/internal/support/starter"
)

// evals reports an evals.json that cannot be run.
func (f *file) evals(d *folder, data []byte) {
	suite, err := evalfile.Parse(data)
	if err != nil {
		line := 0
		if fault := new(jsonfile.Error); errors.As(err, &fault) {
			line = fault.Line
		}
		f.report(line, "bad-evals", "the evals cannot be read: "+err.Error())
		if jsonfile.Decode(data, new(json.RawMessage)) == nil { // it may be written for another tool
			f.grade(warning)
		}
		return
	}
	for _, c := range suite.Cases {
		for _, name := range c.Files {
			if _, exact := d.find(name, d.dir); !exact {
				f.report(0, "bad-evals", "an eval needs the file "+name+", which the skill does not have")
				f.grade(warning)
			}
		}
	}
	for _, blank := range []string{starter.Prompt, starter.Answer, starter.Check} {
		if at := strings.Index(f.text, blank); at >= 0 {
			f.report(f.lineAt(at), "unfilled-template", "the template's eval is still here")
			return
		}
	}
}
