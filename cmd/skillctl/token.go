package main

import (
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

// tokenChoice is what the flags say of a token.
type tokenChoice struct{ host string }

func tokenFlags(cmd *cobra.Command) *tokenChoice {
	var t tokenChoice
	cmd.Flags().StringVar(&t.host, "token-host", "", "send $"+tokenVariable+" as a bearer token to this `HOST[:PORT]`, and no other")
	return &t
}

// client returns the client for a store's downloads.
func (t *tokenChoice) client(*cobra.Command) (*http.Client, error) {
	if t.host == "" {
		return http.DefaultClient, nil
	}
	if os.Getenv(tokenVariable) == "" || strings.Contains(t.host, "/") {
		return nil, fmt.Errorf("--token-host takes HOST or HOST:PORT, without a scheme, and a token in $%s", tokenVariable)
	}
	return &http.Client{Transport: bearer{t.host, os.Getenv(tokenVariable)}}, nil
}

// A bearer adds a token to the requests for one host.
type bearer struct{ host, token string }

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Host == b.host {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", "Bearer "+b.token)
	}
	return http.DefaultTransport.RoundTrip(req)
}
