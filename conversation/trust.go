package conversation

// MarkUntrusted notes that the model has been shown text that nobody reviewed, and
// that may steer it, such as recalled notes or a web page. what names that text for a
// person. From then on an agent's edits to skills always wait for review.
//
// The first mark stays for good: in [State], through [Conversation.Restore], in the
// forks that are made afterwards, and in the conversation that made this one's fork.
func (c *Conversation) MarkUntrusted(what string) {
	if what == "" {
		what = "text that nobody reviewed"
	}
	c.mu.Lock()
	if c.state.Untrusted == "" {
		c.state.Untrusted = what
	}
	c.mu.Unlock()

	// A subagent's answer goes back to its parent, with whatever steered it.
	if fork := c.opts.InFork; fork != nil && fork.markParent != nil {
		fork.markParent(what)
	}
}

// Untrusted returns what was first given to [Conversation.MarkUntrusted], or "".
func (c *Conversation) Untrusted() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state.Untrusted
}
