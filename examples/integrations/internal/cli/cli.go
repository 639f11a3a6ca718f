// Package cli is the command line that the example agents share.
package cli

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
)

// MaxTurns is how often an agent lets the model call tools before it gives up.
const MaxTurns = 20

// An Agent answers one message with the named model.
type Agent func(ctx context.Context, c *conversation.Conversation, model, message string) (string, error)

// Main answers the message in the arguments, or else on standard input, with agent.
func Main(keyVariable, model string, agent Agent) {
	log.SetFlags(0)
	if err := run(keyVariable, model, agent); err != nil {
		log.Fatal(err)
	}
}

func run(keyVariable, model string, agent Agent) error {
	flag.StringVar(&model, "model", model, "the model")
	root := flag.String("root", "", "a folder of skills, in place of the standard ones")
	bare := flag.Bool("bare", false, "use no skills, as the model of skillctl eval")
	flag.Parse()
	if os.Getenv(keyVariable) == "" {
		return fmt.Errorf("set %s", keyVariable)
	}
	message := strings.Join(flag.Args(), " ")
	if message == "" {
		data, err := io.ReadAll(os.Stdin)
		if err != nil {
			return err
		}
		message = string(data)
	}
	roots := skills.StandardRoots(".")
	if *bare {
		roots = nil
	} else if *root != "" {
		roots = []skills.Root{skills.Dir(*root)}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	registry, err := skills.New(ctx, skills.Options{Roots: roots})
	if err != nil {
		return err
	}
	answer, err := agent(ctx, conversation.New(registry, conversation.Options{}), model, message)
	if err != nil {
		return err
	}
	fmt.Println(answer)
	return nil
}
