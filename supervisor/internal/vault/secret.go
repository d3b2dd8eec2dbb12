// Package vault keeps secrets out of what is printed, logged and recorded. It
// trusts its callers to pass text through it, and trusts nothing about that text.
package vault

import (
	"fmt"
	"io"
	"log/slog"
)

// Redacted stands where a secret was.
const Redacted = "[redacted]"

// Secret prints as Redacted in every form. The zero Secret is empty.
type Secret struct {
	// A pointer, because fmt calls no method on an unexported field of another struct.
	value  *string
	source string
}

// NewSecret wraps a value. The source says where a person would go to change it.
func NewSecret(value, source string) Secret { return Secret{&value, source} }

// Reveal returns the value, for the one place that sends it.
func (s Secret) Reveal() string {
	if s.value == nil {
		return ""
	}
	return *s.value
}

// Empty reports whether there is no value. An empty Secret may still have a Source.
func (s Secret) Empty() bool { return s.Reveal() == "" }

// Source names where the value is set, such as "ANTHROPIC_API_KEY".
func (s Secret) Source() string { return s.source }

func (Secret) String() string { return Redacted }

// Format covers every verb of fmt.
func (Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, Redacted) }

// MarshalText covers JSON and other encoders.
func (Secret) MarshalText() ([]byte, error) { return []byte(Redacted), nil }

// LogValue covers slog.
func (Secret) LogValue() slog.Value { return slog.StringValue(Redacted) }
