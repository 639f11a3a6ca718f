package skillmcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	"github.com/skills/skills/internal/core/confine"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/core/withhold"
	"github.com/skills/skills/internal/support/publish"
	"github.com/skills/skills/internal/support/scan"
	"github.com/skills/skills/internal/support/spec"
	"github.com/skills/skills/store"
)

// A store answers by what is in its folder, which may be more than a client is served.
// Whether a patch applies tells what a file says, and the words of a refusal tell that a
// skill is there. So a call reaches the store only if it is about what the client can
// read, or about a new skill. All that a client can learn beyond that is that a name is taken.

const (
	manageTool = "skill_manage"
	// maxClientName is the most characters of a client's name in a proposal.
	maxClientName = 64
)

// A proposer serves skill_manage. It keeps nothing between calls.
type proposer struct {
	store   *store.Store
	gate    *gate
	catalog *publish.Catalog[entry]
}

// described returns the store's tool, with a description that holds here.
func (p proposer) described() conversation.Tool {
	tool := p.store.Tool(store.ToolOptions{})
	tool.Description = "Proposes to save what you have learnt as a skill, or to correct one. " +
		"Use it for a procedure that worked and will be needed again. Nothing changes until a person approves the proposal."
	return tool
}

// onlyAdds describes a tool that writes on this server alone, and destroys nothing.
func onlyAdds() *mcp.ToolAnnotations {
	return &mcp.ToolAnnotations{DestructiveHint: new(bool), OpenWorldHint: new(bool)}
}

func (p proposer) run(ctx context.Context, view *skills.Registry, req *mcp.CallToolRequest) (conversation.Result, error) {
	e, err := parseEdit(req.Params.Arguments)
	if err != nil {
		return refused("the arguments are wrong. Call the tool again with a JSON object that follows its schema"), nil //nolint:nilerr // the model's mistake
	}
	name, why, err := p.admit(ctx, view, e)
	if err != nil {
		return conversation.Result{}, err
	}
	if why != "" {
		return refused(why), nil
	}
	tool := p.store.Tool(store.ToolOptions{Author: authorOf(req.ClientInfo())})
	c := conversation.New(view, conversation.Options{Approve: p.gate.approve, Tools: []conversation.Tool{tool}})
	return c.Call(ctx, tool.Name, e.withName(name))
}

func refused(why string) conversation.Result {
	return conversation.Result{Text: "refused: " + why + ".", IsError: true}
}

// admit returns the name under which an edit goes to the store, or else why it does not.
func (p proposer) admit(ctx context.Context, view *skills.Registry, e edit) (name, why string, err error) {
	info, err := p.find(view, e.Name)
	if publish.IsUnavailable(err) {
		return "", "", err
	}
	if err != nil {
		why, err = p.checkNew(ctx, e)
		return e.Name, why, err
	}
	why, err = p.checkPath(ctx, view, info, e)
	return info.ID, why, err
}

// find returns the served skill that name stands for: its folder in the store, its published name, or its own.
func (p proposer) find(view *skills.Registry, name string) (skills.Info, error) {
	if info, ok := p.atPath(view, name); ok {
		return info, nil
	}
	if slot, err := p.catalog.Find(name); err == nil && has(view, slot.Info.ID) {
		name = slot.Info.ID
	}
	return view.Lookup(name)
}

// atPath returns the served skill at a path in the store, such as garden/water. The way
// there must lead through nothing that is hidden, or a link in that would show that it exists.
func (p proposer) atPath(view *skills.Registry, path string) (info skills.Info, isServed bool) {
	_, err := filepath.Localize(path)
	isPath := err == nil && strings.Contains(path, "/") && confine.CheckLength(path) == nil
	if !isPath || walk.InHidden(path) {
		return skills.Info{}, false
	}
	dir := p.store.Dir()
	for part := range strings.SplitSeq(path, "/") {
		dir = filepath.Join(dir, part)
		info, isServed = servedAt(view, dir)
		if !isServed && isOnDisk(dir, walk.FileName) {
			return skills.Info{}, false
		}
	}
	return info, isServed
}

// servedAt returns the served skill whose folder is dir.
func servedAt(view *skills.Registry, dir string) (skills.Info, bool) {
	info, rel, ok := view.Owner(dir)
	return info, ok && rel == "."
}

func has(view *skills.Registry, id string) bool {
	info, err := view.Lookup(id)
	return err == nil && info.ID == id
}

// checkNew says why an edit to a skill that is not served is refused. It must
// create that skill, or amend the proposal that does.
func (p proposer) checkNew(ctx context.Context, e edit) (why string, err error) {
	if e.Action == store.Create {
		return p.checkName(e.Name), nil
	}
	if e.Proposal != "" {
		pending, err := p.store.Proposals(ctx)
		createsIt := func(earlier store.Proposal) bool {
			return earlier.ID == e.Proposal && earlier.Name == e.Name && earlier.Base == ""
		}
		if slices.ContainsFunc(pending, createsIt) {
			return "", nil
		}
		if err != nil {
			return "", err
		}
	}
	return fmt.Sprintf(`there is no skill "%s" to edit. %s searches all skills. To add to one that is still a proposal, pass its latest ID as "proposal"`,
		text.Inline(text.Clip(e.Name, 100)), conversation.ListTool), nil
}

// checkName says why a new skill cannot have this name, in the same words whatever has taken it.
func (p proposer) checkName(name string) (why string) {
	if problem := spec.NameProblem(name); problem != "" {
		return text.Inline(text.Clip(problem, 300))
	}
	if isOnDisk(p.store.Dir(), name) {
		return "that name cannot be used here. Choose another"
	}
	return ""
}

// checkPath says why an edit to a file of a served skill is refused: the file is there, and skill_view would not give it.
func (p proposer) checkPath(ctx context.Context, view *skills.Registry, info skills.Info, e edit) (why string, err error) {
	if e.Action != store.Patch && e.Action != store.WriteFile {
		return "", nil
	}
	path := confine.Clean(cmp.Or(e.Path, walk.FileName))
	// The store refuses these by their names alone, which tells nothing of what is there.
	refusedByName := withhold.InSkill(path) || walk.InHidden(path)
	if refusedByName || walk.IsSkillFile(path) || !isOnDisk(info.Dir, path) {
		return "", nil
	}
	why = fmt.Sprintf(`"%s" is not a file that you can read, so it cannot be changed`, text.Inline(text.Clip(path, 300)))
	// A folder can be read too, and the store would name any file in it as a clash.
	if !isRegular(filepath.Join(info.Dir, path)) {
		return why, nil
	}
	file, err := view.ReadContext(ctx, info.ID, path)
	if publish.IsUnavailable(err) {
		return "", err
	}
	isRead := err == nil && file.Fragment == "" && volume.Same(file.Path, path)
	if isRead && p.gate.bar(file.Data) == nil {
		return "", nil
	}
	return why, nil
}

func isRegular(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}

// isOnDisk reports whether dir has an entry at a slash-separated path, in any letter
// case. A link or a file on the way counts as one, and nothing behind it is looked at.
func isOnDisk(dir, path string) bool {
	first, rest, _ := strings.Cut(path, "/")
	entries, _ := os.ReadDir(dir) // it need not exist
	for _, entry := range entries {
		if !volume.Same(entry.Name(), first) {
			continue
		}
		isEnd := rest == "" || !entry.IsDir()
		if isEnd || isOnDisk(filepath.Join(dir, entry.Name()), rest) {
			return true
		}
	}
	return false
}

// An edit is the arguments of a call: those that are checked here, and all as they came.
type edit struct {
	Action               store.Action
	Name, Path, Proposal string

	all map[string]json.RawMessage
}

// parseEdit reads the arguments from the very bytes that the store will get. A decoder
// takes a key in any case and more than once, so their order must not change afterwards.
func parseEdit(raw json.RawMessage) (edit, error) {
	var e edit
	if err := json.Unmarshal(raw, &e.all); err != nil {
		return edit{}, err
	}
	err := json.Unmarshal(encode(e.all), &e)
	return e, err
}

// withName returns the arguments, with another name for the skill.
func (e edit) withName(name string) json.RawMessage {
	args := map[string]json.RawMessage{}
	maps.Copy(args, e.all)
	maps.DeleteFunc(args, func(key string, _ json.RawMessage) bool { return strings.EqualFold(key, "name") })
	args["name"], _ = json.Marshal(name) // only a string
	return encode(args)
}

// encode writes args in the order of their keys, and no longer than they came.
func encode(args map[string]json.RawMessage) json.RawMessage {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(args) // each value is valid JSON
	return b.Bytes()
}

// unplain matches what may not be in a client's name.
var unplain = regexp.MustCompile(`[^\pL\pN._/@-]+`)

// authorOf returns who a proposal is by. A client chooses its own name, so the mark keeps it from passing for a person.
func authorOf(client *mcp.Implementation) string {
	name := ""
	if client != nil {
		name = text.Line(scan.Redact(client.Name))
		name = strings.TrimSpace(unplain.ReplaceAllString(name, " "))
	}
	return cmp.Or(text.Clip(name, maxClientName), "agent") + " (over MCP)"
}
