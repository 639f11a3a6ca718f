package catalog

import (
	"errors"
	"time"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/withhold"
	"github.com/skills/skills/source"
)

// Codex keeps a skill's policy in a file beside it, which can make the skill
// manual-only, so discovery has to look for one. Few skills have its folder, so
// asking for that first costs the others a single call.

const (
	agentsFolder = "agents"
	maxSidecar   = 1 << 20
	// emptyAgents is the stamp of an agents folder that has no sidecar. With no folder it is 0.
	emptyAgents = 1
	// unstamped stands for a sidecar that is a link or cannot be read. No entry has it, so such a one is always read.
	unstamped = 2
)

// hasAgents reports whether dir has a folder, or a link, called agents.
func hasAgents(vol *volume.Volume, dir string) bool {
	_, err := vol.Stat(volume.Join(dir, agentsFolder))
	isRegularFile := err == nil
	return !isRegularFile && !volume.Missing(err)
}

func sidecarStamp(vol *volume.Volume, dir string) uint64 {
	if !hasAgents(vol, dir) {
		return 0
	}
	st, err := vol.Stat(volume.Join(dir, source.SidecarFile))
	switch {
	case volume.Missing(err):
		return emptyAgents
	case err != nil:
		return unstamped
	}
	return st.Stamp
}

// readSidecar applies the skill's sidecar, if it has one. settled says that its stamp will show any change to it.
func (d *Document) readSidecar(vol *volume.Volume, now time.Time) (settled bool) {
	if d.IsCommand() || !hasAgents(vol, d.Dir()) {
		return true
	}
	d.editExtras().sidecar = emptyAgents
	name := volume.Join(d.Dir(), source.SidecarFile)
	file, st, err := vol.Open(name)
	switch {
	case volume.Missing(err):
		return true
	case errors.Is(err, volume.ErrLink):
		d.applySidecar(readLinkedSidecar(vol, name))
		return false
	case err != nil:
		d.applySidecar(nil, err)
		return false
	}
	defer file.Close()
	d.extras.sidecar = st.Stamp
	data, err := volume.ReadAll(file, st.Size, maxSidecar)
	d.applySidecar(data, vol.Report(name, err))
	return err == nil && st.Settled(now)
}

func readLinkedSidecar(vol *volume.Volume, link string) ([]byte, error) {
	target, err := vol.Resolve(link, nil)
	if err != nil {
		return nil, err
	}
	if withhold.Credential(target) { // what cannot be parsed is quoted in a diagnostic
		return nil, diag.ErrOutside
	}
	return vol.ReadFile(target, maxSidecar)
}

// applySidecar takes in a sidecar's content, or the failure to read it, which counts as the restrictive policy.
func (d *Document) applySidecar(data []byte, err error) {
	d.Sidecar = header.Sidecar{ManualOnly: true}
	if err == nil {
		d.Sidecar, err = header.ParseSidecar(text.Decode(data))
	}
	if d.Sidecar.FlagAstray {
		d.note(diag.StrayPolicy.In(volume.Join(d.Dir(), source.SidecarFile), ""))
	}
	if err != nil {
		d.note(diag.BadSidecar.In(volume.Join(d.Dir(), source.SidecarFile), err.Error()))
	}
	d.ManualOnly = d.ManualOnly || d.Sidecar.ManualOnly
}
