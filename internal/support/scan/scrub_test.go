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
		"an age key":             {"AGE-SECRET-KEY-" + "1QQPQ8X7ZJ3K", "AGE-SECRET-KEY-…"},
		"a type after the name":  {`const apiKey: string = "kettle";`, `const apiKey: … = …;`},
		"a YAML block":           {"password: |\r\n  tea\r\n\r\n  pot\r\nport: 80", "password: …\r\nport: 80"},
		"spaces in YAML":         {"db:\n  password: green tea pot\n  port: 80", "db:\n  password: …\n  port: 80"},
		"an escaped quote":       {`PASSWORD="tea\" pot" make`, "PASSWORD=… make"},
		"joined quotes":          {`PASSWORD='tea'\''pot' make`, "PASSWORD=… make"},
		"JSON within JSON":       {`{\"token\": \"tea pot\", \"n\": 1}`, `{\"token\": …, \"n\": 1}`},
		"coloured output":        {"\x1b[1mpassword\x1b[0m=teapot", "password=…"},
		"two fields in YAML":     {"- name: DB_PASSWORD\n  value: teapot", "- name: DB_PASSWORD\n  value: …"},
		"two fields in JSON":     {`{"name":"DB_PASSWORD","value":"teapot"}`, `{"name":"DB_PASSWORD","value":…}`},
		"two attributes":         {`<add key="DbPassword" value="teapot" />`, `<add key="DbPassword" value=… />`},
		"two arguments":          {`os.Setenv("API_KEY", "kettle")`, `os.Setenv("API_KEY", …)`},
		"a table":                {"| **Password** | tea pot | x |", "| **Password** | … | x |"},
		"a tab":                  {"password\tteapot", "password\t…"},
		"a continued line":       {"tool --token \\\n  kettle --dry-run", "tool --token \\\n  … --dry-run"},
		"a flag with one dash":   {"keytool -storepass teapot -list", "keytool -storepass … -list"},
		"a Dockerfile":           {"ENV API_TOKEN kettle", "ENV API_TOKEN …"},
		"a pipe":                 {"echo teapot | docker login --password-stdin", "echo … | docker login --password-stdin"},
		"a secret that is set":   {"gh secret set DEPLOY --body kettle", "gh secret set DEPLOY --body …"},
		"zip's password":         {"zip -P teapot a.zip", "zip -P … a.zip"},
		"Oracle":                 {"sqlplus app/teapot@shop", "sqlplus app/…@shop"},
		"a pair for auth":        {`get(url, auth=("app", "teapot"))`, `get(url, auth=("app", …))`},
		"an encoded URL":         {"?next=password%3Dteapot", "?next=…"},
		"Chinese":                {"数据库密码：teapot", "数据库密码：…"},
		"spoken Chinese":         {"密码是teapot42", "密码是…"},
		"later in a sentence":    {"The password for admin is Teapot42. Edit Kettle42.", "The password for admin is …. Edit Kettle42."},
		"earlier in a sentence":  {"Typed teapot#42 as the password", "Typed … as the password"},
		"a key in one case":      {"Key for staging: 9f86d081884c7d659a2f", "Key for staging: …"},
		"a key like a password":  {"The token for staging is Teapot42", "The token for staging is …"},
		"a key of letters":       {"Used qLmXXvbRkTzwwN as the key", "Used … as the key"},
		"a password like a name": {"The password for admin is Blue7Horse or OneTwoRedTeaPots", "The password for admin is … or …"},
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
		"Hash each password in prod-eu1 with argon2id, as RFC 9106 says.",
		"Set max_tokens=4000 in Base64Client. The keyboard is Model3000.",
		"Fixed the token refresh in OAuth2Client, and the key of S3Uploader and Base64URL.",
		"Fixed useGetUserByIdQuery and ListItemRowV2 so that the query key has the ID.",
		"Renamed getAccessTokenFromCacheOrRefresh to fetchToken.",
		"Reverted 3f9a2c1d, which broke the cache key in TestParseConfigWithMissingKey.",
		"Ran unzip -p site.zip index.html and echo done | tee log",
		"请把三月份的销售报告发给经理。",
	} {
		Equal(t, scan.Scrub(text), text)
	}
}
