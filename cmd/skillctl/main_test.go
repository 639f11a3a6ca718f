package main

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/learn"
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
			// work DIR DAYS records a task on each of the coming days. No two are alike, and none uses a skill.
			"work": func(ts *testscript.TestScript, _ bool, args []string) {
				journal := learn.Open(testkit.Must(store.Open(ts.MkAbs(args[0]), store.Options{})), learn.Options{})
				recorded := len(testkit.Must(journal.Usage(t.Context())).Days)
				for day := range testkit.Must(strconv.Atoi(args[1])) {
					ahead := recorded + day
					task := learn.Record{Time: time.Now().AddDate(0, 0, ahead), Task: testkit.Word(uint64(1000 + ahead))}
					testkit.Must(journal.Record(t.Context(), task))
				}
			},
			// await FILE PATTERN waits for a background command to write something, and sets $MATCH.
			"await": func(ts *testscript.TestScript, _ bool, args []string) {
				testkit.Eventually(ts, func() string {
					data, _ := os.ReadFile(ts.MkAbs(args[0])) // it may not exist yet
					match := regexp.MustCompile(args[1]).Find(data)
					if ts.Setenv("MATCH", string(match)); match == nil {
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
			if clients := os.Getenv("SKILLS_CLIENTS"); clients != "" {
				env.Setenv("PATH", env.Getenv("PATH")+string(os.PathListSeparator)+clients)
			}
			for _, name := range []string{"DO_NOT_TRACK", "DISABLE_TELEMETRY", "NO_COLOR"} {
				env.Setenv(name, "1")
			}
			env.Setenv("MCP_INSPECTOR_SECRET_STORE", "memory")
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "clients" {
				return false, errors.New("unknown condition " + name)
			}
			return os.Getenv("SKILLS_CLIENTS") != "", nil
		},
	})
}
