package conversation

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/support/toolargs"
)

const (
	maxQuery = 64 << 10 // characters
	pageSize = 50       // skills
)

var listParams = toolargs.Params{
	toolargs.Text("query", maxQuery, "A few English keywords that name the capability. If nothing fits, try other words."),
	toolargs.Integer("page", "Which page of the list, from 1."),
}

var listTool = Tool{
	Name:        ListTool,
	Description: "Finds skills: instructions for particular tasks. With a query it searches all skills, also those that the system prompt does not list. Without one it lists them in pages.",
	InputSchema: listParams.Schema(),
	Run:         runList,
}

func runList(ctx context.Context, c *Conversation, raw json.RawMessage) (Result, error) {
	var args struct {
		Query string
		Page  int
	}
	if err := listParams.Decode(raw, &args); err != nil {
		return explain(err)
	}
	if strings.TrimSpace(args.Query) == "" {
		return listPage(c.Registry(), max(args.Page, 1)), nil
	}
	began := time.Now()
	f, err := c.search(ctx, args.Query)
	if err != nil {
		return Result{}, err
	}
	result := listMatches(f.matches)
	e := f.event(result, len(f.matches))
	e.Tool = ListTool
	e.Query = clip(args.Query)
	c.emit(ctx, began, e)
	return result, nil
}

func listMatches(matches []skills.Match) Result {
	if len(matches) == 0 {
		return Result{Text: "No skill matches. Try other words: a few English keywords that name the capability. Or leave out the query to list all."}
	}
	var list strings.Builder
	for _, m := range matches {
		list.WriteString(entry(m.Info))
		if !m.Strong() {
			list.WriteString(" (weak match)")
		}
	}
	return Result{Text: "The best matches first. Load one with " + ViewTool + "." + list.String()}
}

func listPage(r *skills.Registry, page int) Result {
	pagesBefore := min(page-1, math.MaxInt/pageSize)
	infos, total := r.ListPage(pagesBefore*pageSize, pageSize)
	if total == 0 {
		return Result{Text: "There are no skills."}
	}
	pages := (total + pageSize - 1) / pageSize
	if page > pages {
		return mistake(fmt.Errorf("there is no page %d; the last is %d", page, pages))
	}
	list := fmt.Sprintf("%d skills. Load one with %s.%s", total, ViewTool, entries(infos))
	if page < pages {
		list += fmt.Sprintf("\nThis is page %d of %d. Pass \"page\": %d for the next, or search with a query.", page, pages, page+1)
	}
	return Result{Text: list}
}
