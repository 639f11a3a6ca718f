package main

import (
	"io"
	"path/filepath"

	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/eval"
	"github.com/skills/skills/internal/support/atomicfile"
)

// report writes report.html beside the results, and says where it is. It returns
// only its own failure. An evaluation that was refused before its first run gets
// no report, which would keep the next try from using the same folder.
func (e *evaluation) report(r eval.Report) error {
	if !e.started {
		return nil
	}
	r.Skill = e.skill.Name
	path := filepath.Join(e.out, "report.html")
	if err := atomicfile.Write(path, func(w io.Writer) error { return eval.WriteReport(w, r) }); err != nil {
		return err
	}
	tell(e.cmd, screen.Plain("the report is "), screen.Whole(path))
	return nil
}
