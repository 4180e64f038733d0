package mcphost

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// minSecretBytes keeps a value such as "1" from being replaced all over a message.
const minSecretBytes = 4

// secrets maps each spelling of a substituted value to the variable it came from.
type secrets map[string]string

func (s secrets) add(value, reference string) {
	parts := []string{value, strings.TrimSpace(value)}
	// An error about a URL shows some of its parts without the others.
	if u, err := url.Parse(value); err == nil && u.Host != "" {
		password, _ := u.User.Password()
		parts = append(parts, u.Scheme+"://"+u.Host+u.EscapedPath(), u.Host, u.Hostname(), u.RawQuery, password)
	}
	for _, part := range parts {
		if len(part) < minSecretBytes {
			continue
		}
		quoted := strconv.Quote(part)
		for _, spelling := range []string{part, quoted[1 : len(quoted)-1], url.QueryEscape(part), (&url.URL{Path: part}).EscapedPath()} {
			s[spelling] = reference
		}
	}
}

// replacer returns nil if there is nothing to hide.
func (s secrets) replacer() *strings.Replacer {
	if len(s) == 0 {
		return nil
	}
	// The longest come first, since one value can begin with another.
	var pairs []string
	for _, spelling := range slices.SortedFunc(maps.Keys(s), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		pairs = append(pairs, spelling, s[spelling])
	}
	return strings.NewReplacer(pairs...)
}

// Redact returns text with ${NAME} in place of each value, of four bytes or more,
// that came from a variable or from the envFile.
func (s *Server) Redact(text string) string {
	if s.redactor == nil {
		return text
	}
	return s.redactor.Replace(text)
}

// RedactError returns err with its message redacted; see [Server.Redact]. What
// errors.As finds inside is unchanged.
func (s *Server) RedactError(err error) error {
	if err == nil {
		return nil
	}
	if message := s.Redact(err.Error()); message != err.Error() {
		return &redactedError{message, err}
	}
	return err
}

type redactedError struct {
	message string
	cause   error
}

func (e *redactedError) Error() string { return e.message }
func (e *redactedError) Unwrap() error { return e.cause }

// Logger returns a logger that adds the server's name to each record, redacts it,
// and passes it to base, or to [slog.Default] if that is nil.
func (s *Server) Logger(base *slog.Logger) *slog.Logger {
	return slog.New(redactingHandler{cmp.Or(base, slog.Default()).With("server", s.Name).Handler(), s})
}

type redactingHandler struct {
	slog.Handler
	server *Server
}

func (h redactingHandler) Handle(ctx context.Context, record slog.Record) error {
	clean := slog.NewRecord(record.Time, record.Level, h.server.Redact(record.Message), record.PC)
	clean.AddAttrs(h.redact(slices.Collect(record.Attrs))...)
	return h.Handler.Handle(ctx, clean)
}

func (h redactingHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return redactingHandler{h.Handler.WithAttrs(h.redact(attrs)), h.server}
}

func (h redactingHandler) WithGroup(name string) slog.Handler {
	return redactingHandler{h.Handler.WithGroup(name), h.server}
}

func (h redactingHandler) redact(attrs []slog.Attr) []slog.Attr {
	attrs = slices.Clone(attrs)
	for i, attr := range attrs {
		value := attr.Value.Resolve()
		text := value.String()
		if data, ok := value.Any().([]byte); ok {
			text = string(data)
		}
		if value.Kind() == slog.KindGroup {
			attrs[i].Value = slog.GroupValue(h.redact(value.Group())...)
		} else if clean := h.server.Redact(text); clean != text {
			attrs[i].Value = slog.StringValue(clean)
		}
	}
	return attrs
}
