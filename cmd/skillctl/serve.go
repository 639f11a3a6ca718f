package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/serve"
	"github.com/skills/skills/skillmcp"
	"github.com/skills/skills/wellknown"
)

// tokenVariable holds the bearer token, which as a flag would show in the list of processes.
const tokenVariable = "SKILLS_TOKEN"

// logging makes the command log to standard error, the registry's diagnostics included.
func (a *app) logging(cmd *cobra.Command, _ []string) {
	a.logger = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	if a.json {
		a.logger = slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
	}
}

const manualUsage = "also publish manual-only skills, with the flag in their header"

func (a *app) serve() *cobra.Command {
	var opts serve.Options
	var manual bool
	cmd := &cobra.Command{
		Use: "serve", Short: "Serve skills over MCP on stdio, or with --http over MCP and well-known discovery", Args: cobra.NoArgs,
		Long: "Serve skills over MCP on stdio. With --http, serve MCP at /mcp and the index at " + wellknown.Prefix + "index.json.\n" +
			"An address other than loopback needs a bearer token in $" + tokenVariable + ", or --public.",
		PreRun: a.logging,
		RunE: a.using(func(cmd *cobra.Command, r *skills.Registry, _ []string) error {
			if i := slices.IndexFunc(opts.Hosts, func(h string) bool { return strings.Contains(h, "/") }); i >= 0 {
				return fmt.Errorf("--host takes a name such as example.com, not %s", opts.Hosts[i])
			}
			server := mcp.NewServer(&mcp.Implementation{Name: "skillctl", Version: "1"}, &mcp.ServerOptions{
				Instructions: "This server has skills: instructions for particular tasks. Before such a task, search with skills_list and load what fits with skill_view.",
				Capabilities: &mcp.ServerCapabilities{},
			})
			notify, err := skillmcp.Attach(server, r, skillmcp.Options{Logger: a.logger, ManualOnly: manual})
			if err != nil {
				return err
			}
			ctx, cancel := context.WithCancel(cmd.Context())
			var wg sync.WaitGroup
			defer wg.Wait()
			defer cancel()
			wg.Go(func() { _ = r.Watch(ctx, notify) }) // nil once ctx ends
			if opts.Address == "" {
				if err := server.Run(ctx, &mcp.StdioTransport{}); ctx.Err() == nil && !errors.Is(err, io.EOF) {
					return err
				}
				return nil
			}
			mux := http.NewServeMux()
			mux.Handle(wellknown.Prefix, wellknown.NewHandler(r, wellknown.Options{Logger: a.logger, ManualOnly: manual}))
			mux.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
				Stateless: true, JSONResponse: true, PropagateRequestCancellation: true,
				DisableLocalhostProtection: true, // serve checks every path, and knows --host
			}))
			opts.Token, opts.Logger = os.Getenv(tokenVariable), a.logger
			return serve.Run(ctx, mux, opts)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.Address, "http", "", "listen on `ADDR`, such as :8080, which is loopback, or 0.0.0.0:8080")
	flags.BoolVar(&opts.Public, "public", false, "let other machines in without a token")
	flags.StringArrayVar(&opts.Hosts, "host", nil, "also accept this `NAME` in Host and Origin, as behind a proxy; repeatable")
	flags.BoolVar(&manual, "manual-only", false, manualUsage)
	return cmd
}

func (a *app) export() *cobra.Command {
	var manual bool
	cmd := &cobra.Command{
		Use: "export DIR", Short: "Write the well-known index and its skills as a static site", Args: cobra.ExactArgs(1), PreRun: a.logging,
		RunE: a.using(func(cmd *cobra.Command, r *skills.Registry, args []string) error {
			entries, err := wellknown.Export(cmd.Context(), r, args[0], wellknown.Options{Logger: a.logger, ManualOnly: manual})
			if err != nil {
				return err
			}
			return a.print(cmd, nonNil(entries), func(w io.Writer) {
				fmt.Fprintf(w, "exported %d of %d skills to %s\n", len(entries), len(r.List()), args[0])
			})
		}),
	}
	cmd.Flags().BoolVar(&manual, "manual-only", false, manualUsage)
	return cmd
}
