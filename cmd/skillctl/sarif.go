package main

import (
	"net/url"
	"path/filepath"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/lint"
)

// These are the parts of SARIF 2.1.0 that findings need.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name  string      `json:"name"`
				Rules []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Results []sarifResult `json:"results"`
	}
	sarifRule struct {
		ID       string    `json:"id"`
		Short    sarifText `json:"shortDescription"`
		Help     sarifText `json:"help"`
		Defaults struct {
			Level string `json:"level"`
		} `json:"defaultConfiguration"`
	}
	sarifResult struct {
		RuleID    string          `json:"ruleId"`
		Level     string          `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
)

// sarifEscaper keeps a skill's text from becoming a link or a placeholder in a message.
var sarifEscaper = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

func sarifOf(findings []skills.Diagnostic) sarifLog {
	run := sarifRun{Results: []sarifResult{}} // null would say that the tool did not run
	run.Tool.Driver.Name = "skillctl"
	for _, r := range lint.Rules() {
		rule := sarifRule{ID: r.Code, Short: sarifText{r.Code}, Help: sarifText{sarifEscaper.Replace(r.Fix)}}
		rule.Defaults.Level = levelName(r.Severity)
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, rule)
	}
	for _, d := range findings {
		var at sarifLocation
		at.Physical.Artifact.URI = sarifURI(d.Path)
		at.Physical.Region.StartLine = max(d.Line, 1)
		run.Results = append(run.Results, sarifResult{
			RuleID:    d.Code,
			Level:     levelName(d.Severity),
			Message:   sarifText{sarifEscaper.Replace(d.Message + ". " + d.Fix)},
			Locations: []sarifLocation{at},
		})
	}
	return sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}}
}

func sarifURI(path string) string {
	u := url.URL{Path: filepath.ToSlash(path)}
	if filepath.IsAbs(path) {
		u.Scheme = "file"
		u.Path = "/" + strings.TrimPrefix(u.Path, "/") // a drive letter needs the slash too
	}
	return u.String()
}
