package main

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/adk/filesystem"
	"github.com/cloudwego/eino/adk/middlewares/skill"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

// disk is the least that eino's skill backend needs of a file system.
type disk struct{ filesystem.Backend }

func (disk) GlobInfo(_ context.Context, req *filesystem.GlobInfoRequest) (infos []filesystem.FileInfo, err error) {
	for _, e := range Must(os.ReadDir(req.Path)) { // quicker than a real glob
		infos = append(infos, filesystem.FileInfo{Path: filepath.Join(e.Name(), "SKILL.md")})
	}
	return infos, nil
}

func (disk) Read(_ context.Context, req *filesystem.ReadRequest) (*filesystem.FileContent, error) {
	data, err := os.ReadFile(req.FilePath)
	return &filesystem.FileContent{Content: string(data)}, err
}

// BenchmarkBesideEino times this library and eino's own skill middleware in turn, on 1,000 skills.
func BenchmarkBesideEino(b *testing.B) {
	ctx, dir := b.Context(), Generate(b, 1000, 8300)
	r := Load(b, skills.Dir(dir))
	backend := Must(skill.NewBackendFromFilesystem(ctx, &skill.BackendFromFilesystemConfig{Backend: disk{}, BaseDir: dir}))
	_, agent, err := Must(skill.NewMiddleware(ctx, &skill.Config{Backend: backend})).BeforeAgent(ctx, &adk.ChatModelAgentContext{})
	OK(b, err)
	for _, c := range []struct {
		name       string
		ours, eino func()
	}{
		{"load", func() { Load(b, skills.Dir(dir)) }, func() { Must(backend.List(ctx)) }},
		{"index", func() { r.Index(skills.IndexOptions{Budget: -1}) }, func() { Must(agent.Tools[0].Info(ctx)) }}, // not cached
		{"open", func() { Must(r.Open("skill-000500")) }, func() { Must(backend.Get(ctx, "skill-000500")) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			var ours, eino time.Duration
			for b.Loop() {
				start := time.Now()
				c.ours()
				middle := time.Now()
				c.eino()
				ours, eino = ours+middle.Sub(start), eino+time.Since(middle)
			}
			b.ReportMetric(ours.Seconds()*1e3/float64(b.N), "ms")
			b.ReportMetric(float64(eino)/float64(ours), "x-faster-than-eino")
		})
	}
}
