package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/serve"
	"github.com/skills/skills/skillmcp"
	"github.com/skills/skills/wellknown"
)

// tokenVariable holds the bearer token, which as a flag would show in the list of processes.
const tokenVariable = "SKILLS_TOKEN"

const instructions = "This server has skills: instructions for particular tasks. Before such a task, search with skills_list and load what fits with skill_view."

func (a *app) serve() *cobra.Command {
	var opts serve.Options
	var share sharing
	var learning serverLearning
	cmd := &cobra.Command{
		Use: "serve", Short: "Serve skills over MCP on stdio, or with --http over MCP and well-known discovery", Args: takes(0, 0),
		Long: "Serve skills over MCP on stdio. With --http, serve MCP at /mcp and the index at " + wellknown.Prefix + "index.json.\n" +
			"With --http it takes only the project's skills, unless --root, --plugin, --site, --mcp or --user asks for others.\n" +
			"An address other than loopback needs a bearer token in $" + tokenVariable + ", or --public.\n" +
			"It writes nothing without --propose, --notes or --usage. Under --http, the first two always need the token.",
		RunE: func(cmd *cobra.Command, _ []string) error { return a.runServer(cmd, opts, share, learning) },
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.Address, "http", "", "listen on `ADDR`, such as :8080, which is loopback, or 0.0.0.0:8080")
	flags.BoolVar(&opts.Public, "public", false, "let other machines in without a token")
	flags.StringArrayVar(&opts.Hosts, "host", nil, "also accept this `NAME` in Host and Origin, as behind a proxy; repeatable")
	share.addFlags(cmd)
	learning.addFlags(cmd)
	return cmd
}

func (a *app) runServer(cmd *cobra.Command, opts serve.Options, share sharing, learning serverLearning) error {
	if i := slices.IndexFunc(opts.Hosts, func(h string) bool { return strings.Contains(h, "/") }); i >= 0 {
		return fmt.Errorf("--host takes a name such as example.com, not %s", opts.Hosts[i])
	}
	opts.Token = os.Getenv(tokenVariable)
	opts.Logger = a.logger
	if err := learning.check(opts); err != nil {
		return err
	}
	// The client on stdio is the user's own, so it gets the standard roots.
	onStdio := opts.Address == ""
	user := share.user || onStdio && a.named() == nil
	r, err := a.published(cmd, user)
	if err != nil {
		return err
	}
	r = a.ownOnly(r, user, true)

	offer := skillmcp.Options{Logger: a.logger, ManualOnly: share.manual}
	if err := a.addLearning(&offer, learning); err != nil {
		return err
	}
	if learning.propose {
		opts.Limit = serve.Edits
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "skillctl", Version: version()}, &mcp.ServerOptions{
		Instructions: instructions + learning.instructions(),
		Capabilities: &mcp.ServerCapabilities{},
	})
	notify, err := skillmcp.Attach(server, r, offer)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(cmd.Context())
	var wg sync.WaitGroup
	defer wg.Wait()
	defer cancel()
	wg.Go(func() { _ = r.Watch(ctx, notify) }) // nil once ctx ends
	if onStdio {
		return serve.Stdio(ctx, server, cmd.InOrStdin(), cmd.OutOrStdout(), opts.Limit)
	}

	mux := http.NewServeMux()
	mux.Handle(wellknown.Prefix, wellknown.NewHandler(r, wellknown.Options{Logger: a.logger, ManualOnly: share.manual, OnLoad: offer.OnLoad}))
	mux.Handle("/mcp", serve.MCP(server, opts.Limit))
	return serve.Run(ctx, mux, opts)
}

func (a *app) export() *cobra.Command {
	var share sharing
	var prune bool
	cmd := &cobra.Command{
		Use: "export DIR", Short: "Write the well-known index and its skills as a static site", Args: takes(1, 1),
		Long: "Write the well-known index and its skills as a static site.\n" +
			"It takes only the project's skills, unless --root, --plugin, --site, --mcp or --user asks for others.",
		RunE: func(cmd *cobra.Command, args []string) error { return a.runExport(cmd, args[0], share, prune) },
	}
	cmd.Flags().BoolVar(&prune, "prune", false, "remove earlier versions, which lock files may pin")
	share.addFlags(cmd)
	return cmd
}

func (a *app) runExport(cmd *cobra.Command, site string, share sharing, prune bool) error {
	r, err := a.published(cmd, share.user)
	if err != nil {
		return err
	}
	r = a.ownOnly(r, share.user, false)
	showProgress(cmd, "exporting to %s", site)
	entries, failure := wellknown.Export(cmd.Context(), r, site, wellknown.Options{Logger: a.logger, ManualOnly: share.manual, Prune: prune})
	if len(entries) == 0 {
		return failure
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	a.logger.Info("the site has " + text.Some(names, 10))
	err = a.print(cmd, entries, func(page *screen.Page) {
		if failure != nil { // the registry does not count what it could not load
			page.Line(screen.Plain("exported only %d of the skills to ", len(entries)), screen.Whole(site))
			return
		}
		page.Line(screen.Plain("exported %d of %d skills to ", len(entries), countOffered(r, share)), screen.Whole(site))
	})
	return errors.Join(failure, err)
}

// countOffered returns how many skills of r are meant to be published. Those that
// are manual-only, as every command is, are so only on request.
func countOffered(r *skills.Registry, share sharing) int {
	count := 0
	for _, info := range r.List() {
		if share.manual || !info.ManualOnly {
			count++
		}
	}
	return count
}
