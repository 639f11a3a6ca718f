package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/eval"
	"github.com/skills/skills/internal/core/volume"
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

// harnessFolder matches a folder of skills such as .agents/skills or .config/opencode/skills.
var harnessFolder = regexp.MustCompile(`/\.[^/]+/([^/]+/)?skills/`)

// resultsHome returns the folder that gets .skill-evals. It is the working folder, unless that is among skills.
func resultsHome(working, skill string) string {
	if at := harnessFolder.FindStringIndex(filepath.ToSlash(working) + "/"); at != nil {
		return working[:at[0]+1]
	}
	parent := filepath.Dir(skill)
	if !volume.Within(filepath.ToSlash(parent), filepath.ToSlash(working)) {
		return working
	}
	_, err := os.Stat(filepath.Join(parent, ".git"))
	isRepository := err == nil
	if filepath.Base(parent) == "skills" && !isRepository {
		return filepath.Dir(parent)
	}
	if volume.Within(filepath.ToSlash(skill), filepath.ToSlash(working)) {
		return parent
	}
	return working
}

// chooseOutput settles e.out as a folder that holds nothing yet.
func (e *evaluation) chooseOutput() error {
	if e.out != "" {
		// Learn now that the results cannot be kept, and not after the calls are paid for.
		if err := os.MkdirAll(e.out, 0o755); err != nil {
			return fmt.Errorf("%s cannot hold results: %w", e.out, err)
		}
		entries, err := os.ReadDir(e.out)
		if err != nil {
			return err
		}
		if len(entries) > 0 {
			return fmt.Errorf("%s already holds results", e.out)
		}
		return nil
	}
	working, err := os.Getwd()
	if err != nil {
		return err
	}
	working, err = filepath.EvalSymlinks(working) // as the skill's folder is
	if err != nil {
		return err
	}
	iterations := filepath.Join(resultsHome(working, e.skill.Dir), ".skill-evals", filepath.Base(e.skill.Dir))
	if err := os.MkdirAll(iterations, 0o755); err != nil {
		return err
	}
	for n := 1; ; n++ {
		e.out = filepath.Join(iterations, fmt.Sprint("iteration-", n))
		if err := os.Mkdir(e.out, 0o755); !errors.Is(err, os.ErrExist) {
			return err
		}
	}
}
