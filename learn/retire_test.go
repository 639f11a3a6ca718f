package learn_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/learn"
	"github.com/skills/skills/store"
)

// workOn records a task on a day, counted from today.
func (p project) workOn(day int, loaded ...string) {
	Must(p.Record(p.t.Context(), learn.Record{Time: time.Now().UTC().AddDate(0, 0, day), Task: "Work.", Skills: loaded}))
}

func (p project) workDays(first, last int) {
	for day := first; day <= last; day++ {
		p.workOn(day)
	}
}

func TestRetire(t *testing.T) {
	patch := store.Edit{Action: store.Patch, Name: "kite", Old: "Body", New: "Text"}
	for name, c := range map[string]struct {
		files   Files
		history func(p project)
		retired bool
	}{
		"30 idle days": {retired: true, history: func(p project) {
			p.agentWrites("kite")
			p.workDays(1, 30)
		}},
		"29 idle days": {history: func(p project) {
			p.agentWrites("kite")
			p.workDays(-5, 29)
		}},
		"a long holiday": {history: func(p project) {
			p.agentWrites("kite")
			p.workDays(-40, 0)
			p.workOn(400)
		}},
		"used since": {history: func(p project) {
			p.agentWrites("kite")
			p.workDays(1, 40)
			p.workOn(11, "kite")
		}},
		"used long ago": {retired: true, history: func(p project) {
			p.agentWrites("kite")
			p.workDays(1, 40)
			p.workOn(10, "kite")
		}},
		"a person's": {files: Files{"kite/SKILL.md": Skill("kite")}, history: func(p project) { p.workDays(1, 30) }},
		"a person's that an agent patched": {files: Files{"kite/SKILL.md": Skill("kite")}, history: func(p project) {
			p.approve(patch)
			p.workDays(1, 30)
		}},
		"an agent's that a person edited": {history: func(p project) {
			p.agentWrites("kite")
			Write(p.t, p.store.Dir(), Files{"kite/mine.md": "Mine."})
			p.workDays(1, 30)
		}},
		"another's prerequisite": {files: Files{"fly/SKILL.md": Skill("fly", "requires: [kite]", "disable-model-invocation: true")}, history: func(p project) {
			p.agentWrites("kite")
			p.workDays(1, 30)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, c.files)
			c.history(p)
			retire := func(opts learn.RetireOptions) []learn.Status {
				return statuses(Must(p.Retire(t.Context(), p.registry(), opts)))
			}
			if !c.retired {
				Equal(t, retire(learn.RetireOptions{}), nil)
				return
			}
			Equal(t, retire(learn.RetireOptions{DryRun: true}), deferred)
			Equal(t, retire(learn.RetireOptions{}), proposed)
			Equal(t, retire(learn.RetireOptions{}), deferred)
			Equal(t, len(p.pending()), 1)
			Equal(t, p.pending()[0].Action, store.Archive)
			Contains(t, p.pending()[0].Reason, "unused for 30 days")
			Equal(t, Names(p.registry().List()), []string{"kite"})
		})
	}
}

func TestRetireSaysIfNothingCountsLoads(t *testing.T) {
	p := newProject(t, nil)
	p.agentWrites("kite")
	p.workDays(1, 30)
	reason := func() string {
		return Must(p.Retire(t.Context(), p.registry(), learn.RetireOptions{DryRun: true}))[0].Reason
	}
	Contains(t, reason(), "No load of any skill has been counted")
	p.Loaded("tea")
	Contains(t, reason(), "!No load")
}

func TestAnOutageHidesNoPrerequisite(t *testing.T) {
	p := newProject(t, nil)
	p.agentWrites("kite")
	p.workDays(1, 30)
	remote := NewFlaky(Files{"fly/SKILL.md": Skill("fly", "requires: [kite]")})
	r := Load(t, skills.Dir(p.store.Dir()), skills.From(remote))
	remote.Refuse("")

	outcomes, err := p.Retire(t.Context(), r, learn.RetireOptions{})
	Equal(t, statuses(outcomes), failed)
	Equal(t, errors.Is(err, skills.ErrUnavailable), true)
	Equal(t, len(p.pending()), 0)
}

// The store dates its records now, so a skill with a past comes from a released store's history.
func TestARefusalStartsTheCountAgain(t *testing.T) {
	p := newProject(t, nil)
	p.agentWrites("kite")
	version := Must(p.store.Log(t.Context(), "kite"))[0]
	version.Time = version.Time.AddDate(-1, 0, 0)
	OK(t, os.RemoveAll(filepath.Join(p.store.Dir(), ".audit")))
	Write(t, p.store.Dir(), Files{".store/history/kite.json": fmt.Sprintf(`{"format": 1, "versions": [%s]}`, Must(json.Marshal(version)))})

	p.workDays(-40, -1)
	Equal(t, statuses(Must(p.Retire(t.Context(), p.registry(), learn.RetireOptions{}))), proposed)

	OK(t, p.store.Reject(t.Context(), p.pending()[0].ID))
	p.workDays(1, 29)
	Equal(t, statuses(Must(p.Retire(t.Context(), p.registry(), learn.RetireOptions{}))), nil)
	p.workOn(30)
	Equal(t, statuses(Must(p.Retire(t.Context(), p.registry(), learn.RetireOptions{}))), proposed)
}

func TestUsageCountsAConversationsLoads(t *testing.T) {
	p := newProject(t, Files{"tea/SKILL.md": Skill("tea"), "kite/SKILL.md": Skill("kite"), "kite/knots.md": "Tie.", "idle/SKILL.md": Skill("idle")})
	began := time.Now()
	call(t, p.talk(), "skill_view", map[string]string{"name": "tea"})
	Must(p.talk().UserTurn(t.Context(), "/tea for my private guest"))
	call(t, p.talk(), "skill_view", map[string]string{"name": "kite", "path": "knots.md"})
	call(t, p.talk(), "skill_view", map[string]string{"name": "private-typo"})
	call(t, p.talk(), "skills_list", map[string]string{"query": "idle private"})

	usage := Must(p.Usage(t.Context()))
	Equal(t, len(usage.Skills), 2)
	Equal(t, usage.Skills["tea"].Loads, 2)
	Equal(t, usage.Skills["kite"].Loads, 0)
	Equal(t, usage.Skills["kite"].Last.Before(began), false)
	Contains(t, p.allBytes(), "!private")
}

func TestUsageIsFoldedWithoutLoss(t *testing.T) {
	p := newProject(t, nil)
	p.workOn(-3, "old")
	long := strings.Repeat("x", 1000)
	const loads = 2500
	for range loads {
		p.Loaded(long)
	}
	usage := Must(p.Usage(t.Context()))
	Equal(t, usage.Skills[long].Loads, loads)
	Equal(t, usage.Skills["old"].Last.Truncate(24*time.Hour), usage.Days[0])
	if size := len(p.allBytes()); size > 1<<20 {
		t.Errorf("the journal has %d bytes", size)
	}
}

func TestALoadThatCannotBeCountedIsLogged(t *testing.T) {
	p := newProject(t, Files{".journal": "A file."})
	p.Loaded("tea")
	Contains(t, p.log.String(), "could not count", "skill=tea")
}
