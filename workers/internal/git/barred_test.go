package git

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/workers/sdk/wire"
)

func TestHistoryLacksWhatAReadRuleCovers(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "src", "app")
	const script = `mkdir -p "$1/a/Secrets" && cd "$1" && echo wages >'a/Secrets/p[1].txt' && echo plain >a/notes && git init -q . && git add . &&
		git -c user.name=a -c user.email=a@a.example commit -qm first`
	if out, err := exec.Command("sh", "-c", script, "sh", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for pattern, shown := range map[string]string{
		"other/**": "wages plain", "/elsewhere/**": "wages plain", "/**/src/a/**": "wages plain", "secrets/**": "wages plain",
		"/**/secrets/**": "plain", "a/secrets/**": "plain", "**.txt": "plain", dir + "/a/*/p[1].txt": "plain", "/**/src/*/a/secrets/*": "plain",
		"/**/src/**": "", "": "",
	} {
		got, err := query{args: []string{"log", "--patch"}, files: true}.run(t.Context(), wire.Scope{Workspace: dir, Barred: []string{pattern}})
		for _, word := range []string{"wages", "plain"} {
			if err != nil || strings.Contains(got.Text, word) != strings.Contains(shown, word) {
				t.Errorf("%q: want %q, got %s, %v", pattern, shown, got.Text, err)
			}
		}
	}
}
