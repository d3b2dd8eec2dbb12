// Package ledger keeps the truth about a session: append-only JSON Lines, each
// record signed, and chained to the one before by its hash. Only the supervisor writes it.
// What is read back is checked, since a crash or a person may have changed it.
package ledger

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	fastjson "github.com/go-json-experiment/json"
)

// Version is the format of the records that this program writes.
const Version = 1

// maxLine is the most bytes in one record.
const maxLine = 64 << 20

// Author is who a record speaks for.
type Author string

// The authors.
const (
	User       Author = "user"
	Supervisor Author = "supervisor"
	Agent      Author = "agent"
	Worker     Author = "worker"
)

// Kind says what a record's body holds.
type Kind string

// Entry is the part of a record that its writer chooses.
type Entry struct {
	Author Author `json:"author"`
	// Agent and Call name what the record belongs to, if anything.
	Agent string `json:"agent,omitempty"`
	Call  string `json:"call,omitempty"`
	// Epoch counts the changes of system prompt, tools or model.
	Epoch int             `json:"epoch"`
	Kind  Kind            `json:"kind"`
	Body  json.RawMessage `json:"body"`
}

// Record is one line, less the "hash" member that ends it: the SHA-256 of all
// the line's bytes before that member's comma.
type Record struct {
	Version int `json:"v"`
	// Seq counts from 1, and so is also the line's number.
	Seq  int       `json:"seq"`
	Time time.Time `json:"time"`
	Entry
	// Prev is the hash of the record before, and empty in the first.
	Prev string `json:"prev"`
	// Sig is the signature of Signed for all the line's bytes before this member's comma.
	Sig []byte `json:"sig,omitempty"`
	// Line is the line that a record was read from, without its ending.
	Line []byte `json:"-"`
}

const (
	hashOpen  = `,"hash":"`
	hashClose = `"}`
	sealLen   = len(hashOpen) + 2*sha256.Size + len(hashClose)
)

// Marshal is json.Marshal with <, > and & left as they are, so that stored
// JSON comes back byte for byte.
func Marshal[T any](value T) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// Signed is the message that is signed for the start of a line.
func Signed(start []byte) []byte { return []byte("bulkhead-ledger-1 " + digest(start)) }

// seal returns the record's line, with its newline, and its hash.
func (r Record) seal(key ed25519.PrivateKey) (line []byte, hash string, err error) {
	line, err = Marshal(r)
	if err != nil {
		return nil, "", err
	}
	line = bytes.TrimSuffix(line, []byte("}"))
	line = fmt.Appendf(line, `,"sig":%q`, base64.StdEncoding.EncodeToString(ed25519.Sign(key, Signed(line))))
	if len(line)+sealLen >= maxLine {
		return nil, "", fmt.Errorf("a record of %d bytes is over the limit of %d", len(line), maxLine)
	}
	hash = digest(line)
	return append(line, hashOpen+hash+hashClose+"\n"...), hash, nil
}

// unseal checks a line, given without its line ending, against its own hash. The record's Body is part of line.
func unseal(line []byte) (record Record, hash string, err error) {
	// The body is nearly all of a line. The hash covers it, so only those who need it parse it.
	before, rest, _ := bytes.Cut(line, []byte(`,"body":`))
	end := max(0, bytes.LastIndex(rest, []byte(`,"prev":`)))
	if err := fastjson.Unmarshal(slices.Concat(before, rest[end:]), &record); err != nil {
		return record, "", errors.New("it is not a record")
	}
	record.Body, record.Line = rest[:end], line
	if record.Version != Version {
		return record, "", fmt.Errorf("it has format version %d, and this Bulkhead reads version %d", record.Version, Version)
	}
	split := max(0, len(line)-sealLen)
	hash = digest(line[:split])
	if string(line[split:]) != hashOpen+hash+hashClose {
		return record, "", errors.New("it does not match its hash")
	}
	return record, hash, nil
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
