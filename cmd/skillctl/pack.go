package main

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skills/skills/bundle"
	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/internal/support/atomicfile"
)

const targetUsage = "claude-code, codex, claude.ai, anthropic-api or openai-api"

func (a *app) pack() *cobra.Command {
	var output string
	var opts bundle.Options
	var archive bundle.ArchiveOptions
	cmd := &cobra.Command{
		Use: "pack DIR -o FILE", Short: "Write a skill as a reproducible .zip, .skill or .tar.gz", Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := a.openFolder(cmd, args[0])
			if err != nil {
				return err
			}
			switch lower := strings.ToLower(output); {
			case strings.HasSuffix(lower, ".tar.gz"), strings.HasSuffix(lower, ".tgz"):
				archive.Format = bundle.TarGz
			case strings.HasSuffix(lower, ".skill"):
				opts.Strict = true
			case !strings.HasSuffix(lower, ".zip"):
				return errors.New("-o must name a file that ends in .zip, .skill or .tar.gz")
			}
			uploaded := strings.HasSuffix(output, ".skill") || opts.Target.Uploaded()
			if uploaded && archive != (bundle.ArchiveOptions{}) {
				return errors.New("an upload or .skill is a zip with the skill's folder in it: leave out --flat and .tar.gz")
			}
			b, err := bundle.New(s, opts)
			if err != nil {
				return err
			}
			// An archive that is written into the skill must not take in the last one.
			if old, err := os.Stat(output); err == nil {
				for i, f := range b.Files {
					if info, err := os.Stat(filepath.Join(s.Dir, f.Path)); err == nil && os.SameFile(info, old) {
						b.Files = append(b.Files[:i], b.Files[i+1:]...)
						break
					}
				}
			}
			var data bytes.Buffer
			if err := b.Write(&data, archive); err != nil {
				return err
			}
			if err := atomicfile.WriteBytes(output, data.Bytes()); err != nil {
				return err
			}
			for _, note := range b.Notes {
				say(cmd, "%s", note)
			}
			say(cmd, "packed the skill %s", s.Name)
			return a.print(cmd, b, func(page *screen.Page) {
				page.Line(screen.Whole(output), screen.Plain(": %s, %d bytes", counted(len(b.Files), "file"), data.Len()))
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&output, "output", "o", "", "the archive `FILE`; its ending chooses the format")
	flags.StringVar((*string)(&opts.Target), "target", "", "make the form that a `PRODUCT` takes, and check its limits: "+targetUsage)
	flags.BoolVar(&opts.Strict, "strict", false, "keep to the specification's six fields, as .skill always does")
	flags.BoolVar(&archive.Flat, "flat", false, "put SKILL.md at the top, with no folder around it")
	return cmd
}
