package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/support/download"
	"github.com/skills/skills/skillmcp"
	"github.com/skills/skills/source"
	"github.com/skills/skills/wellknown"
)

// remoteTokenVariable stands in for tokenVariable under serve --http, where that is what clients must send.
const remoteTokenVariable = "SKILLS_REMOTE_TOKEN"

// remotes holds the flags that name roots on other hosts, and then those roots.
type remotes struct {
	sites, servers []string
	trust          bool
	tokenHost      string

	roots   []skills.Root
	sources []remoteSource
}

type remoteSource interface {
	source.Source
	source.Remote
	io.Closer
}

func (r *remotes) addFlags(cmd *cobra.Command) {
	flags := cmd.PersistentFlags()
	flags.StringArrayVar(&r.sites, "site", nil, "like --root, for the site at `URL` that has a well-known index")
	flags.StringArrayVar(&r.servers, "mcp", nil, "like --root, for the MCP server at `URL`")
	flags.BoolVar(&r.trust, "trust-remote", false, "let the skills of --site and --mcp pre-approve tools and run scripts")
	flags.StringVar(&r.tokenHost, "token-host", "", "send $"+tokenVariable+" as a bearer token to this `HOST[:PORT]` of --site or --mcp, and no other")
}

// open makes the roots that the flags name. It sends no request.
func (r *remotes) open(cmd *cobra.Command) error {
	if !isOffered(cmd, "site") {
		if len(r.sites)+len(r.servers) > 0 {
			return fmt.Errorf("%s works on a folder, so it takes no --site or --mcp", cmd.Name())
		}
		return nil
	}
	if err := errors.Join(checkSchemes("site", r.sites), checkSchemes("mcp", r.servers)); err != nil {
		return err
	}
	token, err := r.token(cmd)
	if err != nil {
		return err
	}
	tokenFor := func(address string) string {
		if r.isTokenHost(address) {
			return token
		}
		return ""
	}
	for _, address := range r.sites {
		src, err := wellknown.NewSource(address, wellknown.SourceOptions{Token: tokenFor(address)})
		if err != nil {
			return fmt.Errorf("--site: %w", err)
		}
		r.add("site", &site{Source: src, cmd: cmd})
	}
	for _, address := range r.servers {
		src, err := skillmcp.NewSource(address, skillmcp.SourceOptions{Token: tokenFor(address)})
		if err != nil {
			return fmt.Errorf("--mcp: %w", err)
		}
		r.add("mcp", src)
	}
	return nil
}

func checkSchemes(flag string, addresses []string) error {
	for _, address := range addresses {
		if !strings.Contains(address, "://") {
			return fmt.Errorf("--%s takes a URL that starts with https:// or http://", flag)
		}
	}
	return nil
}

// add gives the root a scope that names its host, since list and doctor show that and it has no path.
func (r *remotes) add(kind string, src remoteSource) {
	root := skills.From(src).As(skills.Scope(kind+" "+src.Host()), src.Host())
	if r.trust {
		root = root.Trusted()
	}
	r.roots = append(r.roots, root)
	r.sources = append(r.sources, src)
}

func (r *remotes) close() {
	for _, src := range r.sources {
		_ = src.Close() // the command's work is done
	}
}

// explain words the error of a load for a person, if one of the hosts caused it. The
// registry's own words would name the host three times, and take a wrong URL for an outage.
func (r *remotes) explain(err error) error {
	var failed *skills.Error
	if !errors.As(err, &failed) {
		return err
	}
	host := failed.Path
	if !slices.ContainsFunc(r.sources, func(src remoteSource) bool { return src.Host() == host }) {
		return err
	}
	cause := failed.Err
	for errors.Is(cause, skills.ErrUnavailable) && errors.Unwrap(cause) != nil {
		cause = errors.Unwrap(cause)
	}
	err = fmt.Errorf("cannot load skills: %w", cause)
	hadToken := strings.EqualFold(host, r.tokenHost)
	if errors.Is(cause, fs.ErrPermission) && !hadToken {
		return fmt.Errorf("%w\nTo send a token, pass --token-host %s", err, host)
	}
	return err
}

// token returns the token for --token-host, or "" without that flag.
func (r *remotes) token(cmd *cobra.Command) (string, error) {
	if r.tokenHost == "" {
		return "", nil
	}
	if !slices.ContainsFunc(slices.Concat(r.sites, r.servers), r.isTokenHost) {
		return "", fmt.Errorf("--token-host takes the HOST or HOST:PORT of a --site or --mcp URL, and none has %s", download.Redact(r.tokenHost))
	}
	variable := tokenVariable
	if cmd.Flags().Changed("http") {
		variable = remoteTokenVariable
	}
	token := os.Getenv(variable)
	if token == "" {
		return "", fmt.Errorf("--token-host needs a token in $%s", variable)
	}
	return token, nil
}

func (r *remotes) isTokenHost(address string) bool {
	u, err := url.Parse(address)
	return err == nil && strings.EqualFold(u.Host, r.tokenHost)
}

// A site is a source that tells the user what a registry would not.
type site struct {
	*wellknown.Source
	cmd    *cobra.Command
	listed atomic.Bool
}

// List fails for a site that has no index at first. The library waits for one to appear; here it is a typing mistake.
func (s *site) List(ctx context.Context, since string) (source.Listing, error) {
	listing, err := s.Source.List(ctx, since)
	first := !s.listed.Swap(true)
	if first && errors.Is(err, fs.ErrNotExist) {
		return listing, errors.New(err.Error())
	}
	return listing, err
}

// Files says why a download failed, such as for its digest. A registry leaves that out, since its errors are for a model.
func (s *site) Files(ctx context.Context, key, revision string) (fs.FS, error) {
	files, err := s.Source.Files(ctx, key, revision)
	if err != nil && ctx.Err() == nil {
		say(s.cmd, "%s", plainWords(err))
	}
	return files, err
}
