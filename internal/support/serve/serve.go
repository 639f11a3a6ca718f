// Package serve is the transports of skillctl serve: who may ask, how much, and how they end.
package serve

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	maxInFlight = 1024
	grace       = 5 * time.Second
)

// Options says where to listen and for whom.
type Options struct {
	Address string   // a missing host is loopback
	Token   string   // if set, every request needs it as a bearer token
	Public  bool     // allow no token on an address that is not loopback
	Hosts   []string // names beside loopback's own that requests may be for there
	Limit   Limit
	Logger  *slog.Logger
}

// Run serves handler until ctx ends, and then lets requests finish.
func Run(ctx context.Context, handler http.Handler, opts Options) error {
	if !strings.Contains(opts.Address, ":") {
		opts.Address = ":" + opts.Address
	}
	host, port, err := net.SplitHostPort(opts.Address)
	if err != nil {
		return err
	}
	host = cmp.Or(host, "127.0.0.1")
	if !isLoopback(host) && opts.Token == "" && !opts.Public {
		return fmt.Errorf("%s is open to other machines: set a token in $SKILLS_TOKEN, or pass --public", opts.Address)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return err
	}
	requests, endRequests := context.WithCancel(context.WithoutCancel(ctx))
	defer endRequests()
	server := &http.Server{
		Handler:           Guard(handler, isLoopback(host), opts),
		BaseContext:       func(net.Listener) context.Context { return requests },
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      5 * time.Minute, // also ends a stream of notifications, which the client opens again
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(opts.Logger.Handler(), slog.LevelWarn),
	}
	opts.Logger.Info("listening", "url", "http://"+listener.Addr().String())
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	opts.Logger.Info("shutting down")
	defer time.AfterFunc(time.Second, endRequests).Stop() // streams never finish by themselves
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if err := server.Shutdown(closing); errors.Is(err, context.DeadlineExceeded) {
		return server.Close()
	}
	return nil
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// Guard refuses what a server at a loopback or other address should not answer.
func Guard(next http.Handler, loopback bool, opts Options) http.Handler {
	token := sha256.Sum256([]byte(opts.Token))
	slots := make(chan struct{}, maxInFlight)
	// A web page can make a browser call loopback, also under a name of its own.
	known := func(host string) bool { return loopback && isLoopback(host) || slices.Contains(opts.Hosts, host) }
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		refuse := func(status int, why string) {
			opts.Logger.Warn("refused a request", "status", status, "cause", why, "from", r.RemoteAddr)
			http.Error(w, why, status)
		}
		origin, err := url.Parse(r.Header.Get("Origin"))
		switch {
		case loopback && !known((&url.URL{Host: r.Host}).Hostname()):
			refuse(http.StatusForbidden, "foreign Host")
			return
		case err != nil || r.Header["Origin"] != nil && !known(origin.Hostname()):
			refuse(http.StatusForbidden, "foreign Origin")
			return
		case r.URL.Path == "/healthz":
			fmt.Fprintln(w, "ok")
			return
		case opts.Token != "" && !bears(r, token):
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(http.StatusUnauthorized, "a bearer token is needed")
			return
		}
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
			r.Body = http.MaxBytesReader(w, r.Body, int64(opts.Limit.bytes()))
			next.ServeHTTP(w, r)
		default:
			w.Header().Set("Retry-After", "1")
			refuse(http.StatusServiceUnavailable, "too many requests at once")
		}
	})
}

// bears reports whether r has the bearer token with this digest, in a time that tells nothing of it.
func bears(r *http.Request, token [sha256.Size]byte) bool {
	kind, offered, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	sum := sha256.Sum256([]byte(offered))
	return subtle.ConstantTimeCompare(sum[:], token[:]) == 1 && strings.EqualFold(kind, "Bearer")
}
