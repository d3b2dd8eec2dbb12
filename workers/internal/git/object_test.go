package git

import (
	"strings"
	"testing"
)

const (
	someHash   = " 4b825dc642cb6eb9a060e54bf8d69288fbee4904\n"
	somePerson = " Zoë <z@example.com> 1700000000 -0130\n"
	commitHead = "tree" + someHash + "parent" + someHash + "author" + somePerson + "committer" + somePerson
	tagHead    = "object" + someHash + "type commit\ntag v1\ntagger" + somePerson
)

func TestOnlyCommitsAndTagsAreSigned(t *testing.T) {
	for object, want := range map[string]string{
		commitHead + "\nSubject\n\nBody\n": "commit",
		commitHead + "\n":                  "commit",
		strings.ReplaceAll(commitHead, "Zoë", "Zo\xeb") + "encoding ISO-8859-1\nmergetag object a\n \n b\n\nMerge": "commit",
		tagHead + "\nRelease\n":               "tag",
		"":                                    "",
		"Pay 100\n\n":                         "",
		"Pay 100\n" + commitHead + "\n":       "",
		commitHead:                            "",
		commitHead + "gpgsig x\n\n":           "",
		commitHead + "\n\x00":                 "",
		"certificate version 0.1\npusher\n\n": "",
		commitHead + "\n" + strings.Repeat("a", maxSigned): "",
	} {
		if kind, _, err := describe([]byte(object)); kind != want || (err == nil) != (want != "") {
			t.Errorf("%.300q: got %q, %v", object, kind, err)
		}
	}
}

func FuzzDescribe(f *testing.F) {
	f.Add(commitHead + "\nSubject")
	f.Add(tagHead + "\nSubject")
	f.Fuzz(func(t *testing.T, object string) {
		kind, subject, err := describe([]byte(object))
		if err == nil && (!strings.HasPrefix(object, map[string]string{"commit": "tree ", "tag": "object "}[kind]) || strings.Contains(subject, "\n")) {
			t.Errorf("got %q, %q", kind, subject)
		}
	})
}
