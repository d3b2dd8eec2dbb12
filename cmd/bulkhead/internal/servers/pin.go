package servers

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"bulkhead/workers/catalog/extension"
	"bulkhead/workers/sdk/plain"
	"bulkhead/workers/sdk/whole"
	"bulkhead/workers/sdk/wire"
)

// Pin is the file in which the supervisor keeps what an extension offered when it was trusted.
type Pin string

func (p Pin) next() string { return string(p) + ".new" }

// Offer is what was trusted.
func (p Pin) Offer() (extension.Offer, error) {
	content, err := plain.ReadFile(string(p), wire.MaxMessage)
	if err != nil {
		return extension.Offer{}, err
	}
	return decodeOffer(content)
}

// Changed reports whether another offer waits.
func (p Pin) Changed() bool {
	_, err := os.Stat(p.next())
	return p != "" && err == nil
}

// Dismiss drops an offer that waits. If it still stands, the next start brings it back.
func (p Pin) Dismiss() error {
	if err := os.Remove(p.next()); p != "" && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Change is an offer that waits.
type Change struct {
	// Diff is in unified form, with no header.
	Diff    string
	pin     Pin
	content []byte
}

// Change reads the offer that waits.
func (p Pin) Change() (c Change, err error) {
	if c.content, err = plain.ReadFile(p.next(), wire.MaxMessage); err != nil {
		return c, err
	}
	next, err := decodeOffer(c.content)
	if err != nil {
		return c, err
	}
	old, _ := p.Offer() // if it is damaged, all is new
	c.pin, c.Diff = p, strings.TrimPrefix(udiff.Unified("a", "b", spell(old), spell(next)), "--- a\n+++ b\n")
	return c, nil
}

// Accept pins the very bytes that Diff was made from, whatever has been offered since.
func (c Change) Accept() error {
	if err := whole.WriteFile(string(c.pin), c.content, 0o600); err != nil {
		return err
	}
	return c.pin.Dismiss()
}

// spell sets out all of an offer, with its owner's name on each line.
func spell(offer extension.Offer) string {
	var out strings.Builder
	write := func(name, text string) {
		for line := range strings.SplitSeq(text, "\n") {
			fmt.Fprintf(&out, "%s: %s\n", name, line)
		}
	}
	for _, tool := range offer.Tools {
		var schema bytes.Buffer
		_ = json.Indent(&schema, tool.Schema, "", "  ") // it was read as JSON
		write(tool.Name, tool.Description+"\n"+schema.String())
	}
	for _, prompt := range offer.Prompts {
		write("prompt "+prompt.Name, prompt.Description)
		for _, a := range prompt.Arguments {
			write("prompt "+prompt.Name, fmt.Sprintf("argument %q, required: %t, %s", a.Name, a.Required, a.Description))
		}
	}
	return out.String()
}
