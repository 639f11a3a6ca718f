package skillmcp

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/publish"
	"github.com/skills/skills/internal/support/scan"
)

const (
	// maxScanned is how many files' digests are remembered.
	maxScanned = 10_000
	// maxHashes bounds the readings of a path.
	maxHashes = 8
)

// checkFile refuses a read of any part of a file that has a secret. A page alone
// may hold the middle of a key, which no rule would know. ref may end in a #fragment,
// and a file's name may hold a # too, so each reading of it is tried.
func (g *gate) checkFile(ctx context.Context, skill, ref string) error {
	if strings.Count(ref, "#") > maxHashes {
		return fmt.Errorf("a path may have %d # signs", maxHashes)
	}
	for end := 1; end <= len(ref); end++ {
		if end < len(ref) && ref[end] != '#' {
			continue
		}
		file, err := g.registry.ReadContext(ctx, skill, ref[:end])
		if publish.IsUnavailable(err) { // what is not checked does not pass
			return err
		}
		if err != nil || file.Fragment != "" {
			continue
		}
		if err := g.refuseFile(file); err != nil {
			return err
		}
	}
	return nil
}

// refuseFile fails for a file that has a secret, or could hide one.
func (g *gate) refuseFile(file *skills.Resource) error {
	found := g.bar(file.Data)
	if found == nil {
		return nil
	}
	why := bundle.ErrSecret
	if found.Code == scan.NotScanned {
		why = bundle.ErrNotScanned
	}
	return fmt.Errorf("a file of the skill %s was refused: %w: %s:%d: %s", scan.Redact(text.Inline(file.Skill)),
		why, scan.Redact(text.Inline(file.Path)), found.Line, found.Message)
}

// bar is [scan.Bar] with a memory.
func (g *gate) bar(data []byte) *scan.Finding {
	digest := sha256.Sum256(data)
	g.mu.Lock()
	found, known := g.scanned[digest]
	g.mu.Unlock()
	if known {
		return found
	}
	found = scan.Bar(data)
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.scanned) >= maxScanned {
		clear(g.scanned)
	}
	g.scanned[digest] = found
	return found
}
