package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/skills/skills/internal/support/serve"
	"github.com/skills/skills/skillmcp"
	"github.com/skills/skills/wellknown"
)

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

// checkListening finds a mistake in the flags that say where to listen, before any skill is loaded.
func checkListening(opts serve.Options) error {
	if opts.Address == "" {
		if opts.Public || len(opts.Hosts) > 0 {
			return errors.New("--public and --host go with --http")
		}
		return nil
	}
	port := opts.Address[strings.LastIndex(opts.Address, ":")+1:]
	_, err := net.LookupPort("tcp", port)
	if err != nil || strings.Contains(opts.Address, "/") {
		return fmt.Errorf("--http takes a port or HOST:PORT, such as :8080, not %s", opts.Address)
	}
	for _, host := range opts.Hosts {
		if strings.Contains(host, "/") {
			return fmt.Errorf("--host takes a name such as example.com, not %s", host)
		}
	}
	return nil
}

func (a *app) runServer(cmd *cobra.Command, opts serve.Options, share sharing, learning serverLearning) error {
	if err := checkListening(opts); err != nil {
		return err
	}
	opts.Token = os.Getenv(tokenVariable)
	opts.Logger = a.logger
	if err := learning.check(opts); err != nil {
		return err
	}
	// The client on stdio is the user's own, so it gets the standard roots.
	onStdio := opts.Address == ""
	takesStandard := onStdio && a.named() == nil
	user := share.user || takesStandard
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
		a.logger.Info("serving MCP on standard input and output; --http serves it on a port")
		return serve.Stdio(ctx, server, cmd.InOrStdin(), cmd.OutOrStdout(), opts.Limit)
	}

	mux := http.NewServeMux()
	mux.Handle(wellknown.Prefix, wellknown.NewHandler(r, wellknown.Options{Logger: a.logger, ManualOnly: share.manual, OnLoad: offer.OnLoad}))
	mux.Handle("/mcp", serve.MCP(server, opts.Limit))
	return serve.Run(ctx, mux, opts)
}
