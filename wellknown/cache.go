package wellknown

import (
	"io/fs"
	"slices"
	"sync"
)

const (
	maxCachedBytes  = 16 << 20
	maxCachedSkills = 256 // few enough to search in order
	fileOverhead    = 256 // about what a file costs beside its name and bytes
)

// A cache keeps the skills that were used last, so that reading a skill's files does not download it again.
type cache struct {
	mu     sync.Mutex
	skills []cached // the last was used last
	bytes  int64
}

type cached struct {
	key   string
	files fs.FS
	bytes int64
}

func (c *cache) get(key string) (fs.FS, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := c.find(key)
	if i < 0 {
		return nil, false
	}
	skill := c.skills[i]
	c.skills = append(slices.Delete(c.skills, i, i+1), skill)
	return skill.files, true
}

// put keeps files unless they alone are too large.
func (c *cache) put(key string, files fs.FS) {
	bytes, err := sizeOf(files)
	if err != nil || bytes > maxCachedBytes {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.find(key) >= 0 {
		return
	}
	c.skills = append(c.skills, cached{key: key, files: files, bytes: bytes})
	c.bytes += bytes
	for c.bytes > maxCachedBytes || len(c.skills) > maxCachedSkills {
		c.bytes -= c.skills[0].bytes
		c.skills = slices.Delete(c.skills, 0, 1)
	}
}

func (c *cache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.skills = nil
	c.bytes = 0
}

func (c *cache) find(key string) int {
	return slices.IndexFunc(c.skills, func(skill cached) bool { return skill.key == key })
}

func sizeOf(files fs.FS) (int64, error) {
	var total int64
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		total += info.Size() + int64(len(name)) + fileOverhead
		return nil
	})
	return total, err
}
