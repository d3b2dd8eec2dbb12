package provider

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"bulkhead/workers/sdk/wire"
)

const (
	maxDepth = 32
	maxID    = 64
	maxName  = 64
	// portableID is the longest id that every API takes.
	portableID = 40
)

// Repair makes an answer safe to send back for ever, since one element that an
// API rejects would fail every later request. taken holds the history's call ids.
func (a *Answer) Repair(taken map[string]bool) {
	a.Parts = slices.DeleteFunc(a.Parts, func(part Part) bool {
		if part.Call != nil {
			return a.Stop == Refused
		}
		if part.Reasoning != "" {
			return a.Stop == Refused || checkObject(part.Reasoning) != nil
		}
		return strings.TrimSpace(part.Text) == ""
	})
	// Reasoning is accepted only before what it led to.
	for len(a.Parts) > 0 && a.Parts[len(a.Parts)-1].Reasoning != "" {
		a.Parts = a.Parts[:len(a.Parts)-1]
	}
	calls := a.Calls()
	for i, call := range calls {
		call.repair(i == len(calls)-1 && (a.Stop == OutOfTokens || a.Stop == OutOfRoom))
		if i >= wire.MaxRequests {
			call.Problem = fmt.Sprintf("The call did not run: one answer may make at most %d calls.", wire.MaxRequests)
		}
		for n := len(taken) + 1; !usableID(call.ID) || taken[call.ID]; n++ {
			call.ID = fmt.Sprintf("call_bulkhead_%d", n)
		}
		taken[call.ID] = true
	}
}

func (c *Call) repair(mayBeCut bool) {
	if args := strings.TrimSpace(c.Args); (args == "" || args == "null") && !mayBeCut {
		c.Args = "{}"
	}
	if err := checkObject(c.Args); err != nil {
		c.Problem = fmt.Sprintf("The call did not run: its arguments are not a valid JSON object (%v). They began: %s",
			err, excerpt(c.Args, 200))
		if mayBeCut {
			c.Problem = "The call did not run: the answer reached its token limit before the arguments ended. Do the work in smaller calls."
		}
		c.Args = "{}"
	}
	if !plainName(c.Name, maxName) {
		c.Problem = fmt.Sprintf("The call did not run: there is no tool named %q.", excerpt(c.Name, maxName))
		c.Name = "invalid_tool"
	}
	if c.Extra != "" && checkObject(c.Extra) != nil {
		c.Extra = ""
	}
}

// checkObject accepts one JSON object that every parser reads alike: no
// duplicate keys, no broken Unicode and no great depth.
func checkObject(text string) error {
	decoder := jsontext.NewDecoder(strings.NewReader(text))
	if decoder.PeekKind() != '{' {
		return errors.New("it must start with {")
	}
	for {
		if _, err := decoder.ReadToken(); err != nil {
			return errors.New(excerpt(strings.TrimPrefix(err.Error(), "jsontext: "), 200))
		}
		if decoder.StackDepth() > maxDepth {
			return errors.New("it is nested too deeply")
		}
		if decoder.StackDepth() == 0 {
			break
		}
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("there is more after the closing }")
	}
	return nil
}

// Portable is the answer as another epoch may see it: with no reasoning, which is
// bound to the model and prompt that made it, and with ids that any API takes.
func (a Answer) Portable() Answer {
	portable := Answer{Stop: a.Stop}
	for _, part := range a.Parts {
		if part.Call != nil {
			call := *part.Call
			call.Extra = ""
			if !plainName(call.ID, portableID) {
				sum := sha256.Sum256([]byte(call.ID))
				call.ID = fmt.Sprintf("call_%x", sum[:12])
			}
			portable.Parts = append(portable.Parts, Part{Call: &call})
		} else if part.Text != "" {
			portable.Parts = append(portable.Parts, Part{Text: part.Text})
		}
	}
	return portable
}

// usableID allows the dots and colons that some models must see again in their ids.
func usableID(id string) bool {
	return plainName(strings.NewReplacer(".", "_", ":", "_").Replace(id), maxID)
}

func plainName(name string, limit int) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	return name != "" && len(name) <= limit && strings.Trim(name, allowed) == ""
}

// excerpt is the start of text, as one line of valid UTF-8.
func excerpt(text string, limit int) string {
	if len(text) > limit {
		text = text[:limit] + "..."
	}
	return strings.Join(strings.Fields(strings.ToValidUTF8(text, "")), " ")
}
