package skillmcp

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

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
		if found := g.secretsIn(file.Data); len(found) > 0 {
			return fmt.Errorf("a file of the skill %s was refused: %w: %s:%d: %s", scan.Redact(text.Inline(file.Skill)),
				bundle.ErrSecret, scan.Redact(text.Inline(file.Path)), found[0].Line, found[0].Message)
		}
	}
	return nil
}

func (g *gate) secretsIn(data []byte) []scan.Finding {
	digest := sha256.Sum256(data)
	g.mu.Lock()
	found, known := g.scanned[digest]
	g.mu.Unlock()
	if known {
		return found
	}
	if all := scan.Secrets(data); len(all) > 0 {
		found = []scan.Finding{all[0]}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.scanned) >= maxScanned {
		clear(g.scanned)
	}
	g.scanned[digest] = found
	return found
}
