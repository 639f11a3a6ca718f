package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/internal/support/download"
	"github.com/skills/skills/internal/support/local"
	"github.com/skills/skills/store"
)

// folderFlags choose the skills folder whose store or journal a command uses.
type folderFlags struct {
	dir, lockFile string
	global        bool
}

// add gives cmd the flags. purpose ends each one's help, where they serve only a part of the command.
func (f *folderFlags) add(cmd *cobra.Command, purpose string) {
	flags := cmd.Flags()
	flags.StringVar(&f.dir, "to", "", "the skills `DIR`"+purpose+" (default: the project's .agents/skills)")
	flags.BoolVarP(&f.global, "global", "g", false, "use the user's ~/.agents/skills"+purpose)
	flags.StringVar(&f.lockFile, "lock", "", "the lock `FILE`, if not the folder's own")
	exclusive(cmd, "to", "global")
}

func (f folderFlags) given() bool { return f != folderFlags{} }

// openStore opens the store that the flags choose.
func (a *app) openStore(f folderFlags, opts store.Options) (*store.Store, error) {
	dir, err := a.storeDir(f)
	if err != nil {
		return nil, err
	}
	opts.LockFile = f.lockFile
	// A folder that was named may be meant for others, who have none of the user's skills.
	if f.dir == "" && len(a.named()) == 0 {
		opts.Neighbours = []skills.Root{skills.User(), skills.Plugins(".")}
	}
	return store.Open(dir, opts)
}

func (a *app) storeDir(f folderFlags) (string, error) {
	switch {
	case f.global:
		return store.UserDir()
	case f.dir != "":
		return f.dir, nil
	case len(a.roots) == 1 && local.IsSkill(a.roots[0]):
		return "", fmt.Errorf("%s is one skill's own folder, which cannot keep its own records: name the skills folder that it is in, with --to", a.roots[0])
	case len(a.roots) == 1:
		return a.roots[0], nil
	case len(a.roots)+len(a.plugins) > 0:
		return "", errors.New("name one skills folder, with --to")
	}
	return store.ProjectDir(".")
}

// A storeFunc is the work of a command on the store that its flags choose.
type storeFunc func(s *store.Store, args []string) error

// managing gives cmd the flags that choose a store, and run for its function.
func (a *app) managing(cmd *cobra.Command, run storeFunc) *cobra.Command {
	return a.withStore(cmd, &store.Options{}, run)
}

// fetching is managing for a command that downloads, and so may need a token.
func (a *app) fetching(cmd *cobra.Command, run storeFunc) *cobra.Command {
	token := tokenFlags(cmd)
	opts := store.Options{Progress: func(source string, bytes int64) {
		showProgress(cmd, "fetching %.1f MB: %s", float64(bytes)/1e6, source)
	}}
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		opts.Client, err = token.client(cmd)
		return err
	}
	return a.withStore(cmd, &opts, run)
}

// withStore reads opts only once cmd runs.
func (a *app) withStore(cmd *cobra.Command, opts *store.Options, run storeFunc) *cobra.Command {
	var folder folderFlags
	folder.add(cmd, "")
	cmd.Annotations = map[string]string{onFolderOnly: "yes"}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		showProgress(cmd, "running %s", cmd.CommandPath())
		s, err := a.openStore(folder, *opts)
		if err != nil {
			return err
		}
		defer warnOfIgnoredTrail(cmd, s) // a command that fails may have recorded some changes
		return withAdvice(run(s, args))
	}
	return cmd
}

func warnOfIgnoredTrail(cmd *cobra.Command, s *store.Store) {
	if err := s.CheckTrail(cmd.Context()); errors.Is(err, store.ErrTrailIgnored) {
		tell(cmd, severitySpan(skills.SeverityWarning), screen.Plain(": %s", err))
	}
}

// withAdvice adds to a store's error the flag that gets past it.
func withAdvice(err error) error {
	var denied *download.Unauthorized
	switch {
	case errors.As(err, &denied):
		return fmt.Errorf("%w\nPut it in $%s, and pass --token-host %s", denied, tokenVariable, denied.Host)
	case errors.Is(err, store.ErrRisky):
		return fmt.Errorf("%w\nRead the skill; --allow-risks then overrides this", err)
	case errors.Is(err, store.ErrConflict):
		return fmt.Errorf("%w\n--force goes ahead, and keeps the old files for skillctl rollback", err)
	}
	return err
}
