//go:build unix

package ferry

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const stem = "bulkhead/s"

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const (
	begun = "echo one >a; echo two >gone; echo '*.log' >.gitignore; commit Begin;"
	// everything fingerprints a folder, with its repository.
	everything = "find . -type f -exec cksum {} + | sort"
)

func TestUncommittedWorkGoesOutAndSecretsStay(t *testing.T) {
	v := newVoyage(t, begun+"echo edited >a; rm gone; echo new >':(x) é'; echo key | tee .env >.env.added; git add -N .env.added; echo noise >x.log; echo kept >kept.log; git add -f kept.log; git init -q inner")
	before := v.sh(v.user, everything)
	if left := fmt.Sprint(v.out().Left); left != "[.env inner/]" {
		t.Errorf("it left %s", left)
	}
	v.want(v.pod, "git symbolic-ref HEAD; git log --format=%s; cat a; git -c core.quotePath=false status --porcelain --ignored",
		"refs/heads/main\nBegin\nedited\n M a\n D gone\n A kept.log\n?? \":(x) é\"")
	v.want(v.pod, "git cat-file --batch-all-objects --batch | grep -ac '^key$' || :", "0")
	if v.back() {
		t.Error("the user's own work came back as the pod's")
	}
	v.want(v.user, everything, before)
}

func TestCommitsAndFilesComeBackAsABranch(t *testing.T) {
	v := newVoyage(t, begun+"printf '#!/bin/sh\\ntouch %s/ran' \"$PWD\" >.git/hooks/reference-transaction; chmod +x .git/hooks/*")
	v.out()
	v.sh(v.pod, "echo fixed >a; commit Fix; echo draft >b; ln -s /etc/passwd link; git config core.pager planted; git tag planted")
	if !v.back() || v.back() {
		t.Error("want one save, and then none")
	}
	v.want(v.user, "git log --format=%s "+stem+"; git show "+stem+":a "+stem+":b", uncommitted+"\nFix\nBegin\nfixed\ndraft")
	v.want(v.user, "git fsck --no-dangling; git status --porcelain; git tag; cat a; ! grep planted .git/config", "one")

	// A new pod carries on where that one stopped, and can take its work back.
	v.out()
	v.want(v.pod, "git log --format=%s; git status --porcelain", "Fix\nBegin\n?? b\n?? link")
	if v.back() {
		t.Error("nothing had changed")
	}
	v.sh(v.pod, "rm b link")
	v.back()
	v.want(v.user, "git log --format=%s "+stem, "Fix\nBegin")

	v.sh(v.user, "rm .git/hooks/*; git merge -q "+stem+"; echo later >c")
	v.out()
	v.want(v.pod, "cat a c", "fixed\nlater")
}

func TestABranchThatTheUserHasTakenIsNeverMoved(t *testing.T) {
	v := newVoyage(t, begun)
	v.out()
	for i, take := range []string{"git checkout -q " + stem, "git checkout -q main; git branch -f " + stem + "-2 main", ":"} {
		v.sh(v.pod, fmt.Sprint("echo ", i, " >a"))
		v.back()
		v.sh(v.user, take)
	}
	v.want(v.user, "git show "+stem+":a "+stem+"-2:a "+stem+"-3:a", "0\none\n2")
	if got := v.out().Home.Name; got != stem+"-3" {
		t.Errorf("a new pod starts from %s", got)
	}
}

func TestCommitsThatThePodDropsStayOnTheirBranch(t *testing.T) {
	for name, c := range map[string]struct{ script, next string }{
		"reset":          {"git reset -q --hard HEAD~; rm b", "Begin"},
		"older checkout": {"git checkout -q HEAD~", uncommitted + "\nBegin"},
		"amend":          {"git commit -q --amend -m Other; rm b", "Other\nBegin"},
		"no history":     {"git checkout -q --orphan fresh", uncommitted},
	} {
		t.Run(name, func(t *testing.T) {
			v := newVoyage(t, begun)
			v.out()
			v.sh(v.pod, "echo fixed >a; commit Fix; echo draft >b")
			v.back()
			v.sh(v.pod, c.script)
			v.back()
			v.want(v.user, "git show "+stem+":a "+stem+":b", "fixed\ndraft")
			v.want(v.user, "git log --format=%s "+stem+"-2", c.next)

			// Going on from there moves the new branch.
			v.sh(v.pod, "echo more >c; commit More")
			v.back()
			v.want(v.user, "git show "+stem+"-2:c; git branch --list "+stem+"-3", "more")
		})
	}
}

func TestEveryKindOfRepositoryMakesTheTrip(t *testing.T) {
	long := fmt.Sprintf(`for i in $(seq %d); do printf 'commit refs/heads/main\ncommitter A <a@b> %%s +0000\ndata 0\n' $i; done | git fast-import --quiet`, depth+5)
	for name, c := range map[string]struct{ script, prefix, commits string }{
		"no commit yet": {"echo one >a", "", "0"},
		"detached":      {begun + "git checkout -q --detach", "", "1"},
		"sha256":        {"rm -rf .git; git init -q --object-format=sha256;" + begun, "", "1"},
		"long":          {long, "", fmt.Sprint(depth)},
		"shallow":       {begun + "echo x >x; commit Next; git rev-parse HEAD >.git/shallow; git reflog expire --expire=all --all; git prune", "", "1"},
		"subfolder":     {"mkdir web; echo x >web/x;" + begun + "echo unseen >a", "web", "1"},
	} {
		t.Run(name, func(t *testing.T) {
			v := newVoyage(t, c.script)
			v.prefix = c.prefix
			v.out()
			v.want(v.pod, "git rev-list --count HEAD 2>/dev/null || echo 0; ! grep -s unseen a", c.commits)
			v.sh(filepath.Join(v.pod, c.prefix), "echo made >made")
			v.back()
			v.want(v.user, "git show "+stem+":"+filepath.Join(c.prefix, "made")+"; git fsck --no-dangling 2>/dev/null", "made")
		})
	}
}

func TestRandomChangesArriveExactly(t *testing.T) {
	v, random := newVoyage(t, begun), rand.New(rand.NewPCG(8, 3))
	v.out()
	for range 8 {
		name := fmt.Sprint("f", random.IntN(3))
		v.sh(v.pod, "rm -rf "+name+";"+[]string{"echo $$ >" + name, "mkdir " + name + "; echo x >" + name + "/in", "ln -s a " + name, "echo $$ >>a; commit Step"}[random.IntN(4)])
		v.back()
		v.want(v.user, "git rev-parse "+stem+"^{tree}", v.sh(v.pod, "export GIT_INDEX_FILE=.git/other; git add -A; git write-tree"))
	}
}

func TestAHostilePackLeavesNothing(t *testing.T) {
	v := newVoyage(t, begun)
	v.out()
	// forge returns a commit of one file with this name, and a pack of those of its objects that are named.
	forge := func(name, objects string) (string, []byte) {
		tip := v.sh(v.pod, `blob=$(echo planted | git hash-object -w --stdin); tree=$(printf '100644 blob %s\t`+name+`\n' $blob | git mktree)
			commit=$(git commit-tree -m Forged $tree); printf '%s\n' `+objects+` | git pack-objects -q --stdout >pack; echo $commit`)
		sent, err := os.ReadFile(filepath.Join(v.pod, "pack"))
		check(t, err)
		return tip, sent
	}
	const whole = "$blob $tree $commit"
	before := v.sh(v.user, everything)
	refused := func(tip string, sent []byte) {
		t.Helper()
		if err := v.land(tip, sent); err == nil {
			t.Error("it landed")
		}
		v.want(v.user, everything, before)
	}
	refused(forge(".git", whole))
	refused(forge("..", whole))
	refused(forge("file", "$tree $commit"))
	tip, sent := forge("file", whole)
	refused(tip, sent[:len(sent)-5])
	refused("--all", sent)
	refused(strings.Repeat("1", 40), sent)
	refused(v.sh(v.pod, "git rev-parse "+tip+"^{tree}"), sent)
	check(t, v.land(tip, sent))
	v.want(v.user, "git show "+stem+":file", "planted")
}

func FuzzReadLine(f *testing.F) {
	f.Add([]byte("{\"Tip\":\"ab\",\"Left\":[\"x\"]}\nPACK"))
	f.Fuzz(func(t *testing.T, sent []byte) {
		from := bytes.NewReader(sent)
		_, err := ReadLine[Bill](from)
		rest, _ := io.ReadAll(from)
		if _, want, _ := bytes.Cut(sent, []byte("\n")); err == nil && !bytes.Equal(rest, want) {
			t.Errorf("it left %q of %q", rest, sent)
		}
	})
}
