// Package skills gives an agent harness Agent Skills: folders with a SKILL.md,
// which a model loads when a task calls for them.
//
// A [Registry] finds the skills and keeps only their names and descriptions in
// memory. The model meets them in three levels, and pays for each only when it
// gets there:
//
//  1. [Registry.IndexPrompt] lists them, for the system prompt.
//  2. [Registry.Open] reads one skill; [Skill.Prompt] goes to the model.
//  3. [Registry.Read] serves one of its files, or a section of one.
//
// Start with [New] and [StandardRoots]. [Registry.Watch] adds hot reload, and
// [Registry.Search] reaches the skills that do not fit the index. In a service,
// [From] reads skills from anywhere, and [Registry.Layer] gives each tenant its own.
//
// Loading is lenient and never silent. One bad skill costs the others nothing,
// and whatever was skipped, repaired or shadowed is in [Registry.Diagnostics].
// No file outside a skill or its plugin is served, and nothing is executed. This
// package writes no file, opens no socket and starts no process, and keeps
// no goroutine outside Watch, but for a read that a context has given up on.
package skills
