//go:build linux

package browser

import (
	"fmt"
	"net/http"
	"testing"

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

	term := harness.OpenTerminal(t).Start(u, u.Command(append(append([]string{"run"}, scripted.Messages.Flags(model.URL)...), "Read the wiki.")...))
	// The call's own host needs no second question.
	for _, about := range []string{"https://wiki.company.test/", "Allow connections to cdn.company.test:443?"} {
		harness.Has(t, term.Await(" no: "), about)
		term.Press("y")
	}
	term.Ends(0)
	harness.Has(t, model.Requests()[1].Last().Result, "A script from outside ran")
}
