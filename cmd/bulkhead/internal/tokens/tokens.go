// Package tokens keeps the bearer tokens of `bulkhead serve`, as hashes, in the state folder, which no worker sees.
// It trusts that file, and nothing that a client presents.
package tokens

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"bulkhead/cmd/bulkhead/internal/desktop"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/plain"
	"bulkhead/workers/sdk/whole"
)

const (
	version   = 1
	maxTokens = 1000
	maxFile   = 16 << 20
	maxName   = 64
	prefix    = "bht_"
)

// Token is all that is kept of one.
type Token struct {
	Name string `json:"name"`
	// Hash is the SHA-256 of the secret, which has too many random bits to be guessed from it.
	Hash       string    `json:"sha256,omitempty"`
	Created    time.Time `json:"created"`
	Workspaces []string  `json:"workspaces"`
	Profile    string    `json:"profile"`
	Hosts      []string  `json:"hosts,omitempty"`
	MaxCost    float64   `json:"max_cost,omitempty"`
}

type stored struct {
	Version int     `json:"version"`
	Tokens  []Token `json:"tokens"`
}

// File is the path of the tokens' file.
type File string

// Usual is the user's.
func Usual() (File, error) {
	state, err := desktop.StateDir()
	return File(filepath.Join(state, "tokens.json")), err
}

// List reads the file as it is now.
func (f File) List() ([]Token, error) {
	text, err := plain.ReadText(string(f), maxFile)
	if errors.Is(err, os.ErrNotExist) {
		return []Token{}, nil
	}
	var all stored
	if err == nil {
		err = json.Unmarshal([]byte(text), &all)
	}
	if err == nil && all.Version != version {
		err = fmt.Errorf("it is of version %d, and this Bulkhead reads %d", all.Version, version)
	} else if err == nil && slices.ContainsFunc(all.Tokens, func(t Token) bool { return len(t.Workspaces) == 0 }) {
		err = errors.New("a token has no workspace")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the tokens in %s: %w\nMend that file, or delete it and make them again.", f, err)
	}
	return all.Tokens, nil
}

// Find returns the token that has this secret.
func Find(all []Token, secret string) (Token, bool) {
	hash := []byte(hashOf(secret))
	at := slices.IndexFunc(all, func(t Token) bool { return subtle.ConstantTimeCompare(hash, []byte(t.Hash)) == 1 })
	if at < 0 {
		return Token{}, false
	}
	return all[at], true
}

func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Create adds a token, and returns its secret, which is not kept.
func (f File) Create(t Token) (secret string, _ error) {
	if t.Name == "" || len(t.Name) > maxName || strings.Trim(strings.ToLower(t.Name), "-_.@0123456789abcdefghijklmnopqrstuvwxyz") != "" {
		return "", usage("%.80q cannot name a token\nUse up to %d letters, digits and any of - _ . @", t.Name, maxName)
	}
	secret = prefix + strings.ToLower(rand.Text()+rand.Text())
	t.Hash, t.Created = hashOf(secret), time.Now().UTC().Truncate(time.Second)
	return secret, f.change(func(all []Token) ([]Token, error) {
		if slices.ContainsFunc(all, named(t.Name)) {
			return nil, usage("there is a token named %s already\nChoose another name, or run `bulkhead token revoke %s` first.", t.Name, t.Name)
		} else if len(all) >= maxTokens {
			return nil, usage("there are %d tokens, which is the limit\nRevoke one.", maxTokens)
		}
		return append(all, t), nil
	})
}

// Revoke forgets a token.
func (f File) Revoke(name string) error {
	return f.change(func(all []Token) ([]Token, error) {
		if !slices.ContainsFunc(all, named(name)) {
			return nil, usage("there is no token named %.80q\n`bulkhead token list` shows them.", name)
		}
		return slices.DeleteFunc(all, named(name)), nil
	})
}

func named(name string) func(Token) bool {
	return func(t Token) bool { return strings.EqualFold(t.Name, name) }
}

func usage(format string, args ...any) error {
	return &api.Error{Message: fmt.Sprintf(format, args...), Usage: true}
}

// change replaces the file in one step, and one process at a time, so that no revocation is undone.
func (f File) change(edit func([]Token) ([]Token, error)) error {
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o700); err != nil {
		return err
	}
	lock := flock.New(string(f) + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	all, err := f.List()
	if err == nil {
		all, err = edit(all)
	}
	if err != nil {
		return err
	}
	data, err := json.MarshalIndent(stored{version, all}, "", "  ")
	if err != nil {
		return err
	}
	return whole.WriteFile(string(f), append(data, '\n'), 0o600)
}
