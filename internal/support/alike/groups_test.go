package alike_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/skills/skills/internal/support/alike"
	. "github.com/skills/skills/internal/testkit"
)

var unlike = []string{
	"Book a meeting room for the design review on Thursday.",
	"Explain why the nightly backup job ran out of disk space.",
	"Resize the product photos and strip their metadata.",
	"Write a birthday message for a colleague in accounting.",
	"Compare three laptops under 1,500 euros for video editing.",
}

// recurring has tasks that were each done three times or more.
var recurring = map[string][]string{
	"release notes": {
		"Write the release notes for version 2.3 from the merged pull requests.",
		"The user asked me to draft release notes for v2.4, based on the pull requests merged since the last tag.",
		"Put together notes for the 2.5 release by going through merged PRs.",
	},
	"certificates": {
		"Renew the expiring TLS certificate on the staging load balancer.",
		"The TLS certificate for the API gateway expires on Friday, so I was asked to renew it.",
		"Replace an expired TLS certificate on the mail server.",
	},
	"flaky tests": {
		"Find out why the checkout test is flaky in CI and stabilise it.",
		"A flaky test keeps failing in CI. Track down the cause.",
		"Investigate the flaky integration test that fails on CI about once in ten runs.",
	},
	"expenses, in long notes": {
		"The user wanted their travel receipts turned into an expense report. I had to read each receipt, convert the amounts to euros and total them by category. The trip was to Lisbon.",
		"Build an expense report from a folder of scanned receipts. Amounts in dollars must be converted to euros. Finance wants totals for each category.",
		"Asked to file the expense report for last week's conference travel. The receipts were photos, some in pounds, and needed sorting by category.",
	},
	"other dates": {
		"Export the sales figures for 2026-01-05.",
		"Export the sales figures for Monday 9 February.",
		"Export the sales figures for 03/17/2026.",
	},
	"other numbers": {"Review PR #4312", "Review PR #87", "Review PR #990"},
	"other files": {
		"Convert reports/north/q1_summary.docx to PDF.",
		"Convert ~/Desktop/lease-agreement-final.docx to PDF.",
		`Convert C:\Users\kim\minutes.odt to PDF.`,
	},
	"other customers": {
		"Send the invoice to Blue Harbor Logistics.",
		"Send the invoice to Müller Maschinenbau GmbH.",
		"Send the invoice to Northwind Traders.",
	},
	"other customers, in lower case": {"onboard customer acme", "onboard customer globex", "onboard customer initech"},
	"meeting notes": {
		"Summarize the transcript of Monday's standup and list the action items.",
		"The user pasted a meeting transcript and wanted a summary with action items and owners.",
		"Turn the board meeting transcript into a short summary plus action items.",
	},
	"dependencies": {
		"Upgrade the npm dependencies of the storefront and make sure that the build passes.",
		"Bump outdated npm dependencies, then confirm the build still passes.",
		"Asked to upgrade all outdated dependencies in the admin app.",
	},
	"migrations": {
		"Add a database migration that adds an email column to the users table.",
		"Write a migration for a new archived_at column on the orders table.",
		"Create a migration to drop the legacy column from the invoices table.",
	},
	"refunds": {
		"A customer wants a refund for a damaged blender. Check the order and reply.",
		"Reply to a customer who asks for a refund on order 5521, which arrived late.",
		"Process the refund request for order 8830 and write the customer a reply.",
	},
	"other addresses": {
		"Summarize https://example.com/blog/2026/why-queues-grow",
		"Summarize https://example.org/papers/sparse-attention.html",
		"Please summarize https://news.example.net/item?id=4471",
	},
	"a list":              {"- Water the plants\n- Feed the cat", "* water plants\r\n* feed cat", "Feed the cat and water the plants."},
	"one word":            {"Deploy", "deploy.", "Deploy it again"},
	"generic words alone": {"Fix the bug", "fix the bug", "Fix the bug."},
	"Chinese": {
		"用户让我生成三月份的销售报告并发给经理。",
		"请帮我整理上周的销售报告，发给经理。",
		"生成第二季度销售报告，然后发送给部门经理。",
	},
	"Japanese": {
		"先週の会議の議事録を要約してください。",
		"ユーザーから定例会議の議事録の要約を依頼されました。",
		"営業会議の議事録を短く要約する。",
	},
	"German": {
		"Erstelle die monatliche Rechnung für den Kunden Weber.",
		"Die monatliche Rechnung für den Kunden Schmidt erstellen.",
		"Bitte die Rechnung für den Kunden Braun erstellen und senden.",
	},
}

// separate has sets of texts in which no task recurs.
var separate = map[string][]string{
	"nothing":    nil,
	"empty":      {"", "", " ", "\n", "?!", "..."},
	"stop words": {"do it", "do it", "do it", "what is this", "yes please"},
	"only twice": {"Rotate the database password.", "Rotate the database password."},
	"the user asked": {
		"The user asked me to translate a contract.",
		"The user asked me to restart nginx.",
		"The user asked me to plan a holiday.",
		"The user asked me to help with taxes.",
	},
	"fix the bug": {
		"Fix the bug in the login page.",
		"Fix the bug in the CSV parser.",
		"Fix the bug in the scheduler.",
		"Fix the bug in pagination.",
	},
	"long boilerplate": {
		"The user asked me to look into a problem and report back when done: the printer jams on thick paper.",
		"The user asked me to look into a problem and report back when done: search results load slowly on phones.",
		"The user asked me to look into a problem and report back when done: payroll rounds overtime hours wrongly.",
	},
	"one thing, other verbs": {"Run the tests.", "Fix the tests.", "Write tests."},
	"one language":           {"Write a Python script that renames photos.", "Write a Python script that scrapes prices.", "Write a Python script that merges calendars."},
	"one ending": {
		"Translate the brochure into French. It worked, and the user confirmed the result.",
		"Restart the stuck queue consumer. It worked, and the user confirmed the result.",
		"Calculate the mortgage interest. It worked, and the user confirmed the result.",
	},
	"one verb":     {"Review the contract.", "Review the migration.", "Review the poster."},
	"one noun":     {"Back up the database.", "Document the database schema.", "Pick a database vendor."},
	"one customer": {"Send the invoice to Blue Harbor Logistics.", "Book a lunch with Blue Harbor Logistics.", "Reset a password for Blue Harbor Logistics."},
	"one date":     {"Book flights on 2026-03-14.", "Purge the cache on 2026-03-14.", "Pay the rent on 2026-03-14."},
	"one folder":   {"Translate src/app/web/main.ts.", "Profile src/app/web/main.ts.", "Delete src/app/web/main.ts."},
	"a chain": {
		"Sharpen the kitchen knives.",
		"Sharpen the kitchen knives and email the supplier contract.",
		"Email the supplier contract.",
	},
	"Chinese boilerplate":  {"用户让我帮忙翻译一份合同。", "用户让我帮忙重启服务器。", "用户让我帮忙预订机票。"},
	"Japanese boilerplate": {"ユーザーから契約書の翻訳を依頼されました。", "ユーザーからサーバーの再起動を依頼されました。", "ユーザーから航空券の予約を依頼されました。"},
}

// shuffled returns the groups that are found when the texts come in another order, as indexes into texts.
func shuffled(t testing.TB, texts []string, seed uint64) [][]int {
	order := rand.New(rand.NewPCG(seed, 0)).Perm(len(texts))
	mixed := make([]string, len(texts))
	for i, from := range order {
		mixed[i] = texts[from]
	}
	groups := Must(alike.Groups(t.Context(), mixed, 3))
	for _, group := range groups {
		for i, member := range group {
			group[i] = order[member]
		}
		slices.Sort(group)
	}
	slices.SortFunc(groups, slices.Compare)
	return groups
}

// wantGroups checks that each of the tasks is one group and that the others are in none, in several orders.
func wantGroups(t *testing.T, others []string, tasks ...[]string) {
	t.Helper()
	var texts []string
	var want [][]int
	for _, task := range tasks {
		var group []int
		for _, text := range task {
			group = append(group, len(texts))
			texts = append(texts, text)
		}
		want = append(want, group)
	}
	texts = append(texts, others...)
	Equal(t, Must(alike.Groups(t.Context(), texts, 3)), want)
	for seed := range uint64(3) {
		Equal(t, shuffled(t, texts, seed), want)
	}
}

func TestRecurringTasks(t *testing.T) {
	var all [][]string
	for name, task := range recurring {
		t.Run(name+"/alone", func(t *testing.T) { wantGroups(t, nil, task) })
		t.Run(name+"/among unlike", func(t *testing.T) { wantGroups(t, unlike, task) })
		t.Run(name+"/many times", func(t *testing.T) { wantGroups(t, unlike, slices.Repeat(task, 100)) })
		all = append(all, task)
	}
	slices.SortFunc(all, slices.Compare)
	t.Run("all in one journal", func(t *testing.T) { wantGroups(t, unlike, all...) })
}

func TestSeparateTasks(t *testing.T) {
	for name, texts := range separate {
		t.Run(name+"/alone", func(t *testing.T) { wantGroups(t, texts) })
		t.Run(name+"/among unlike", func(t *testing.T) { wantGroups(t, slices.Concat(texts, unlike)) })
	}
}

func TestOneTaskFillsTheJournal(t *testing.T) {
	wordings := []string{
		"Send the monthly usage statement to %s for order %d.",
		"The user asked me to email %s their monthly usage statement (ticket %d).",
		"Prepare the usage statement for %s and send it, reference %d.",
	}
	customers := []string{"Acme", "Blue Harbor Logistics", "globex", "Northwind Traders", "Initech", "Umbrella Health", "hooli"}
	for _, n := range []int{45, 2000} {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			var task []string
			for i := range n {
				task = append(task, fmt.Sprintf(wordings[i%len(wordings)], customers[i%len(customers)], 1000+i))
			}
			wantGroups(t, unlike, task, recurring["certificates"])
		})
	}
}

func TestRelatedTasks(t *testing.T) {
	t.Run("a note on the same subject", func(t *testing.T) {
		wantGroups(t, []string{"Explain what a TLS certificate chain is to a new colleague."}, recurring["certificates"])
		wantGroups(t, []string{"Tag the release and publish the binaries."}, recurring["release notes"])
	})
	t.Run("two tasks on one system", func(t *testing.T) {
		wantGroups(t, unlike, []string{
			"Restore the Postgres database from last night's backup.",
			"Restore a backup of the orders database to staging.",
			"The database was corrupted, so restore the latest backup.",
		}, []string{
			"Speed up a slow Postgres query by adding an index.",
			"The orders query is slow. Find which index the database lacks.",
			"Tune a slow reporting query, probably with an index.",
		})
	})
}

func TestMin(t *testing.T) {
	texts := []string{"Rotate the database password.", "Bake bread.", "", "Rotate the password of the database."}
	Equal(t, Must(alike.Groups(t.Context(), texts, 2)), [][]int{{0, 3}})
	Equal(t, Must(alike.Groups(t.Context(), texts, 0)), [][]int{{0, 3}, {1}})
}

func TestGroupsStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := alike.Groups(ctx, unlike, 3); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want it cancelled", err)
	}
}

// The third note has one word in common with the others, which is enough in a short journal.
func TestLooselyWordedTasks(t *testing.T) {
	for name, task := range map[string][]string{
		"staging": {
			"Deploy the API service to staging",
			"Deploy the billing service to the staging cluster",
			"Push a new build of the frontend to staging",
		},
		"a ledger": {
			"Reconcile the March bank statement against the ledger",
			"Match the April bank transactions to the ledger entries",
			"Reconcile the credit card statement with our ledger",
		},
	} {
		t.Run(name+"/once each", func(t *testing.T) { wantGroups(t, unlike, task) })
		t.Run(name+"/many times", func(t *testing.T) { wantGroups(t, unlike, slices.Repeat(task, 17)) })
	}
}
