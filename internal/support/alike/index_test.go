package alike_test

import (
	"testing"

	"github.com/skills/skills/internal/support/alike"
	. "github.com/skills/skills/internal/testkit"
)

func TestSimilar(t *testing.T) {
	var x alike.Index
	Equal(t, x.Similar("anything at all", 5), nil)
	for _, text := range []string{
		0: "The user asked me to rotate the TLS certificate on the staging proxy.",
		1: "The user asked me to fix the bug in the login page.",
		2: "The user asked me to rotate the TLS certificate on the staging proxy.",
		3: "Renew the TLS certificate of the mail server.",
		4: "",
		5: "Design a landing page for the spring campaign.",
		6: "Reconcile the ledger with the bank statement. Two transfers were booked twice and a refund was missing, so the totals differed.",
		7: "生成三月的销售报告并发送给经理",
		8: "Summarize https://example.com/blog/why-queues-grow",
		9: "The webhook got error 401 from the billing service.",
	} {
		x.Add(text)
	}
	for _, c := range []struct {
		name, query string
		limit       int
		want        []int
	}{
		{"best first, then newest", "rotate the proxy's TLS certificate", 5, []int{2, 0, 3}},
		{"limit", "rotate the proxy's TLS certificate", 1, []int{2}},
		{"negative limit", "rotate the proxy's TLS certificate", -1, nil},
		{"only boilerplate in common", "The user asked me to fix the bug in the scheduler.", 5, nil},
		{"only one word in common", "number each page", 5, nil},
		{"a query of one word", "ledger", 5, []int{6}},
		{"a short query and a long note", "reconcile bank accounts", 5, []int{6}},
		{"Chinese", "四月销售报告", 5, []int{7}},
		{"only a name differs", "Summarize notes/board/minutes.txt", 5, []int{8}},
		{"a number", "error 401", 5, []int{9}},
		{"generic words", "fix the bug", 5, nil},
		{"stop words", "what is it", 5, nil},
		{"empty", "", 5, nil},
	} {
		t.Run(c.name, func(t *testing.T) { Equal(t, x.Similar(c.query, c.limit), c.want) })
	}
}
