package main

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skills/skills/bundle"
	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/internal/support/atomicfile"
	"github.com/skills/skills/internal/support/starter"
)

const targetUsage = "claude-code, codex, claude.ai, anthropic-api or openai-api"

// packing holds the flags of pack.
type packing struct {
	*app
	output  string
	opts    bundle.Options
	archive bundle.ArchiveOptions
}

func (a *app) pack() *cobra.Command {
	p := &packing{app: a}
	cmd := &cobra.Command{
		Use: "pack DIR", Short: "Write a skill as a reproducible .zip, .skill or .tar.gz", Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error { return p.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&p.output, "output", "o", "", "the archive `FILE`; its ending chooses the format (default: NAME.zip)")
	flags.StringVar((*string)(&p.opts.Target), "target", "", "make the form that a `PRODUCT` takes, and check its limits: "+targetUsage)
	flags.BoolVar(&p.opts.Strict, "strict", false, "keep to the specification's six fields, as .skill always does")
	flags.BoolVar(&p.archive.Flat, "flat", false, "put SKILL.md at the top, with no folder around it")
	return cmd
}

func (p *packing) run(cmd *cobra.Command, dir string) error {
	if err := p.chooseFormat(); err != nil {
		return err
	}
	skill, err := p.openFolder(cmd, dir)
	if err != nil {
		return err
	}
	b, err := bundle.New(skill, p.opts)
	if err != nil {
		return err
	}
	output := cmp.Or(p.output, b.Name+".zip")
	leaveOut(b, skill.Dir, output)

	var data bytes.Buffer
	if err := b.Write(&data, p.archive); err != nil {
		return err
	}
	if err := atomicfile.WriteBytes(output, data.Bytes()); err != nil {
		return err
	}
	for _, note := range b.Notes {
		say(cmd, "%s", note)
	}
	sayUnfilled(cmd, skill.Document().Text())
	say(cmd, "packed the skill %s", skill.Name)
	return p.print(cmd, b, func(page *screen.Page) {
		page.Line(screen.Whole(output), screen.Plain(": %s, %d bytes", counted(len(b.Files), "file"), data.Len()))
	})
}

// sayUnfilled warns of a SKILL.md that its author has yet to write.
func sayUnfilled(cmd *cobra.Command, markdown string) {
	at := starter.FindBlank(markdown)
	if at < 0 {
		return
	}
	line := strings.Count(markdown[:at], "\n") + 1
	say(cmd, "SKILL.md:%d: the template's text is still here; replace it, and pack again", line)
}

// chooseFormat goes by the ending of the output's name.
func (p *packing) chooseFormat() error {
	name := strings.ToLower(p.output)
	isUpload := p.opts.Target.Uploaded()
	switch {
	case name == "", strings.HasSuffix(name, ".zip"):
	case strings.HasSuffix(name, ".tar.gz"), strings.HasSuffix(name, ".tgz"):
		p.archive.Format = bundle.TarGz
	case strings.HasSuffix(name, ".skill"):
		p.opts.Strict = true
		isUpload = true
	default:
		return errors.New("-o must name a file that ends in .zip, .skill or .tar.gz")
	}
	if isUpload && p.archive != (bundle.ArchiveOptions{}) {
		return errors.New("an upload or .skill is a zip with the skill's folder in it: leave out --flat and .tar.gz")
	}
	return nil
}

// leaveOut keeps an archive that is written into the skill's folder from taking in the last one.
func leaveOut(b *bundle.Bundle, dir, archive string) {
	last, err := os.Stat(archive)
	if err != nil {
		return
	}
	b.Files = slices.DeleteFunc(b.Files, func(f bundle.File) bool {
		info, err := os.Stat(filepath.Join(dir, f.Path))
		return err == nil && os.SameFile(info, last)
	})
}
