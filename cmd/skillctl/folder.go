package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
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
	cmd.MarkFlagsMutuallyExclusive("to", "global")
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
	case len(a.roots) == 1:
		return a.roots[0], nil
	case len(a.roots)+len(a.plugins) > 0:
		return "", errors.New("name one skills folder, with --to")
	}
	return store.ProjectDir(".")
}
