package reach

import (
	"path/filepath"
	"testing"
)

// A failure that is not passing would end a session whose link is being mended.
func TestAnSSHKilledWhileItReadsItsConfigMayBeTriedAgain(t *testing.T) {
	for body, passing := range map[string]bool{"kill -KILL $$": true, "exit 255": false} {
		ssh := script(t, "ssh", body)
		fails(t, &Host{Name: "box", Environ: []string{"PATH=" + filepath.Dir(ssh)}}, passing, "cannot read its config")
	}
}
