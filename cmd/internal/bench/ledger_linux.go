package main

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"bulkhead/cmd/internal/scripted"
)

// lastWords end each answer of the long session.
const lastWords = "That is all there is to say."

// longSession returns the id of a session of 10,000 records and 20 MB, which it makes once.
// Real turns would take minutes, as each request carries the history, so one is repeated.
func (a agent) longSession(ctx context.Context, workspace string) (string, error) {
	marker := filepath.Join(a.home, "long-session")
	if id, err := os.ReadFile(marker); err == nil {
		return string(id), nil
	}
	answer := strings.Repeat("A sentence of an answer, with `code` in it. ", 100) + "\n\n" + lastWords
	model, err := scripted.Start(scripted.Config{Key: key, Script: scripted.Steps(scripted.Do(read(0).call), scripted.Say(answer))})
	if err != nil {
		return "", err
	}
	defer model.Close()
	args, err := a.args(model.URL, workspace)
	if err == nil {
		err = os.MkdirAll(a.home, 0o700)
	}
	if err != nil {
		return "", err
	}
	out, err := command(ctx, a.home, workspace, a.program, append(args, "--output", "json")...).Output()
	var result struct{ Session string }
	if err != nil || json.Unmarshal(out, &result) != nil {
		return "", fmt.Errorf("the turn to repeat failed: %w\n%s", err, out)
	}
	path := filepath.Join(a.home, ".local", "state", "bulkhead", "sessions", result.Session, "ledger.jsonl")
	ledger, err := os.ReadFile(path)
	var signing struct{ Seed []byte }
	if key, _ := os.ReadFile(filepath.Join(path, "..", "..", "..", "audit", "key.json")); err == nil {
		err = json.Unmarshal(key, &signing)
	}
	if err == nil {
		err = os.WriteFile(path, repeatTurn(ledger, ed25519.NewKeyFromSeed(signing.Seed), 10_000, 20e6), 0o600)
	}
	if err != nil {
		return "", err
	}
	if out, err := command(ctx, a.home, workspace, a.program, "audit", "verify", result.Session).CombinedOutput(); err != nil {
		return "", fmt.Errorf("the long ledger is not whole: %w\n%s", err, out)
	}
	return result.Session, write(marker, result.Session)
}

// repeatTurn signs and chains copies of the records from the prompt on, as docs/ledger.md describes.
func repeatTurn(ledger []byte, key ed25519.PrivateKey, records, size int) []byte {
	lines := slices.Collect(bytes.Lines(ledger))
	turn := lines[max(0, slices.IndexFunc(lines, func(line []byte) bool { return bytes.Contains(line, []byte(`"kind":"prompt"`)) })):]
	seq, seal := regexp.MustCompile(`"seq":\d+`), []byte(`,"prev":"`)
	last := bytes.TrimSuffix(lines[len(lines)-1], []byte("\"}\n"))
	hash := string(last[len(last)-2*sha256.Size:])
	for n := len(lines); n < records || len(ledger) < size; {
		for _, line := range turn {
			n++
			at := seq.FindIndex(line)
			record := fmt.Appendf(nil, `%s"seq":%d%s%s%s"`, line[:at[0]], n, line[at[1]:bytes.LastIndex(line, seal)], seal, hash)
			signature := ed25519.Sign(key, fmt.Appendf(nil, "bulkhead-ledger-1 %x", sha256.Sum256(record)))
			record = fmt.Appendf(record, `,"sig":%q`, base64.StdEncoding.EncodeToString(signature))
			hash = fmt.Sprintf("%x", sha256.Sum256(record))
			ledger = fmt.Appendf(ledger, "%s,\"hash\":%q}\n", record, hash)
		}
	}
	return ledger
}
