package reach

import (
	"slices"
	"strings"
	"testing"

	"bulkhead/airgap/sshtest"
)

const awkward = "it's \"a\" $HOME `id` \\ \\\\ \\' !! %s\n\t{a,b} (é) * ; #"

func TestEveryLoginShell(t *testing.T) {
	for _, shell := range []string{"bash", "dash", "zsh", "tcsh", "fish"} {
		t.Run(shell, func(t *testing.T) {
			remote := sshtest.Start(t, sshtest.Options{Shell: need(t, shell), Banner: strings.Repeat("Keep out! ", 900) + "\nand no newline"})
			for _, uploads := range []int{1, 0} {
				v := connect(t, hostOf(t, remote), awkward, "")
				if v.uploads != uploads || v.root != remote.Home+"/.bulkhead-airgap" || !slices.Equal(v.args, []string{awkward, ""}) {
					t.Errorf("want %d uploads, got %+v", uploads, v)
				}
			}
			if n := remote.Logins(); n != 2 {
				t.Errorf("two starts took %d logins", n)
			}

			dir := strings.ReplaceAll(awkward, "\n", "")
			remote.Write(t, dir+"/file", "found")
			cmd, err := hostOf(t, remote).Command(t.Context(), "~/"+dir, `cat file; echo ' "a%s" $b'; exit 7`, false)
			check(t, err)
			out, _ := cmd.Output()
			if !strings.HasSuffix(string(out), "found \"a%s\" $b\n") || cmd.ProcessState.ExitCode() != 7 {
				t.Errorf("the user's command ended with %v: %q", cmd.ProcessState, out[max(0, len(out)-200):])
			}

			removed, err := hostOf(t, remote).Clean(t.Context())
			if err != nil || len(removed) != 2 {
				t.Errorf("Clean gave %v, %v", removed, err)
			}
		})
	}
}
