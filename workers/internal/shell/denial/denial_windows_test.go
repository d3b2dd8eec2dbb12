package denial

import (
	"strings"
	"testing"

	"bulkhead/workers/sdk/wire"
)

func TestARefusalIsExplainedOnWindows(t *testing.T) {
	granted := wire.Scope{Workspace: `C:\work`, Read: []string{`C:\work`}, Write: []string{`C:\work`}, Hidden: []string{`C:\work\.env`}}
	for output, want := range map[string]string{
		`Get-Content: Access to the path 'C:\work\.env' is denied.`: ".env is hidden",
		`open C:\data\a.csv: Access is denied.`:                     `--allow-read C:\data\a.csv`,
		`open C:\work\busy.txt: Access is denied.`:                  "",
	} {
		all := Explain(wire.Walls{Sandboxed: true}, granted, Outcome{Output: []byte(output + "\r\n"), Failed: true})
		if (len(all) == 0) != (want == "") || len(all) > 0 && !strings.Contains(all[0].Text, want) {
			t.Errorf("%s gives %+v; want %q", output, all, want)
		}
	}
}
