package store

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"github.com/skills/skills/internal/support/download"
	"github.com/skills/skills/internal/support/fetch"
)

// A fetcher serves one install or update. It fetches each source once, and loads each of its folders once.
type fetcher struct {
	*Store
	sources *fetch.Fetcher
	offers  map[string]*offer // by folder
}

func (s *Store) newFetcher() *fetcher {
	opts := fetch.Options{Client: s.opts.Client, Timeout: s.opts.Timeout, Progress: s.opts.Progress}
	return &fetcher{Store: s, sources: fetch.New(opts), offers: map[string]*offer{}}
}

func (f *fetcher) close() { f.sources.Close() }

// entry returns the source as the lock file has it.
func (s *Store) entry(src fetch.Source) entry {
	e := entry{Source: src.Public(), SourceType: src.Kind, Ref: src.Ref}
	switch src.Kind {
	case fetch.Local:
		if rel, err := filepath.Rel(filepath.Dir(s.opts.LockFile), src.Address); err == nil {
			e.Source = dotted(filepath.ToSlash(rel))
		}
	case fetch.GitHub:
		e.Source = strings.TrimSuffix(strings.TrimPrefix(e.Source, "https://github.com/"), ".git")
	case fetch.WellKnown:
		if u, err := url.Parse(e.Source); err == nil {
			e.SourceURL = e.Source
			e.Source = u.Hostname()
		}
	default:
		e.SourceURL = e.Source
	}
	return e
}

// dotted makes a relative path start with . or .., so that it is not taken for owner/repo.
func dotted(rel string) string {
	if first, _, _ := strings.Cut(rel, "/"); first == "." || first == ".." {
		return rel
	}
	return "./" + rel
}

// source returns where the lock file says that the skill called name came from.
func (s *Store) source(name string, e entry) (fetch.Source, error) {
	src := fetch.Source{Kind: e.SourceType, Address: cmp.Or(e.SourceURL, e.Source), Ref: e.Ref, Skill: name}
	if e.SkillPath != "" {
		src.Folder = path.Dir(e.SkillPath)
		src.Skill = ""
	}
	switch e.SourceType {
	case fetch.Local:
		src.Address = filepath.FromSlash(e.Source)
		if !filepath.IsAbs(src.Address) {
			src.Address = filepath.Join(filepath.Dir(s.opts.LockFile), src.Address)
		}
	case fetch.GitHub, fetch.GitLab:
		if !strings.Contains(src.Address, ":") {
			src.Address = "https://" + e.SourceType + ".com/" + src.Address + ".git"
		}
	case fetch.Git, fetch.Download, fetch.WellKnown:
	default:
		return src, fmt.Errorf("its sourceType in %s is %q, which cannot be fetched here", s.opts.LockFile, e.SourceType)
	}
	if src.IsBadURL() {
		return src, download.ErrBadURL
	}
	return src, checkPart(name)
}
