package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/skills/skills/internal/testkit"
)

// BenchmarkInstallBesideSkillsCLI times both programs, in turn, on one git repository of 400 skills.
func BenchmarkInstallBesideSkillsCLI(b *testing.B) {
	clients := os.Getenv("SKILLS_CLIENTS")
	if clients == "" {
		b.Skip("SKILLS_CLIENTS is not set: it names the folder of the npm programs that .ci/run installs")
	}
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.TempDir(), "DO_NOT_TRACK=1", "DISABLE_TELEMETRY=1", "NO_COLOR=1"}
	run := func(dir, program string, args ...string) float64 {
		cmd := exec.Command(program, args...)
		cmd.Dir = dir
		cmd.Env = env
		start := time.Now()
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%s: %v\n%s", program, err, out)
		}
		return time.Since(start).Seconds()
	}

	const count = 400
	files := testkit.Files{}
	for i := range count {
		name := fmt.Sprint("skill-", i)
		files["skills/"+name+"/SKILL.md"] = testkit.Skill(name) + "See [the notes](references/notes.md).\n"
		files["skills/"+name+"/references/notes.md"] = "Notes on " + name + ".\n"
	}
	repo := filepath.Join(b.TempDir(), "repo.git")
	testkit.Write(b, repo, files)
	run(repo, "git", "init")
	run(repo, "git", "add", ".")
	run(repo, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Add skills")
	url := "file://" + filepath.ToSlash(repo)

	install := func(program string, args ...string) (project string, seconds float64) {
		project = b.TempDir()
		run(project, "git", "init")
		seconds = run(project, program, args...)
		installed := testkit.Must(filepath.Glob(filepath.Join(project, ".agents", "skills", "*", "SKILL.md")))
		testkit.Equal(b, len(installed), count)
		return project, seconds
	}
	var theirs, ours, update float64
	for b.Loop() {
		_, seconds := install(filepath.Join(clients, "skills"), "add", url, "--yes", "--skill", "*", "--agent", "codex")
		theirs += seconds
		project, seconds := install("skillctl", "install", url)
		ours += seconds
		update += run(project, "skillctl", "update", "--yes")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(theirs/float64(b.N), "their-install-s")
	b.ReportMetric(ours/float64(b.N), "our-install-s")
	b.ReportMetric(update/float64(b.N), "our-update-s")
	b.ReportMetric(ours/theirs, "ours/theirs")
	b.ReportMetric(update/ours, "update/install")
}
