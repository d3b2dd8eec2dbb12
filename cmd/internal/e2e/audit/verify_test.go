package audit

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog/trail"
)

var (
	number = regexp.MustCompile(`"seq":\d+`)
	ending = regexp.MustCompile(`,"prev":"[0-9a-f]*"(,"sig":"[^"]*")?,"hash":"[0-9a-f]{64}"}\n$`)
)

// rechain numbers and hashes lines afresh, as docs/ledger.md describes. sign gives each its "sig" member, from its start and its old one.
func rechain(lines []string, sign func(start, old string) string) string {
	var out strings.Builder
	hash := ""
	for i, line := range lines {
		end := ending.FindStringSubmatch(line)
		at := number.FindStringIndex(line)
		start := fmt.Sprintf(`%s"seq":%d%s,"prev":%q`, line[:at[0]], i+1, strings.TrimSuffix(line[at[1]:], end[0]), hash)
		start += sign(start, end[1])
		hash = fmt.Sprintf("%x", sha256.Sum256([]byte(start)))
		fmt.Fprintf(&out, "%s,\"hash\":%q}\n", start, hash)
	}
	return out.String()
}

func TestAForgeryIsFoundThoughItsChainIsWhole(t *testing.T) {
	t.Parallel()
	u, reviewer := harness.New(t), harness.New(t)
	id, _ := turn(t, u, harness.Bash("echo one"))
	whole := u.Read(ledgerOf(u, id))
	lines := slices.Collect(strings.Lines(whole))
	call := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, `"kind":"call"`) })
	edited := slices.Clone(lines)
	edited[call] = strings.Replace(edited[call], "echo one", "echo two", 1)

	kept, stripped := func(_, old string) string { return old }, func(_, _ string) string { return "" }
	forged := func(start, _ string) string {
		signature := ed25519.Sign(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), fmt.Appendf(nil, "bulkhead-ledger-1 %x", sha256.Sum256([]byte(start))))
		return fmt.Sprintf(`,"sig":%q`, base64.StdEncoding.EncodeToString(signature))
	}
	// As a mail brings it.
	key := reviewer.Write("key.pem", "\ufeff"+strings.ReplaceAll("\n"+want(t, u, 0, "PUBLIC KEY", "audit", "key"), "\n", " \r\n  "))
	for name, c := range map[string]struct {
		ledger string
		bad    int
	}{
		"control":            {rechain(lines, kept), 0},
		"through Windows":    {strings.ReplaceAll(whole, "\n", "\r\n"), 0},
		"an edit":            {rechain(edited, kept), call + 1},
		"a removal":          {rechain(slices.Delete(slices.Clone(lines), call, call+1), kept), call + 1},
		"an addition":        {rechain(append(slices.Clone(lines), lines[call]), kept), len(lines) + 1},
		"with no signatures": {rechain(edited, stripped), 1},
		"with another key":   {rechain(edited, forged), 1},
	} {
		exit, says := 0, fmt.Sprintf("whole, %d records, all signed", len(lines))
		if c.bad > 0 {
			exit, says = 1, fmt.Sprintf("record %d is bad", c.bad)
		}
		t.Log(name)
		u.Write(ledgerOf(u, id), c.ledger)
		want(t, u, exit, says, "audit", "verify", id)
		want(t, reviewer, exit, says, "audit", "verify", reviewer.Write("copy.jsonl", c.ledger), "--key", key)
	}
	// A session that is resumed signs on from whatever it finds.
	u.Write(ledgerOf(u, id), rechain(edited, stripped))
	harness.Expect(t, u.Task(scripted.Messages, "--resume "+id).Result, 0)
	want(t, reviewer, 1, "record 1 is bad", "audit", "verify", ledgerOf(u, id), "--key", key)

	want(t, reviewer, 0, "none is signed with this machine's key", "audit", "verify", reviewer.Write("copy.jsonl", whole))
	want(t, reviewer, 2, "no public key", "audit", "verify", "copy.jsonl", "--key", "copy.jsonl")
}

func TestACopyIsReadAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	u, reviewer := harness.New(t), harness.New(t)
	want(t, reviewer, 0, "PUBLIC KEY", "audit", "key") // which is then older than the session
	id, _ := turn(t, u, harness.Bash("echo one"))
	key, whole := reviewer.Write("key.pem", want(t, u, 0, "", "audit", "key")), u.Read(ledgerOf(u, id))
	reviewer.Write("copy.jsonl", "\ufeff"+strings.ReplaceAll(whole, "\n", "\r\n\r\n")+"\n")
	for _, command := range []string{"verify", "report", "export"} {
		if got, own := want(t, reviewer, 0, id, "audit", command, "copy.jsonl", "--key", key), want(t, u, 0, id, "audit", command, id); got != own {
			t.Errorf("%s gives %s\nand for the original %s", command, got, own)
		}
	}
	want(t, reviewer, 1, "--key", "audit", "export", "copy.jsonl")
	want(t, reviewer, 1, "UTF-16", "audit", "verify", reviewer.Write("wide.jsonl", "\xff\xfe{\x00"))
	reviewer.Sh("mkfifo pipe")
	want(t, reviewer, 2, "not a regular file", "audit", "verify", "pipe")
}

func TestACutTailIsFoundWithTheHeadFromTheExport(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	id, _ := turn(t, u, harness.Bash("echo one"))
	lines := slices.Collect(strings.Lines(u.Read(ledgerOf(u, id))))
	var heads []string
	for line := range strings.Lines(want(t, u, 0, `"command":"echo one"`, "audit", "export", id)) {
		var event trail.Event
		if err := json.Unmarshal([]byte(line), &event); err != nil || event.Session != id || event.Record != len(heads)+1 {
			t.Fatalf("%s: %v", line, err)
		}
		heads = append(heads, event.Head)
	}
	if len(heads) != len(lines) {
		t.Fatalf("%d events for %d records", len(heads), len(lines))
	}
	head := heads[len(heads)-1]
	_, hash, _ := strings.Cut(head, ":")
	for _, given := range []string{head, " " + strings.ToUpper(hash) + "\r\n", heads[1]} {
		want(t, u, 0, "all signed", "audit", "verify", id, "--head", given)
	}
	want(t, u, 1, "record 2 is bad", "audit", "verify", id, "--head", "2:"+hash)
	want(t, u, 2, "64 hex digits", "audit", "verify", id, "--head", hash[1:])

	u.Write(ledgerOf(u, id), strings.Join(lines[:3], ""))
	want(t, u, 0, "whole, 3 records", "audit", "verify", id)
	want(t, u, 1, "record 4 is bad: it is missing", "audit", "verify", id, "--head", head)
	want(t, u, 1, "cut or changed", "audit", "verify", id, "--head", hash)
}

// The steps of docs/audit.md, which need none of Bulkhead's code.
func TestOpenSSLChecksARecord(t *testing.T) {
	t.Parallel()
	harness.Need(t, "openssl")
	u := harness.New(t)
	id, _ := turn(t, u)
	u.Write("key.pem", want(t, u, 0, "", "audit", "key"))
	const script = `line=$(tail -1 ledger.jsonl)
printf 'bulkhead-ledger-1 %s' "$(printf %s "${line%,\"sig\":*}" | openssl dgst -sha256 -r | cut -c1-64)" >message
printf %s "${line##*,\"sig\":\"}" | cut -d'"' -f1 | openssl base64 -d -A >signature
openssl pkeyutl -verify -pubin -inkey key.pem -rawin -in message -sigfile signature`
	for stop, exit := range map[string]int{`"stop":"done"`: 0, `"stop":"limit"`: 1} {
		u.Write("ledger.jsonl", strings.Replace(u.Read(ledgerOf(u, id)), `"stop":"done"`, stop, 1))
		if got := u.Launch(u.Program("sh", "-c", script)).Wait(); got.Code != exit {
			t.Errorf("with %s: %s", stop, got)
		}
	}
}

func TestNoSessionRunsWithADamagedKey(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	turn(t, u)
	u.Write(state(u, "audit", "key.json"), `{"v":1,"since":"2026-01-01T00:00:00Z"}`)
	want(t, u, 1, "is not a signing key", "run", "--provider", "compatible", "--base-url", harness.Model(t, nil).URL, "--model", "m", "go")
	if got := u.Ledgers(); len(got) != 1 {
		t.Errorf("a ledger was begun: %q", got)
	}
}
