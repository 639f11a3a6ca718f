package main

import (
	"context"
	"io"
	"log/slog"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/internal/core/text"
)

// newLogger returns a logger for standard error, which writes sentences, or JSON under --json.
func (a *app) newLogger(cmd *cobra.Command) *slog.Logger {
	if a.json {
		return slog.New(slog.NewJSONHandler(screen.NewStream(cmd.ErrOrStderr()), nil)) // JSON leaves some control characters as they are
	}
	return slog.New(sentences{out: cmd.ErrOrStderr()})
}

// withoutBudget drops a registry's warning that its index is too long, for a command that puts no index in a prompt.
type withoutBudget struct{ slog.Handler }

func (h withoutBudget) Handle(ctx context.Context, r slog.Record) error {
	if diagnosticOf(r, attrsOf(r)).Code == skills.CodeIndexOverBudget {
		return nil
	}
	return h.Handler.Handle(ctx, r)
}

func attrsOf(r slog.Record) []slog.Attr { return slices.Collect(r.Attrs) }

// sentences is a log handler for people. It writes each record as one message:
//
//	warning: tea: a skill is not served: it is too large
//	listening on http://127.0.0.1:8080
type sentences struct {
	out   io.Writer
	attrs []slog.Attr
	// onDiagnostic, if not nil, takes the records that are a registry's diagnostics.
	onDiagnostic func(skills.Diagnostic)
}

func (h sentences) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }
func (h sentences) WithGroup(string) slog.Handler                    { return h }

func (h sentences) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.attrs = slices.Concat(h.attrs, attrs)
	return h
}

func (h sentences) Handle(_ context.Context, r slog.Record) error {
	attrs := slices.Concat(h.attrs, attrsOf(r))
	d := diagnosticOf(r, attrs)
	switch {
	case d.Code == "":
		writeMessage(h.out, sentenceOf(d, attrs)...)
	case h.onDiagnostic != nil:
		h.onDiagnostic(d)
	default:
		return screen.Print(h.out, func(page *screen.Page) { writeFinding(page, "", d) })
	}
	return nil
}

// diagnosticOf turns what a registry logs back into a diagnostic. Any other record gives one without a code.
//
// The log is how a registry tells of each new diagnostic: Watch calls back only for a change
// to the list, and comparing Diagnostics after each reload would cost a pass over the catalog.
func diagnosticOf(r slog.Record, attrs []slog.Attr) skills.Diagnostic {
	d := skills.Diagnostic{Message: r.Message, Severity: skills.SeverityInfo}
	switch {
	case r.Level >= slog.LevelError:
		d.Severity = skills.SeverityError
	case r.Level >= slog.LevelWarn:
		d.Severity = skills.SeverityWarning
	}
	fields := map[string]*string{"code": &d.Code, "skill": &d.Skill, "path": &d.Path, "fix": &d.Fix}
	for _, attr := range attrs {
		if field := fields[attr.Key]; field != nil {
			*field = attr.Value.String()
		} else if attr.Key == "line" && attr.Value.Kind() == slog.KindInt64 {
			d.Line = int(attr.Value.Int64())
		}
	}
	return d
}

// placeWords lead from a message to an attribute that says where.
var placeWords = map[string]string{"url": " on ", "folder": " in ", "file": " in ", "from": " from "}

// sentenceOf puts a record's level and skill first, then its message, places and causes, and the rest in brackets.
func sentenceOf(d skills.Diagnostic, attrs []slog.Attr) []screen.Span {
	var spans []screen.Span
	if d.Severity != skills.SeverityInfo {
		spans = append(spans, severitySpan(d.Severity), screen.Plain(": "))
	}
	if d.Skill != "" {
		spans = append(spans, screen.Plain("%s: ", text.Line(d.Skill)))
	}
	spans = append(spans, screen.Plain("%s", text.Line(d.Message)))

	var causes []screen.Span
	var details []string
	for _, attr := range attrs {
		value := text.Line(attr.Value.Resolve().String())
		switch {
		case attr.Key == "skill" || value == "":
		case placeWords[attr.Key] != "":
			spans = append(spans, screen.Plain("%s", placeWords[attr.Key]), screen.Whole(value))
		case attr.Key == "cause" || attr.Key == "changes":
			causes = append(causes, screen.Plain(": %s", value))
		default:
			details = append(details, attr.Key+": "+value)
		}
	}
	spans = append(spans, causes...)
	if details != nil {
		spans = append(spans, screen.Plain(" (%s)", strings.Join(details, ", ")))
	}
	return spans
}
