package saved

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"bulkhead/supervisor/internal/ledger"
)

// Head names a record, and through its hash all those before it.
type Head struct {
	// Seq is 0 if only the hash is known.
	Seq  int
	Hash string
}

func (h Head) String() string { return strconv.Itoa(h.Seq) + ":" + h.Hash }

// ParseHead reads SEQ:HASH, or a hash alone.
func ParseHead(text string) (Head, error) {
	parts := regexp.MustCompile(`^(?:([1-9][0-9]{0,8}):)?([0-9a-f]{64})$`).FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if parts == nil {
		return Head{}, errors.New("a head is a record's number, a colon, and its hash of 64 hex digits")
	}
	seq, _ := strconv.Atoi(parts[1]) // left out, it is 0
	return Head{seq, parts[2]}, nil
}

// Evidence is what a ledger is held to, from outside it.
type Evidence struct {
	// Keys are those of which one must have signed each record. With none, the store's own is used.
	Keys []ed25519.PublicKey
	// Head must be among its records, unless it is zero.
	Head Head
}

// Verification is the outcome of checking one session's ledger.
type Verification struct {
	Session string
	// Records counts the good records before any bad one, and Head is the last of those.
	Records int
	Head    Head
	// SignedFrom is the first record whose signature holds, as do those of all after it. It is 0 if there is none.
	SignedFrom int
	// Problem names the first bad record. It is empty if the ledger is whole.
	Problem string
	// torn says that the bad record is only a last line that is cut short.
	torn bool
}

// Verify checks the ledger of a session that List names.
func (s Store) Verify(id string) Verification { return s.Check(id, Evidence{}) }

// Check is Verify with evidence.
func (s Store) Check(id string, against Evidence) Verification {
	return s.check(s.Path(id), id, against)
}

// CheckFile is Check for a ledger that lies anywhere.
func (s Store) CheckFile(file string, against Evidence) Verification {
	return s.check(file, "", against)
}

func (s Store) check(file, id string, against Evidence) Verification {
	c := checker{Evidence: against, Verification: Verification{Session: id}, given: against.Keys != nil}
	var err error
	if !c.given {
		var own ledger.Key
		if own, err = ledger.Store(s).Key(); err == nil {
			c.Keys, c.since = []ed25519.PublicKey{publicHalf(own)}, own.Since
		}
	}
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
	case id == "":
		err = ReadCopy(file, c.visit)
	default: // as strictly as resuming it would
		_, err = ledger.Read(file, c.visit)
	}
	if err == nil {
		err = c.finish()
	}
	if err != nil {
		damage, _ := errors.AsType[*ledger.Damage](err)
		c.Problem, c.torn = err.Error(), damage != nil && damage.Torn != nil
	}
	if c.Session == "" {
		c.Session = file
	}
	return c.Verification
}

type checker struct {
	Evidence
	Verification
	// given says that the keys were named. Otherwise since is when the store's own was made, if it has one.
	given   bool
	since   time.Time
	reached bool
}

func (c *checker) visit(r ledger.Record) error {
	bad := func(why string) error { return &ledger.Damage{Record: r.Seq, Reason: why} }
	if r.Seq == 1 {
		opened := openingIn(r).ID
		if opened == "" || c.Session != "" && opened != c.Session {
			return bad("it does not open this session")
		}
		c.Session = opened
	}
	here, wanted := HeadOf(r.Seq, r.Line), c.Evidence.Head
	switch signed := signedBy(r, c.Keys); {
	case signed && c.SignedFrom == 0:
		c.SignedFrom = r.Seq
	case !signed && c.SignedFrom > 0:
		return bad("it was changed after it was signed, or is not Bulkhead's")
	case !signed && c.given: // a resumed session signs on from whatever it finds
		return bad("it is not signed with a key that was given")
	case !signed && c.youngerThanKey():
		return bad("it is not signed with this machine's key, as each session since " + c.since.Format(time.DateOnly) + " is\nFor one from another machine, give that machine's public key with --key.")
	}
	if r.Seq == wanted.Seq && here != wanted {
		return bad("it is not the head that was given, so it or an earlier record was changed, or that head is another session's")
	}
	c.Records, c.Verification.Head, c.reached = r.Seq, here, c.reached || here.Hash == wanted.Hash
	return nil
}

// youngerThanKey goes by the time in the session's id, which is also its folder's name. Older ones may be unsigned.
func (c *checker) youngerThanKey() bool {
	const layout = "20060102-150405"
	began, err := time.Parse(layout, c.Session[:min(len(layout), len(c.Session))])
	return err == nil && !c.since.IsZero() && !began.Before(c.since)
}

func (c *checker) finish() error {
	switch wanted := c.Evidence.Head; {
	case c.Records == 0:
		return &ledger.Damage{Record: 1, Reason: "the ledger is empty"}
	case wanted.Seq > c.Records:
		return &ledger.Damage{Record: c.Records + 1, Reason: fmt.Sprintf("it is missing: the ledger was cut, since the head that was given is record %d", wanted.Seq)}
	case wanted.Hash != "" && !c.reached:
		return &ledger.Damage{Record: c.Records + 1, Reason: "no record has the head that was given, so the ledger was cut or changed"}
	}
	return nil
}

// A line ends in these members: "sig", which covers all before it, and "hash", which covers that too.
const (
	hashEnd  = len(`"}`)
	hashSize = 64
	hashPart = len(`,"hash":"`) + hashSize + hashEnd
)

// HeadOf reads the hash that a line ends in, and does not check it.
func HeadOf(seq int, line []byte) Head {
	end := max(0, len(line)-hashEnd)
	return Head{seq, string(line[max(0, end-hashSize):end])}
}

func signedBy(r ledger.Record, keys []ed25519.PublicKey) bool {
	start, last := bytes.CutSuffix(r.Line[:len(r.Line)-hashPart], fmt.Appendf(nil, `,"sig":%q`, base64.StdEncoding.EncodeToString(r.Sig)))
	message := ledger.Signed(start)
	return last && slices.ContainsFunc(keys, func(key ed25519.PublicKey) bool { return ed25519.Verify(key, message, r.Sig) })
}
