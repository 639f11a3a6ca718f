package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"regexp"
	"time"

	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	"github.com/skills/skills/conversation"
	"github.com/skills/skills/source/sqlsource"
)

type service struct {
	tables tables
	db     *sqlsource.DB
	shared *skills.Registry
	tracer trace.Tracer
}

// newService returns one replica. It follows the shared skills until ctx ends.
func newService(ctx context.Context, pool *sql.DB, dialect sqlsource.Dialect, tracer trace.Tracer) (*service, error) {
	db, err := sqlsource.Open(ctx, pool, dialect)
	if err != nil {
		return nil, err
	}
	s := &service{tables: tables{pool}, db: db, tracer: tracer}
	if err := s.tables.create(ctx, dialect); err != nil {
		return nil, err
	}
	s.shared, err = skills.New(ctx, skills.Options{Roots: []skills.Root{skills.From(s.scope(""))}})
	if err != nil {
		return nil, err
	}
	go func() {
		if err := s.shared.Watch(ctx, nil); err != nil {
			log.Print(err)
		}
	}()
	return s, nil
}

// scope returns a tenant's own skills, or the shared ones for "". The prefix keeps a tenant named "shared" apart.
func (s *service) scope(tenant string) *sqlsource.Scope {
	if tenant == "" {
		return s.db.Scope("shared")
	}
	return s.db.Scope("tenant/" + tenant)
}

// registry returns a tenant's own skills, over the shared ones that it has not turned off.
// It is made for each request, so a tenant sees its own writes at once on every replica.
func (s *service) registry(ctx context.Context, tenant string) (*skills.Registry, error) {
	off, err := s.tables.turnedOff(ctx, tenant)
	if err != nil {
		return nil, err
	}
	enabled := func(info skills.Info) bool { return !off[info.Name] }
	return s.shared.Filter(enabled).Layer(ctx, skills.From(s.scope(tenant)))
}

func (s *service) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, h := range map[string]handler{
		"POST /shared/skills":                       s.upload,
		"DELETE /shared/skills/{skill}":             s.remove,
		"GET /tenants/{tenant}/skills":              s.list,
		"POST /tenants/{tenant}/skills":             s.upload,
		"DELETE /tenants/{tenant}/skills/{skill}":   s.remove,
		"PUT /tenants/{tenant}/off/{skill}":         s.turnOff,
		"DELETE /tenants/{tenant}/off/{skill}":      s.turnOn,
		"POST /tenants/{tenant}/conversations/{id}": s.chat,
	} {
		mux.Handle(pattern, s.serve(h))
	}
	return mux
}

// A request is what a handler needs of one.
type request struct {
	tenant, skill, conversation string
	body                        []byte
}

// A handler returns what to send as JSON.
type handler func(context.Context, request) (any, error)

func (h handler) answer(ctx context.Context, w http.ResponseWriter, r *http.Request) (any, error) {
	req, err := readRequest(w, r)
	if err != nil {
		return nil, err
	}
	return h(ctx, req)
}

func (s *service) upload(ctx context.Context, r request) (any, error) {
	folder, err := bundle.Read(r.body)
	if err != nil {
		return nil, refusal{http.StatusBadRequest, err}
	}
	saved, err := s.scope(r.tenant).Put(ctx, "", folder)
	if err != nil && !conversation.IsFault(err) {
		return nil, refusal{http.StatusBadRequest, err}
	}
	s.catchUp(ctx, r.tenant)
	return saved, err
}

// catchUp lets the next request to this replica see a write to the shared skills, without waiting for Watch.
func (s *service) catchUp(ctx context.Context, tenant string) {
	if tenant != "" {
		return // a tenant's own skills are listed for each request
	}
	if _, err := s.shared.Reload(ctx); err != nil {
		log.Print(err) // the write stands, and Watch tries again
	}
}

func (s *service) remove(ctx context.Context, r request) (any, error) {
	version, err := s.scope(r.tenant).Delete(ctx, r.skill)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrInvalid) {
		return nil, refusal{http.StatusNotFound, err}
	}
	s.catchUp(ctx, r.tenant)
	return version, err
}

func (s *service) list(ctx context.Context, r request) (any, error) {
	registry, err := s.registry(ctx, r.tenant)
	if err != nil {
		return nil, err
	}
	return registry.List(), nil
}

func (s *service) turnOff(ctx context.Context, r request) (any, error) {
	info, err := s.shared.Lookup(r.skill)
	if err != nil {
		return nil, refusal{http.StatusNotFound, err}
	}
	return info.Name, s.tables.setOff(ctx, r.tenant, info.Name, true)
}

func (s *service) turnOn(ctx context.Context, r request) (any, error) {
	info, err := s.shared.Lookup(r.skill)
	if err != nil {
		return nil, refusal{http.StatusNotFound, err}
	}
	return info.Name, s.tables.setOff(ctx, r.tenant, info.Name, false)
}

// A refusal is the caller's mistake. The text of any other error stays in the log.
type refusal struct {
	status int
	error
}

func (s *service) serve(h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
		defer cancel()
		ctx, span := s.tracer.Start(ctx, r.Pattern)
		defer span.End()

		answer, err := h.answer(ctx, w, r)
		if refused, ok := errors.AsType[refusal](err); ok {
			http.Error(w, refused.Error(), refused.status)
			return
		}
		if err != nil {
			log.Printf("%s: %v", r.Pattern, err)
			span.SetStatus(codes.Error, err.Error())
			http.Error(w, "try again later", http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer) // it fails only if the caller has gone
	}
}

var validID = regexp.MustCompile(`^[^\x00\x{FFFD}]{0,60}$`) // invalid UTF-8 reads as U+FFFD

func readRequest(w http.ResponseWriter, r *http.Request) (request, error) {
	req := request{tenant: r.PathValue("tenant"), skill: r.PathValue("skill"), conversation: r.PathValue("id")}
	if !validID.MatchString(req.tenant) || !validID.MatchString(req.conversation) {
		return request{}, refusal{http.StatusBadRequest, errors.New("an ID is text of at most 60 characters")}
	}
	const maxBody = 32 << 20
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		return request{}, refusal{http.StatusBadRequest, fmt.Errorf("read a body of at most 32 MiB: %w", err)}
	}
	req.body = body
	return req, nil
}
