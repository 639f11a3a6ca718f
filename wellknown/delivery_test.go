package wellknown_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/wellknown"
)

// hungUp is a client that has gone.
type hungUp struct{ http.ResponseWriter }

func (hungUp) Write([]byte) (int, error) { return 0, errors.New("closed") }

func TestOnLoad(t *testing.T) {
	r, _ := Registry(t, catalog)
	index := Must(wellknown.Discover(t.Context(), nil, listen(t, wellknown.NewHandler(r, wellknown.Options{}))))
	tea, kite := index.Skills[0], index.Skills[1]
	for _, c := range []struct {
		name, method, path string
		header             http.Header
		gone               bool
		status             int
		want               []string
	}{
		{name: "a SKILL.md", path: tea.URL, status: 200, want: []string{"Green Tea"}},
		{name: "an archive", path: kite.URL, status: 200, want: []string{"kite"}},
		{name: "the last part", path: kite.URL, header: http.Header{"Range": {"bytes=10-"}}, status: 206, want: []string{"kite"}},
		{name: "the first part", path: kite.URL, header: http.Header{"Range": {"bytes=0-9"}}, status: 206},
		{name: "a part past the end", path: kite.URL, header: http.Header{"Range": {"bytes=99999-"}}, status: 416},
		{name: "not modified", path: kite.URL, header: http.Header{"If-None-Match": {`"` + kite.Digest + `"`}}, status: 304},
		{name: "HEAD", method: http.MethodHead, path: kite.URL, status: 200},
		{name: "the index", path: "index.json", status: 200},
		{name: "another version", path: "kite/0000000000000000/kite.tar.gz", status: 404},
		{name: "a client that has gone", path: kite.URL, gone: true, status: 200},
	} {
		t.Run(c.name, func(t *testing.T) {
			var got []string
			h := wellknown.NewHandler(r, wellknown.Options{OnLoad: func(info skills.Info) { got = append(got, info.ID) }})
			request := httptest.NewRequest(c.method, wellknown.Prefix+c.path, nil)
			request.Header = c.header
			response := httptest.NewRecorder()
			var w http.ResponseWriter = response
			if c.gone {
				w = hungUp{w}
			}
			h.ServeHTTP(w, request)
			Equal(t, response.Code, c.status)
			Equal(t, got, c.want)
		})
	}
}
