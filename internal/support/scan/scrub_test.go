package scan_test

import (
	"strings"
	"testing"

	"github.com/skills/skills/internal/support/scan"
	. "github.com/skills/skills/internal/testkit"
)

func TestScrub(t *testing.T) {
	token := "gh" + "p_" + strings.Repeat("k7Qm", 9)
	keyLine := strings.Repeat("qmzk", 16)
	begin := "-----BEGIN RSA " + "PRIVATE KEY-----"
	for name, c := range map[string]struct{ text, want string }{
		"a known token":          {"Used " + token + " to push.", "Used ghp_… to push."},
		"a token split unseen":   {token[:9] + "\u200b" + token[9:], "ghp_…"},
		"a key over lines":       {"Key:\n" + begin + "\n" + keyLine + "\n" + keyLine + "\n-----END RSA PRIVATE KEY-----\nDone.", "Key:\n" + begin + "…\nDone."},
		"a key cut short":        {begin + "\r\n" + keyLine, begin + "…"},
		"a variable":             {"Ran DB_PASSWORD=teapot make seed", "Ran DB_PASSWORD=… make seed"},
		"a variable with no gap": {"PGPASSWORD='two words' psql", "PGPASSWORD=… psql"},
		"a key's variable":       {"export STRIPE_KEY=kettle", "export STRIPE_KEY=…"},
		"JSON":                   {`{"apiKey": "kettle", "n": 1}`, `{"apiKey": …, "n": 1}`},
		"YAML":                   {"client_secret: kettle\nport: 80", "client_secret: …\nport: 80"},
		"a flag":                 {"tool --api-key kettle --dry-run", "tool --api-key … --dry-run"},
		"a header":               {"Sent Authorization: Basic a2V0dGxl\nIt worked.", "Sent Authorization: …\nIt worked."},
		"a bearer":               {"with Bearer kettle.1234567", "with Bearer …"},
		"a URL's user":           {"psql postgres://app:te@pot@db/main", "psql postgres://…@db/main"},
		"a slash in a password":  {"redis://:te/pot@cache", "redis://…@cache"},
		"a URL's query":          {"GET https://example.com/a?page=2&sig=kettle", "GET https://example.com/a?page=2&sig=…"},
		"curl's user":            {"curl -u app:teapot example.com", "curl -u app:… example.com"},
		"mysql's password":       {"mysql -u app -pteapot shop", "mysql -u app -p… shop"},
		"a web token":            {"eyJ" + "hbGciOiJub25lIn0.eyJzdWIiOiJ0ZWEifQ.abc", "eyJ…"},
		"a spoken password":      {"The password is teapot42 now.", "The password is … now."},
		"a bold label":           {"**Password:** teapot, then", "**Password:** … then"},
		"a bold name":            {"**API key**: kettle", "**API key**: …"},
		"a name as code":         {"`DB_PASSWORD`: teapot", "`DB_PASSWORD`: …"},
		"a subscript":            {`env["API_TOKEN"] = "kettle"`, `env["API_TOKEN"] = …`},
		"XML":                    {"<db:password>two words</db:password>", "<db:password>…</db:password>"},
		"openssl's password":     {"openssl rsa -passin pass:teapot -in a", "openssl rsa -passin pass:… -in a"},
		"a data source":          {"Opened app:teapot@tcp(db:3306)/shop", "Opened app:…@tcp(db:3306)/shop"},
		"a random word":          {"Set it to q7Lm2/xVb9Rk4TzW8nYc3HdJ6fPa1sGe", "Set it to …"},
	} {
		t.Run(name, func(t *testing.T) { Equal(t, scan.Scrub(c.text), c.want) })
	}
}

func TestScrubKeepsWhatANoteIsFor(t *testing.T) {
	for _, text := range []string{
		"The password is wrong, so reset the token and rotate the API key.",
		"Reverted 3f2a9c1d8e7b6a5f4e3d2c1b0a9f8e7d6c5b4a39 in src/main/java/OrderServiceFactory.java",
		"Opened https://example.com:8443/docs?page=2, then ran npm i @types/node",
		"Set max_tokens=4000, and ran git push -u origin main.\n\tThen mkdir -p out.",
		"The second pass: ran login <user> <password> and then <b>make</b>.",
		"请把三月份的销售报告发给经理。",
	} {
		Equal(t, scan.Scrub(text), text)
	}
}
