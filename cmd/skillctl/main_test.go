package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"skillctl": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// propose DIR NAME has an agent propose a skill, and sets $ID.
			"propose": func(ts *testscript.TestScript, _ bool, args []string) {
				s := testkit.Must(store.Open(ts.MkAbs(args[0]), store.Options{}))
				edit := store.Edit{Action: store.Create, Name: args[1], Author: "agent", Reason: "It flew.", Description: "Flies.", Content: "Run."}
				ts.Setenv("ID", testkit.Must(s.Propose(t.Context(), edit)).ID)
			},
			// await FILE PATTERN waits for a background command to write something.
			"await": func(ts *testscript.TestScript, _ bool, args []string) {
				testkit.Eventually(ts, func() string {
					if data, _ := os.ReadFile(ts.MkAbs(args[0])); !regexp.MustCompile(args[1]).Match(data) {
						return "it holds: " + string(data)
					}
					return ""
				})
			},
		},
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			env.Setenv("HOME", home)
			env.Setenv("USERPROFILE", home)
			return nil
		},
	})
}
