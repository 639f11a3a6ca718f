package skills

// The values of [Diagnostic.Code] for problems of a skill's header.
const (
	CodeNoHeader        = "no-header"        // the file has none
	CodeBadFence        = "bad-fence"        // a --- is missing or misplaced
	CodeUnclosedHeader  = "unclosed-header"  // it has no closing ---
	CodeBadHeader       = "bad-header"       // TOML or JSON that does not parse
	CodeHeaderTooLarge  = "header-too-large" // it does not end within 64 KiB
	CodeInvalidYAML     = "invalid-yaml"     // a value was read as written
	CodeCutAtComment    = "cut-at-comment"   // a value ends at a #
	CodeDuplicateKey    = "duplicate-key"    // the last one counts
	CodeBadFlag         = "bad-flag"         // the restrictive value applies
	CodeBadList         = "bad-list"         // an item cannot be read as meant
	CodeNoName          = "no-name"          // the folder's is used
	CodeNoDescription   = "no-description"   // the start of the body is used
	CodeLongDescription = "long-description" // over 1,024 characters
	CodeBadEncoding     = "bad-encoding"     // not valid UTF-8
	CodeNotText         = "not-text"         // the file is binary
	CodeEmpty           = "empty"            // no description, and no text to take one from
	CodeLinkAsText      = "link-as-text"     // git checked out a link as text
)

// The values of [Diagnostic.Code] for problems of files, folders, plugins and sources.
const (
	CodeUnreadable     = "unreadable"       // permission is denied, it is no regular file, or a source left it out
	CodeUnavailable    = "unavailable"      // an outage: what was loaded before is kept
	CodeBadKey         = "bad-key"          // a source's key is no path, or is there twice
	CodeFileTooLarge   = "file-too-large"   // over Limits.FileBytes
	CodeFileNameEnding = "file-name-ending" // SKILL.md.txt and the like
	CodeFileNameCase   = "file-name-case"   // skill.md and the like
	CodeNotASkill      = "not-a-skill"      // a loose file with a header, or an archive
	CodeNotSearched    = "not-searched"     // skills or commands where this kind of root does not look
	CodeBadSidecar     = "bad-sidecar"      // agents/openai.yaml cannot be read
	CodeBrokenLink     = "broken-link"      // it cannot be followed
	CodeLinkLoop       = "link-loop"        // it leads to a folder that holds it
	CodeLinkOutside    = "link-outside"     // it leaves the project or plugin
	CodeTooDeep        = "too-deep"         // past Limits.Depth
	CodeTooManyEntries = "too-many-entries" // past Limits.Entries
	CodeBadManifest    = "bad-manifest"     // JSON that cannot be read
	CodeBadPlugin      = "bad-plugin"       // an entry or path of a manifest is wrong
	CodeRemotePlugins  = "remote-plugins"   // some of a marketplace's plugins are elsewhere
	CodePluginDisabled = "plugin-disabled"  // installed, but not enabled
	CodeSkillDisabled  = "skill-disabled"   // another harness's settings turn it off
	CodeBadSettings    = "bad-settings"     // those cannot be read, so its skills are manual-only
	CodeNoHome         = "no-home"          // the home folder is unknown
)

// The values of [Diagnostic.Code] for problems of the catalog as a whole.
const (
	CodeShadowed          = "shadowed"           // another skill has won the name
	CodeHeld              = "held"               // it looks half-written, and is kept as it was for a moment
	CodePolling           = "polling"            // Watch has no events to go by
	CodeIndexOverBudget   = "index-over-budget"  // descriptions are shortened, or skills omitted
	CodeUnmetRequirements = "unmet-requirements" // hidden by Options.HideUnmet
)
