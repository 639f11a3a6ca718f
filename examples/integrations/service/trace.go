package main

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/skills/skills/conversation"
)

// traceEvent records an event as a span within its request's. An event comes when its
// work is done, so the span is dated back. The query is left out, since it may quote the user.
func (s *service) traceEvent(ctx context.Context, e conversation.Event) {
	end := time.Now()
	_, span := s.tracer.Start(ctx, "skills."+string(e.Kind), trace.WithTimestamp(end.Add(-e.Duration)))
	span.SetAttributes(
		attribute.String("skill.id", e.Skill),
		attribute.String("skill.path", e.Path),
		attribute.String("skill.digest", e.Digest),
		attribute.Int("skill.tokens", e.Tokens),
		attribute.Int("skill.matches", e.Matches),
		attribute.Bool("skill.fault", e.Fault),
	)
	if e.Error != "" {
		span.SetStatus(codes.Error, e.Error)
	}
	span.End(trace.WithTimestamp(end))
}
