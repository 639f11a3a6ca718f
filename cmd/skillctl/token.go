package main

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/internal/support/atomicfile"
	"github.com/skills/skills/internal/support/download"
)

// tokenVariable holds the bearer token, which as a flag would show in the list of processes.
const tokenVariable = "SKILLS_TOKEN"

// A download sends the token to the host that --token-host names, or else to the one
// that it named last. That host is kept in the user's config folder, where no project
// can set it. Only one is kept, because there is one token and a second host must not
// see it. The scheme is kept too, so that a lock file cannot turn https into http.

// tokenChoice holds --token-host, for a command that downloads into a store.
type tokenChoice struct{ host string }

func tokenFlags(cmd *cobra.Command) *tokenChoice {
	var t tokenChoice
	cmd.Flags().StringVar(&t.host, "token-host", "", "send $"+tokenVariable+" as a bearer token to this `HOST[:PORT]` and no other, now and later")
	return &t
}

// client returns the client for a store's downloads.
func (t *tokenChoice) client(cmd *cobra.Command) (*http.Client, error) {
	token := os.Getenv(tokenVariable)
	if t.host == "" {
		return rememberedClient(token)
	}
	if token == "" || strings.ContainsAny(t.host, "/@") {
		return nil, fmt.Errorf("--token-host takes HOST or HOST:PORT, without a scheme, and a token in $%s", tokenVariable)
	}
	var transport http.RoundTripper = &remembering{cmd: cmd, token: token}
	for _, scheme := range []string{"https", "http"} {
		transport = download.WithToken(transport, &url.URL{Scheme: scheme, Host: t.host}, token)
	}
	return &http.Client{Transport: transport}, nil
}

func rememberedClient(token string) (*http.Client, error) {
	if token == "" {
		return http.DefaultClient, nil
	}
	site, err := rememberedHost()
	if site == nil {
		return http.DefaultClient, err
	}
	return &http.Client{Transport: download.WithToken(http.DefaultTransport, site, token)}, nil
}

// remembering is a transport that records the host once it has accepted the token.
type remembering struct {
	cmd   *cobra.Command
	token string
	once  sync.Once
}

func (r *remembering) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	hadToken := req.Header.Get("Authorization") == "Bearer "+r.token
	if hadToken && resp.StatusCode == http.StatusOK {
		r.once.Do(func() { r.remember(req.URL.Scheme + "://" + req.URL.Host) })
	}
	return resp, nil
}

func (r *remembering) remember(site string) {
	if dry, _ := r.cmd.Flags().GetBool("dry-run"); dry { // not every command has the flag
		return
	}
	if old, _ := rememberedHost(); old != nil && old.String() == site { // a damaged file is replaced
		return
	}
	if err := writeTokenHost(site); err != nil {
		say(r.cmd, "the token's host cannot be remembered, so updates need --token-host too: %v", err)
		return
	}
	say(r.cmd, "$%s now goes to %s without --token-host; skillctl forget-token-host ends that", tokenVariable, site)
}

func tokenHostFile() (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "skillctl", "token-host"), err
}

func writeTokenHost(site string) error {
	file, err := tokenHostFile()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return atomicfile.WriteBytes(file, []byte(site+"\n"))
}

// rememberedHost returns nil if there is none.
func rememberedHost() (*url.URL, error) {
	file, err := tokenHostFile()
	if err != nil {
		return nil, nil //nolint:nilerr // a user without a config folder has remembered nothing
	}
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	site, err := url.Parse(strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff")))
	if err != nil || site.Host == "" {
		return nil, fmt.Errorf("%s does not hold a URL; skillctl forget-token-host removes it", file)
	}
	return site, nil
}

func (a *app) forgetTokenHost() *cobra.Command {
	return &cobra.Command{
		Use:   "forget-token-host",
		Short: "Stop sending $" + tokenVariable + " to the host that --token-host last named",
		Args:  takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			file, err := tokenHostFile()
			if err != nil {
				return err
			}
			err = os.Remove(file)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			return a.print(cmd, map[string]bool{"forgotten": err == nil}, func(page *screen.Page) {
				page.Text("no host gets $%s without --token-host", tokenVariable)
			})
		},
	}
}
