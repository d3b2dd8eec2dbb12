package vault

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"

	"github.com/go-json-experiment/json/jsontext"
)

// A shorter value is a placeholder, such as "ollama", and redacting it would ruin ordinary text.
const minSecret = 8

// Vault knows the secrets to redact. The zero Vault is ready, and safe for concurrent use.
type Vault struct {
	mu sync.RWMutex
	// Each secret as it is and as JSON encoders spell it, longest first.
	forms []string
}

// Add has the value redacted from now on, and returns it as a Secret.
func (v *Vault) Add(value, source string) Secret {
	if len(value) >= minSecret {
		quoted, _ := jsontext.AppendQuote(nil, value)
		html, _ := json.Marshal(value)
		plain := string(quoted[1 : len(quoted)-1])
		v.mu.Lock()
		defer v.mu.Unlock()
		for _, form := range []string{value, plain, string(html[1 : len(html)-1]), strings.ReplaceAll(plain, "/", `\/`)} {
			if !slices.Contains(v.forms, form) {
				v.forms = append(v.forms, form)
			}
		}
		slices.SortFunc(v.forms, func(a, b string) int { return len(b) - len(a) })
	}
	return NewSecret(value, source)
}

// Format keeps fmt from printing what the vault holds.
func (*Vault) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, Redacted) }

// Redact replaces every known secret in the text.
func (v *Vault) Redact(text string) string {
	v.mu.RLock()
	defer v.mu.RUnlock()
	for _, form := range v.forms {
		text = strings.ReplaceAll(text, form, Redacted)
	}
	return text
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
	if slices.ContainsFunc(v.forms, func(form string) bool { return bytes.Contains(data, []byte(form)) }) {
		return true
	}
	alphabet := strings.Join(v.forms, "")
	for alphabet != "" {
		at := bytes.IndexByte(data, '\\')
		if at < 0 || at+2 > len(data) {
			break
		}
		// A secret with a character that must be escaped has a form with a backslash.
		char := '\\'
		if data[at+1] == 'u' && at+6 <= len(data) {
			code, _ := strconv.ParseUint(string(data[at+2:at+6]), 16, 16)
			char = rune(code)
		} else if data[at+1] == '/' {
			char = '/'
		}
		if utf16.IsSurrogate(char) || strings.ContainsRune(alphabet, char) {
			return true
		}
		data = data[at+2:]
	}
	return false
}
