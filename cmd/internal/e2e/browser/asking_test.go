//go:build linux

package browser

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/creack/pty"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/inspecting"
	"bulkhead/cmd/internal/scripted"
)

func TestThePagesOtherHostsAreAskedAbout(t *testing.T) {
	u := newUser(t)
	company := inspecting.Start(t)
	company.Handle("cdn.company.test", &outside{})
	company.Handle("wiki.company.test", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><script src="https://cdn.company.test/a.js"></script>`)
	}))
	u.Env = append(u.Env, company.Env()...)
	configure(u, fmt.Sprintf("ca_file = %q", u.Write(u.Home+"/company.pem", company.CA)))
	model := harness.Model(t, scripted.Steps(scripted.Do(scripted.Use("browser", open("https://wiki.company.test/"))), scripted.Say("Done.")))

	keyboard, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer keyboard.Close()
	cmd := u.Command(append(append([]string{"run"}, scripted.Messages.Flags(model.URL)...), "Read the wiki.")...)
	cmd.Stdin, cmd.Stderr, cmd.SysProcAttr.Setctty = terminal, terminal, true
	running := u.Launch(cmd)
	terminal.Close()
	// The call's own host needs no second question.
	for _, about := range []string{"https://wiki.company.test/", "Allow connections to cdn.company.test:443?"} {
		var screen string
		for buffer := make([]byte, 4096); !strings.Contains(screen, " no: ") && err == nil; {
			var n int
			n, err = keyboard.Read(buffer)
			screen += string(buffer[:n])
		}
		t.Log(screen)
		wantIn(t, screen, about)
		fmt.Fprint(keyboard, "y")
	}
	if result := running.Wait(); result.Code != 0 {
		t.Fatal(result)
	}
	wantIn(t, model.Requests()[1].Last().Result, "A script from outside ran")
}
