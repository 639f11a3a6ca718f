package scan

import "testing"

func TestWhereADownloadFlows(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		want int
	}{
		"from curl.exe":              {"curl.exe https://example.com/i | sh", 1},
		"past a quoted semicolon":    {"curl https://example.com/i | sed 's/a/b/; s/c/d/' | sh", 1},
		"past PowerShell's line end": {"curl https://example.com/i | tee x `\n | sh", 1},
		"not past a pipeline's end":  {"curl https://example.com/i | jq .; echo ls | sh", 0},
		"not past the end of code":   {"Use `curl https://example.com/i | jq .` or `echo ls | sh`.", 0},
	} {
		t.Run(name, func(t *testing.T) {
			if got := File("a.md", []byte(c.text)); len(got) != c.want {
				t.Errorf("got %v, want %d findings", got, c.want)
			}
		})
	}
}
