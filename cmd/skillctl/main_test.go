package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skills/skills/internal/testkit"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"skillctl": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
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
