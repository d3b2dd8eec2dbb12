package git

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/workers/catalog"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

func TestHistoryLacksWhatAReadRuleCovers(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "src", "app")
	const script = `mkdir -p "$1/a/Secrets" "$1/a/Übel" && cd "$1" && git init -q . && git config user.name a && git config user.email a@a.example &&
		echo plain >a/notes && git add . && git commit -qm 1 && echo wages >'a/Übel/p[1].txt' && git add . && git commit -qm 2 &&
		echo wages >a/Secrets/q.txt && git add . && git commit -qm 3`
	if out, err := exec.Command("sh", "-c", script, "sh", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for rules, shown := range map[string]string{
		"other/**": "wages", "/home/me/.ssh**": "wages", "**.txt": "plain", "/**/secrets/** /**/übel/**": "plain", "/**/src/**": "",
	} {
		for _, workspace := range []string{dir, dir + "/a"} {
			for _, q := range []query{{args: []string{"log", "--patch", "-1"}}, {args: []string{"diff"}, revision: "HEAD~2"}} {
				q.files = true
				got, err := q.run(t.Context(), wire.Scope{Workspace: workspace, Barred: strings.Fields(rules)})
				if err != nil || strings.Contains(got.Text, "wages") != (shown == "wages") || strings.Contains(got.Text, "left out") == (shown == "wages") ||
					q.revision == "" && strings.Contains(got.Text, "plain") != (shown == "plain") {
					t.Errorf("%q in %s under %q: want %q, got %s, %v", q.args, workspace, rules, shown, got.Text, err)
				}
			}
		}
	}
	for object, path := range map[string]string{"HEAD:a/Secrets": "q.txt", "HEAD:a/Secrets/q.txt": "a/notes"} {
		hash, _ := exec.Command("git", "-C", dir, "rev-parse", object).Output()
		q := query{args: []string{"diff"}, revision: strings.TrimSpace(string(hash)), paths: []string{path}, files: true}
		if got, err := q.run(t.Context(), wire.Scope{Workspace: dir}); err != nil || !strings.Contains(got.Text, "-wages") {
			t.Errorf("%s with no rule: %s, %v", object, got.Text, err)
		}
		if got, err := q.run(t.Context(), wire.Scope{Workspace: dir, Barred: []string{"a/Secrets/**"}}); err == nil || !strings.Contains(err.Error(), "is not a commit") {
			t.Errorf("%s by its hash: %s, %v", object, got.Text, err)
		}
	}
	for _, revision := range []string{"HEAD~2..HEAD", "HEAD~2...", "HEAD^!", "HEAD~2..", "@~1"} {
		q := query{args: []string{"diff"}, revision: revision, files: true}
		if got, err := q.run(t.Context(), wire.Scope{Workspace: dir, Barred: []string{"other/**"}}); err != nil || !strings.Contains(got.Text, "+wages") {
			t.Errorf("the commits %s: %s, %v", revision, got.Text, err)
		}
	}
	named := query{args: []string{"log"}, paths: []string{"a/notes"}}
	if _, err := named.run(t.Context(), wire.Scope{Workspace: dir, Barred: []string{"a/*"}}); err == nil || !strings.Contains(err.Error(), "the rule read(a/*)") {
		t.Errorf("a path that is named: %v", err)
	}
}

func TestAMergeShowsNoLineOfABarredFileAndNoCommitIsLost(t *testing.T) {
	dir := t.TempDir()
	const script = `cd "$1" && git init -qb main . && git config user.name a && git config user.email a@a.example &&
		mkdir secrets && seq 20 >secrets/k && git add . && git commit -qm first &&
		git checkout -qb side && git mv secrets/k example && (echo other; seq 2 20) >example && git commit -qam moved &&
		git checkout -q main && (echo wages; seq 2 20) >secrets/k && git commit -qam changed &&
		! git merge -q side && (echo both; seq 2 20) >example && git commit -qam merged && git commit -qm empty --allow-empty`
	if out, err := exec.Command("sh", "-c", script, "sh", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, barred := range [][]string{nil, {"secrets/**"}} {
		var call sdk.Call
		call.Scope = wire.Scope{Workspace: dir, Barred: barred}
		got, err := diff(t.Context(), call, catalog.GitDiffArgs{Revision: "HEAD~1^!"})
		if err != nil || !strings.Contains(got.Text, "both") || strings.Contains(got.Text, "wages") != (barred == nil) {
			t.Errorf("the merge under %q: %s, %v", barred, got.Text, err)
		}
		got, err = log(t.Context(), call, catalog.GitLogArgs{Patch: true})
		if err != nil || strings.Count(got.Text, "\nAuthor: ") != 5 || strings.Contains(got.Text, "wages") != (barred == nil) {
			t.Errorf("the log under %q: %s, %v", barred, got.Text, err)
		}
	}
}
