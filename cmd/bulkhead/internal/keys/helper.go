package keys

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"bulkhead/cmd/bulkhead/internal/keys/oauth"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/extension"
)

// question is what the supervisor asks. With no Provider, it asks for one that has a stored key.
type question struct {
	Provider string   `json:"provider"`
	Origin   string   `json:"origin"`
	Command  []string `json:"command"`
	// Stale says that the provider refused the last key.
	Stale bool `json:"stale"`
	// Writable lists what workers can change. It is the current folder if none is given.
	Writable []string `json:"writable"`
	// Apart is set when one helper passes the question on to another.
	Apart bool `json:"apart"`
}

type answer struct {
	Provider string    `json:"provider,omitempty"`
	Key      string    `json:"key,omitempty"`
	Source   string    `json:"source,omitempty"`
	Expires  time.Time `json:"expires,omitzero"`
	Error    string    `json:"error,omitempty"`
}

// Help answers one question of the supervisor's. It has no power but that of the process
// that runs it: in a sandbox there is no store to read and no keyring to reach.
func Help(ctx context.Context, in io.Reader, out io.Writer) error {
	var q question
	if err := json.NewDecoder(io.LimitReader(in, 1<<20)).Decode(&q); err != nil {
		return fmt.Errorf("cannot read the question: %w\nThe supervisor runs this command. To store a key, use `bulkhead login`.", err)
	}
	a, err := q.answer(ctx)
	if err != nil {
		a = answer{Provider: a.Provider, Error: err.Error()}
	}
	return json.NewEncoder(out).Encode(a)
}

func (q question) answer(ctx context.Context) (answer, error) {
	if len(q.Command) > 0 && q.Provider != "" {
		if len(q.Writable) == 0 {
			q.Writable = []string{"."}
		}
		return runCommand(ctx, q.Command, q.Writable, commandPatience)
	}
	store, err := Open()
	if err != nil {
		return answer{}, err
	}
	return store.answer(ctx, q)
}

func (s *Store) answer(ctx context.Context, q question) (answer, error) {
	entries, err := s.List()
	if err != nil {
		// The supervisor reports a fault only when it asks for a provider's key, so it is given one to ask for.
		all := Providers()
		return answer{Provider: all[slices.IndexFunc(all, Provider.Hosted)].Name}, err
	} else if q.Provider == "" {
		return answer{Provider: latestUsable(entries)}, nil
	}
	origin, err := Origin(q.Origin)
	if err != nil {
		return answer{}, err
	}
	i := slices.IndexFunc(entries, Entry{Provider: q.Provider, Origin: origin}.same)
	if i < 0 {
		return answer{}, nil
	}
	entry := entries[i]
	secret, err := s.secret(ctx, entry)
	if err != nil || secret.SignIn == nil {
		return answer{Key: secret.Key, Source: s.Place(entry)}, err
	}
	grant := *secret.SignIn
	if q.Stale || grant.Due() {
		if !q.Apart {
			return q.askApart()
		}
		renewed, err := s.renew(ctx, entry, grant)
		if err == nil {
			grant = renewed
		} else if q.Stale || grant.Expired() {
			return answer{}, fmt.Errorf("cannot renew your sign-in at %s: %w\nTo sign in again, run `%s`.", grant.Issuer.URL, err, loginCommand(q.Provider))
		}
	}
	return answer{Key: grant.Access, Source: "your sign-in at " + grant.Issuer.URL, Expires: grant.Expires}, nil
}

// loginCommand stores a provider's key, or signs in to the MCP server whose worker has that name.
func loginCommand(provider string) string {
	if server, ok := strings.CutPrefix(provider, extension.MCP); ok {
		return "bulkhead mcp login " + server
	}
	return "bulkhead login " + provider
}

// askApart has another process renew a sign-in. The supervisor kills this one when the user interrupts,
// and between the issuer's answer and the store that would lose the only good refresh token.
func (q question) askApart() (a answer, _ error) {
	q.Apart = true
	asked, _ := json.Marshal(q) // it is only text
	self, err := api.Program("bulkhead")
	if err != nil {
		return a, err
	}
	cmd := exec.CommandContext(context.Background(), self, "key-helper")
	cmd.Stdin = bytes.NewReader(asked)
	detach(cmd)
	out, err := cmd.Output()
	if err != nil {
		return a, fmt.Errorf("cannot renew your sign-in: %w", err)
	}
	err = json.Unmarshal(out, &a)
	return a, err
}

// latestUsable names a provider that needs no other setting, and whose stored key is for the address in force.
func latestUsable(entries []Entry) string {
	for _, e := range slices.Backward(entries) {
		p, _ := Named(e.Provider)
		address, _ := Settings{}.BaseURL(p)
		if origin, _ := Origin(address); p.Hosted() && origin == e.Origin {
			return p.Name
		}
	}
	return ""
}

// renew holds the lock from reading a refresh token to storing the next, since an issuer
// that rotates them ends the sign-in when it sees one twice.
func (s *Store) renew(ctx context.Context, which Entry, seen oauth.Grant) (grant oauth.Grant, err error) {
	settings, err := LoadSettings(api.Flags{})
	if err != nil {
		return grant, err
	}
	route, err := settings.Route()
	if err != nil {
		return grant, err
	}
	err = s.locked(ctx, func(entries []Entry) error {
		i := slices.IndexFunc(entries, which.same)
		if i < 0 {
			return errors.New("you have logged out")
		}
		now, err := s.secret(ctx, entries[i])
		if err != nil {
			return err
		} else if now.SignIn == nil {
			return errors.New("a key has taken its place")
		}
		if grant = *now.SignIn; grant.Access != seen.Access {
			return nil // another instance was first
		}
		if grant, err = grant.Renew(context.WithoutCancel(ctx), route); err != nil {
			return err
		}
		if entries[i].InFile != nil {
			entries[i].InFile = &Secret{SignIn: &grant}
		} else if s.keep(&entries[i], Secret{SignIn: &grant}, true) == nil {
			return nil
		}
		return s.write(entries)
	})
	return grant, err
}

// IssuerFor returns where the user signed in for a provider at an address. It is zero if they did not.
func (s *Store) IssuerFor(ctx context.Context, provider, address string) oauth.Issuer {
	entries, _ := s.List() // storing the next sign-in reports a fault
	origin, _ := Origin(address)
	if i := slices.IndexFunc(entries, Entry{Provider: provider, Origin: origin}.same); i >= 0 {
		if secret, _ := s.secret(ctx, entries[i]); secret.SignIn != nil {
			return secret.SignIn.Issuer
		}
	}
	return oauth.Issuer{}
}
