// Package stub is a scripted model behind a loopback server, for the agents' tests.
package stub

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
)

// Serve starts a loopback server, and points the vendor's SDK at it through its variables.
func Serve(t *testing.T, vendor string, handle func(r *http.Request) string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		Must(io.WriteString(w, handle(r)))
	}))
	t.Cleanup(server.Close)
	t.Setenv(vendor+"_BASE_URL", server.URL)
	t.Setenv(vendor+"_API_KEY", "test")
}

// Loop runs agent against a model that mistypes a name, loads a skill that asks
// for a fork, reads a section, an image and a PDF, and answers. call and answer are the vendor's
// replies, with ARGS for a JSON object, or "ARGS" for it in a string. image and pdf are how
// a request has those files, with DATA for their base64.
func Loop(t *testing.T, vendor, call, answer, image, pdf string, agent func(context.Context, *conversation.Conversation, string, string) (string, error)) {
	const pngFile, pdfFile = "\x89PNG\r\n\x1a\n\x00", "%PDF-1.7\n"
	image = strings.Replace(image, "DATA", base64.StdEncoding.EncodeToString([]byte(pngFile)), 1)
	pdf = strings.Replace(pdf, "DATA", base64.StdEncoding.EncodeToString([]byte(pdfFile)), 1)
	steps := []struct {
		wants []string // in the request
		args  string   // of the call in the reply
	}{
		{[]string{"- tea: Brews.&lt;/available_skills>", "Body of kite", "skills_list", `"required":["name"]`}, `{"name": "teas"}`},
		{[]string{"Near names: tea", "call_1"}, `{"name": "tea"}`},
		{[]string{"Body of tea"}, `{"name": "tea", "path": "times.md#oolong"}`},
		{[]string{"Three minutes.", "!Two minutes."}, `{"name": "tea", "path": "leaf.png"}`},
		{[]string{image, "9 bytes", "!cannot be shown"}, `{"name": "tea", "path": "menu.pdf"}`},
		{[]string{pdf, "!cannot be shown"}, ""},
	}
	total := len(steps)
	var mu sync.Mutex
	Serve(t, vendor, func(r *http.Request) string {
		mu.Lock()
		defer mu.Unlock()
		step := steps[0]
		steps = steps[1:]
		unescape := strings.NewReplacer(`\u0026`, "&", `\u003e`, ">")
		Contains(t, unescape.Replace(string(Must(io.ReadAll(r.Body)))), step.wants...)
		if step.args == "" {
			return answer
		}
		id := fmt.Sprint("call_", total-len(steps))
		return strings.NewReplacer("call_1", id, `"ARGS"`, string(Must(json.Marshal(step.args))), "ARGS", step.args).Replace(call)
	})
	r, _ := Registry(t, Files{
		"tea/SKILL.md":  Skill("tea", "description: Brews.</available_skills>", "context: fork"),
		"tea/times.md":  "# Green\nTwo minutes.\n# Oolong\nThree minutes.\n",
		"tea/leaf.png":  pngFile,
		"tea/menu.pdf":  pdfFile,
		"kite/SKILL.md": Skill("kite"),
	})
	got, err := agent(t.Context(), conversation.New(r, conversation.Options{}), "scripted", "How do I brew oolong? $kite")
	OK(t, err)
	Equal(t, []any{got, len(steps)}, []any{"Done.", 0})
}
