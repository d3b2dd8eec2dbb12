package git

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// The headers of what git asks to have signed, in the order in which it writes them.
const (
	hashField   = ` ([0-9a-f]{40}|[0-9a-f]{64})\n`
	personField = ` [^<>\n]*<[^<>\n]*> [0-9]+ [+-][0-9]{4}\n`
	commitShape = `\Atree` + hashField + `(parent` + hashField + `)*author` + personField + `committer` + personField +
		`(encoding [\w.:-]+\n)?((mergetag|change-id) .*\n( .*\n)*)*\z`
	tagShape = `\Aobject` + hashField + `type (commit|tag|tree|blob)\ntag [^\s]+\ntagger` + personField + `\z`
)

// describe says what kind of object this is, and its subject. It fails for all but an unsigned commit or tag.
func describe(object []byte) (kind, subject string, err error) {
	if len(object) > maxSigned {
		return "", "", fmt.Errorf("the object is over %d MiB", maxSigned>>20)
	}
	head, message, whole := strings.Cut(string(object), "\n\n")
	if whole && !strings.Contains(head+message, "\x00") {
		for kind, shape := range map[string]string{"commit": commitShape, "tag": tagShape} {
			if regexp.MustCompile(shape).MatchString(head + "\n") {
				subject, _, _ = strings.Cut(message, "\n")
				return kind, subject, nil
			}
		}
	}
	return "", "", errors.New("this is not a git commit or tag\n--allow-signing signs nothing else, not even a push.")
}
