package vault

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"
)

// A shorter value is a placeholder, such as "ollama", and redacting it would ruin ordinary text.
const minSecret = 8

// Vault knows the secrets to redact. The zero Vault is ready, and safe for concurrent use.
type Vault struct {
	mu sync.RWMutex
	// Each secret as it is and as JSON encoders spell it, by its first minSecret bytes.
	forms map[uint64][]string
	// starts has a bit for the hash of each of those keys, so that text is searched in one pass.
	starts [1 << 10]uint64
	size   atomic.Int64
}

// Size is about how many bytes the secrets take.
func (v *Vault) Size() int64 { return v.size.Load() }

// Add has the value redacted from now on, and returns it as a Secret.
func (v *Vault) Add(value, source string) Secret {
	if len(value) < minSecret {
		return NewSecret(value, source)
	}
	quoted, _ := jsontext.AppendQuote(nil, value)
	html, _ := json.Marshal(value)
	plain := string(quoted[1 : len(quoted)-1])
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.forms == nil {
		v.forms = map[uint64][]string{}
	}
	for _, form := range []string{value, plain, string(html[1 : len(html)-1]), strings.ReplaceAll(plain, "/", `\/`)} {
		if start := binary.LittleEndian.Uint64([]byte(form)); !slices.Contains(v.forms[start], form) {
			v.forms[start] = append(v.forms[start], form)
			v.size.Add(int64(len(form)) + 64)
			v.starts[hash(start)/64] |= 1 << (hash(start) % 64)
		}
	}
	return NewSecret(value, source)
}

func hash(start uint64) uint64 { return start * 0x9e3779b97f4a7c15 >> 48 }

// find returns the first place at or after from where a secret begins, and where the longest one there ends.
func (v *Vault) find(text []byte, from int) (at, end int) {
	for at = from; at+minSecret <= len(text) && v.forms != nil; at++ {
		start := binary.LittleEndian.Uint64(text[at:])
		if h := hash(start); v.starts[h/64]&(1<<(h%64)) == 0 {
			continue
		}
		for _, form := range v.forms[start] {
			if len(form) <= len(text)-at && string(text[at:at+len(form)]) == form {
				end = max(end, at+len(form))
			}
		}
		if end > 0 {
			return at, end
		}
	}
	return -1, 0
}

// Format keeps fmt from printing what the vault holds.
func (*Vault) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, Redacted) }

// Redact replaces every known secret in the text.
func (v *Vault) Redact(text string) string {
	v.mu.RLock()
	defer v.mu.RUnlock()
	var clean strings.Builder
	data, done := []byte(text), 0
	for at, end := v.find(data, 0); at >= 0; at, end = v.find(data, at+1) {
		if at >= done { // secrets that overlap go as one
			clean.WriteString(text[done:at] + Redacted)
		}
		done = max(done, end)
	}
	return clean.String() + text[done:]
}

// RedactJSON redacts the string values of a JSON text, however they are escaped.
// Member names and numbers are structure, and stay. It never changes data, and
// may return it. Whatever follows a syntax error is redacted as plain text.
func (v *Vault) RedactJSON(data []byte) []byte {
	if !v.mayHold(data) {
		return data
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	out := make([]byte, 0, len(data))
	for done := 0; ; {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return append(out, data[done:]...)
		} else if err != nil {
			return append(out, v.Redact(string(data[done:]))...)
		}
		end := int(decoder.InputOffset())
		piece := data[done:end]
		done = end
		if within, count := decoder.StackIndex(decoder.StackDepth()); token.Kind() == '"' && (within != '{' || count%2 == 0) {
			text := token.String()
			if clean := v.Redact(text); clean != text {
				out = append(out, piece[:bytes.IndexByte(piece, '"')]...)
				out, _ = jsontext.AppendQuote(out, clean)
				continue
			}
		}
		out = append(out, piece...)
	}
}

// mayHold reports whether data has a secret, or an escape that could be part of one.
func (v *Vault) mayHold(data []byte) bool {
	v.mu.RLock()
	defer v.mu.RUnlock()
	// Any other escape has one spelling, which is among the forms. A backslash may be that of JSON within JSON.
	has := func(escape string) bool { return bytes.Contains(data, []byte(escape)) }
	at, _ := v.find(data, 0)
	return at >= 0 || v.forms != nil && (has(`\u`) || has(`\/`) || has(`\\`))
}
