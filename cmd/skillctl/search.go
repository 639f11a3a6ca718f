package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/conversation"
	"github.com/skills/skills/eval"
	"github.com/skills/skills/internal/core/text"
)

// searching is one run of the search command.
type searching struct {
	*app
	limit, workers int
	agent, queries string
	timeout        time.Duration

	agents sync.RWMutex // each running agent holds it for reading
}

func (a *app) search() *cobra.Command {
	s := &searching{app: a}
	cmd := &cobra.Command{
		Use: "search QUERY...", Short: "Find the skills for a task",
		Long: `Find the skills for a task. With --agent a model restates the query and picks among the matches.
The agent is a command line that gets a prompt on standard input and answers on standard output.
With --queries it scores the search on lines like {"query": "...", "relevant": ["name"]}.`,
		Args: s.checkArgs,
		RunE: a.using(s.run),
	}
	flags := cmd.Flags()
	flags.IntVar(&s.limit, "limit", 10, "show at most `N` matches")
	flags.StringVar(&s.agent, "agent", "", "the `COMMAND` that is the model")
	flags.DurationVar(&s.timeout, "timeout", time.Minute, "limit for one call of the agent")
	flags.StringVar(&s.queries, "queries", "", "score the search on a `FILE` of labelled prompts")
	flags.IntVar(&s.workers, "workers", 4, "with --queries, searches at once")
	return cmd
}

func (s *searching) checkArgs(cmd *cobra.Command, args []string) error {
	if s.timeout <= 0 {
		return errors.New("--timeout must be above 0")
	}
	if !cmd.Flags().Changed("queries") {
		return takes(1, many)(cmd, args)
	}
	if len(args) > 0 {
		return errors.New("give a query or --queries, not both")
	}
	return nil
}

func (s *searching) run(cmd *cobra.Command, r *skills.Registry, args []string) error {
	defer pointToDoctor(cmd, r)
	search := r.SearchContext
	if s.agent != "" {
		search = conversation.ModelSearchWithin(r, s.ask, s.timeout)
		// A search does not wait for a late agent to be stopped, but this process must.
		defer s.agents.Lock()
	}
	if s.queries != "" {
		return s.score(cmd, r, search)
	}
	return s.list(cmd, search, strings.Join(args, " "))
}

func (s *searching) ask(ctx context.Context, prompt string) (string, error) {
	s.agents.RLock()
	defer s.agents.RUnlock()
	return model(s.agent).Complete(ctx, prompt)
}

func (s *searching) list(cmd *cobra.Command, search conversation.SearchFunc, query string) error {
	ctx := conversation.OnFallback(cmd.Context(), func(why error) {
		say(cmd, "using the plain ranking: %v", why)
	})
	showProgress(cmd, "searching")
	matches, err := search(ctx, query, s.limit)
	if errors.Is(err, skills.ErrUnavailable) {
		say(cmd, "some skills are ranked by name and description alone: %v", err)
	} else if err != nil {
		return err
	}
	err = s.print(cmd, nonNil(matches), func(page *screen.Page) {
		table := screen.Table{Last: screen.Cut}
		for _, m := range matches {
			strength := "weak"
			if m.Strong() {
				strength = "strong"
			}
			table.Row(m.Name, fmt.Sprintf("%.2f %s", m.Score, strength), text.Line(m.Description))
		}
		page.Table(&table)
	})
	if err == nil && len(matches) == 0 {
		return errors.New("no skill matches")
	}
	return err
}

func (s *searching) score(cmd *cobra.Command, r *skills.Registry, search conversation.SearchFunc) error {
	data, err := os.ReadFile(s.queries)
	if err != nil {
		return err
	}
	prompts, err := eval.ParseLabelled(data)
	if err != nil {
		return fmt.Errorf("%s: %w", s.queries, err)
	}
	opts := eval.Options{Workers: s.workers, Progress: countProgress(cmd, "scoring the search", "prompt")}
	if s.agent != "" {
		opts.Timeout = 2*s.timeout + 10*time.Minute // both calls, and the searches between them
	}
	score, err := eval.ScoreSearch(cmd.Context(), r, search, prompts, opts)
	if err != nil {
		return err
	}
	if len(score.Unknown) > 0 {
		say(cmd, "no such skill for a model to use, so never a hit: %s", strings.Join(score.Unknown, ", "))
	}
	return s.print(cmd, score, func(page *screen.Page) {
		share := func(n int) string {
			return fmt.Sprintf("%5.1f%%  %d of %d", 100*float64(n)/float64(score.Prompts), n, score.Prompts)
		}
		page.Text("Hit@1 %s", share(score.Hit1))
		page.Text("Hit@5 %s", share(score.Hit5))
		if s.agent != "" {
			page.Text("The model's answer could not be used for %d of %d prompts.", score.Fallbacks, score.Prompts)
		}
		if score.Fallbacks > 0 {
			page.Text("Those are scored by the plain ranking. The first: %s", score.FirstFallback)
		}
	})
}
