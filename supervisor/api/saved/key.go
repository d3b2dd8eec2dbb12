package saved

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"

	"bulkhead/supervisor/internal/ledger"
)

// MakeKey makes the key that signs ledgers, if there is none. Of several that are made at once, one is kept.
func (s Store) MakeKey() error {
	file := ledger.Store(s).KeyFile()
	if _, err := os.Lstat(file); err == nil {
		return nil
	}
	key := ledger.Key{Version: ledger.Version, Since: time.Now().UTC().Truncate(time.Second)}
	_, _ = rand.Read(key.Seed[:])   // it never fails
	content, _ := json.Marshal(key) // nor does this
	if err := create(file, append(content, '\n')); err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("cannot make the key that signs ledgers: %w", err)
	}
	return nil
}

// create makes a whole file, and replaces none.
func create(file string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(file), "draft")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(content)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Link(draft.Name(), file)
}

// PublicKey is the one that checks this store's signatures.
func (s Store) PublicKey() (ed25519.PublicKey, error) {
	key, err := ledger.Store(s).Key()
	if err != nil {
		return nil, err
	}
	return publicHalf(key), nil
}

func publicHalf(key ledger.Key) ed25519.PublicKey {
	return ed25519.PublicKey(ed25519.NewKeyFromSeed(key.Seed[:])[ed25519.SeedSize:])
}

// EncodeKey writes a public key as PEM, which OpenSSL reads too.
func EncodeKey(key ed25519.PublicKey) []byte {
	der, _ := x509.MarshalPKIXPublicKey(key) // it takes every key of this type
	return pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})
}

// ParseKeys reads one or more keys that EncodeKey wrote, or lines of base64 as a collector has them.
func ParseKeys(text []byte) (keys []ed25519.PublicKey, _ error) {
	var plain []byte
	for line := range bytes.Lines(text) { // a mail or a configuration file indents them
		plain = append(append(plain, bytes.TrimSpace(line)...), '\n')
	}
	for block, rest := pem.Decode(plain); block != nil; block, rest = pem.Decode(rest) {
		parsed, _ := x509.ParsePKIXPublicKey(block.Bytes) // what fails is no key of that type
		key, ok := parsed.(ed25519.PublicKey)
		if !ok {
			return nil, errors.New("it holds something other than Ed25519 public keys")
		}
		keys = append(keys, key)
	}
	if keys == nil {
		for _, word := range bytes.Fields(plain) {
			key, err := base64.StdEncoding.AppendDecode(nil, word)
			if err != nil || len(key) != ed25519.PublicKeySize {
				return nil, errors.New("it holds no public key, or other text beside it")
			}
			keys = append(keys, key)
		}
	}
	if keys == nil {
		return nil, errors.New("it holds no public key")
	}
	return keys, nil
}
