// Package skillmcp adds a registry's skills to a server of the official MCP Go SDK:
// the Skills extension, and two plain tools for clients without it.
package skillmcp

import (
	"context"
	"errors"
	"log/slog"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	"github.com/skills/skills/internal/support/flight"
	"github.com/skills/skills/internal/support/publish"
	"github.com/skills/skills/store"
)

// Extension is the identifier of the Skills extension.
const Extension = "io.modelcontextprotocol/skills"

// Options says what to serve.
type Options struct {
	// Logger is told once of each skill that cannot be served, and of a tool's errors. Nil discards.
	Logger *slog.Logger
	// ManualOnly offers those skills through the extension too, with the flag in their
	// header. By default they are left out, since a client may not honour it.
	ManualOnly bool
	// NoTools leaves out skills_list and skill_view.
	NoTools bool
	// Propose, if not nil, offers skill_manage, which files a client's edits in this store
	// as proposals, and never applies one. It reaches only the skills and files that
	// skill_view serves, so it cannot go with NoTools. Let in only clients that you know.
	Propose *store.Store
	// Tools are offered too. Each call gets a conversation of its own, over the skills that
	// skills_list shows. Its State has the skills that the session has loaded, and so none
	// over stateless HTTP. An error that a tool returns goes to Logger, and never to a client.
	Tools []conversation.Tool
	// Annotations describe Tools, by name. Without them a client takes a tool to be destructive.
	Annotations map[string]*mcp.ToolAnnotations
	// OnLoad, if not nil, is called for each skill whose instructions a client is given: by
	// skill_view, prerequisites included, or by a read of its SKILL.md. A listing, another
	// file and a failure are no loads. It must be quick and safe for concurrent use.
	OnLoad func(skills.Info)
}

// Attach serves the skills of r, which may be a filtered view, on server: in their
// portable form, under skill:// URIs, and with no path of this machine. Call it
// before the server accepts a session. The server's own resources and tools stay.
// A skill with a secret in it, or with an archive that cannot be scanned for one, is
// refused by the extension and by the tools.
//
// Pass notify to [skills.Registry.Watch], so that clients hear of changes. Over
// HTTP, protocol 2026-07-28 needs mcp.StreamableHTTPOptions{Stateless: true}.
//
// A request's context reaches the skills' sources, and ends its wait. In an outage,
// listings stay as they were and the extension serves what it has in memory.
// Anything else gets [CodeUnavailable].
//
// Up to 40 MiB of answers are in flight, and a request that finds no room gets
// [CodeBusy]. Give the http.Server a WriteTimeout, so that a client that has
// stopped reading gives its room back.
func Attach(server *mcp.Server, r *skills.Registry, opts Options) (notify func(skills.Change), err error) {
	if err := opts.checkTools(); err != nil {
		return nil, err
	}
	r = r.Remote()
	x := extension{
		catalog: publish.New(r, publish.Options{Logger: opts.Logger, ManualOnly: opts.ManualOnly, Shorten: true}, derive),
		answers: flight.NewBudget(largeAnswers),
		loads:   newLoads(opts),
	}
	err = errors.Join(
		mcp.AddReceivingCustomMethod(server, "skills/list", x.list),
		mcp.AddReceivingCustomMethod(server, "skills/get", x.get),
		mcp.AddReceivingCustomMethod(server, "resources/directory/read", x.directory))
	if err != nil {
		return nil, err
	}
	server.AddReceivingMiddleware(x.middleware)
	addTools(server, newGate(r, opts.Logger), x, opts)
	// Adding the template again is how the SDK is told that the resources have changed.
	notify = func(skills.Change) {
		server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "skill", Description: "A file of a skill.", URITemplate: scheme + "{+path}"}, x.read)
	}
	notify(skills.Change{})
	return notify, nil
}

// middleware declares the extension, and lists each SKILL.md after the server's own resources.
func (x extension) middleware(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		ctx = markStateless(ctx, req)
		if read, ok := req.(*mcp.ReadResourceRequest); ok && read.Params != nil {
			// The SDK would first match the whole URI against every template.
			if err := checkURI(read.Params.URI); err != nil {
				return nil, err
			}
		}
		if list, ok := req.(*mcp.ListResourcesRequest); ok {
			return x.resources(ctx, next, method, list)
		}
		result, err := next(ctx, method, req)
		var capabilities *mcp.ServerCapabilities
		switch result := result.(type) {
		case *mcp.InitializeResult:
			if result != nil {
				capabilities = result.Capabilities
			}
		case *mcp.DiscoverResult:
			if result != nil {
				capabilities = result.Capabilities
			}
		}
		if capabilities != nil {
			capabilities.AddExtension(Extension, map[string]any{"directoryRead": true})
		}
		return result, err
	}
}
