//go:build linux

package keys

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/issuer"
	"bulkhead/cmd/internal/scripted"
)

func TestAStoredKeyServesItsOriginUntilLogout(t *testing.T) {
	for name, kind := range map[string]func(testing.TB) *harness.User{"own": harness.New, "ordinary": harness.Ordinary} {
		t.Run(name, func(t *testing.T) {
			u := newcomer(t, kind)
			u.Env = append(u.Env, "ANTHROPIC_BASE_URL="+serve(t, harness.Key, nil))
			expect(t, piped(u, "", "login", "anthropic"), 2, "the key is empty")
			expect(t, u.Run("login", harness.Key), 2, "never an argument")
			expect(t, u.Run("login", "anthropic", harness.Key), 2, "typed or piped")
			expect(t, u.Run("login", "anthropic", "--oauth"), 2, "has no sign-in")
			expect(t, piped(u, "\ufeff"+harness.Key+"\r\n", "login", "Anthropic"), 0, keysFile(u))
			expect(t, u.Run("run", "hi"), 0, "hello there")
			expect(t, u.Run("run", "hi", "--provider", "anthropic", "--base-url", serve(t, harness.Key, nil)), 2, "no key for anthropic")

			harness.Must(t, os.Chmod(keysFile(u), 0o644))
			expect(t, u.Run("run", "hi", "--provider", "anthropic"), 2, "open to other users")
			onTerminal(t, u, "setup").ends(1, "open to other users")
			harness.Must(t, os.Chmod(keysFile(u), 0o600))

			expect(t, u.Run("logout"), 0, "is removed")
			expect(t, u.Run("run", "hi"), 2, "no model is set up")
			if strings.Contains(u.Read(keysFile(u)), harness.Key) {
				t.Error("the key is still in the file")
			}
		})
	}
}

func get(t *testing.T, page string) string {
	response, err := http.Get(page)
	harness.Must(t, err)
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

// withBrowser runs a login, and goes where it sends the browser.
func withBrowser(t *testing.T, u *harness.User, args ...string) harness.Result {
	note := u.Write(u.Home+"/page", "")
	cmd := u.Command(args...)
	cmd.Env = append(cmd.Env, "BROWSER=/bin/sh "+u.Write(u.Home+"/browser", `echo "$1" >`+note))
	login := u.Launch(cmd)
	harness.Eventually(t, "the browser", func() bool { return strings.HasSuffix(u.Read(note), "\n") })
	get(t, strings.TrimSpace(u.Read(note)))
	return login.Wait()
}

func TestSigningInToOpenRouter(t *testing.T) {
	u := newcomer(t, harness.New)
	u.Write(settingsFile(u), "provider = 'openrouter'\nbase_url = '"+serve(t, harness.Key, &issuer.Issuer{Key: harness.Key})+"/api/v1'")
	expect(t, withBrowser(t, u, "login", "--oauth"), 0, "is stored")
	expect(t, u.Run("logout", "openrouter"), 0, "is removed")

	term := onTerminal(t, u, "login", "openrouter").answer(number, "1\r", hidden, "")
	term.answer("", get(t, regexp.MustCompile(`http\S+`).FindString(term.Text()))+"\r").ends(0, "is stored")
	expect(t, u.Run("run", "hi"), 0, "hello there")
}

func TestACompanysSignInIsRenewedAndRevoked(t *testing.T) {
	u, company := newcomer(t, harness.New), &issuer.Issuer{Life: 3600}
	at := httptest.NewServer(company)
	defer at.Close()
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scripted.New(scripted.Config{Key: company.State().Access, Script: greet}).ServeHTTP(w, r)
	}))
	defer gateway.Close()
	u.Write(settingsFile(u), "provider = 'compatible'\nmodel = 'm'\nbase_url = '"+gateway.URL+"/v1'")
	signIn := []string{"--issuer", at.URL, "--client-id", issuer.ClientID}
	expect(t, u.Run(append([]string{"login", "anthropic"}, signIn...)...), 2, "no sign-in for a subscription")
	expect(t, withBrowser(t, u, append([]string{"login", "--scope", "openid,llm"}, signIn...)...), 0, "is stored")
	expect(t, u.Run("run", "hi"), 0, "hello there")
	company.Expire()
	expect(t, u.Run("run", "hi"), 0, "hello there")
	if state := company.State(); state.Renewals != 1 || state.Scope != "openid llm" {
		t.Errorf("%+v", state)
	}

	var helpers []*harness.Running
	for range 4 {
		cmd := u.Command("key-helper")
		cmd.Stdin = strings.NewReader(`{"provider":"compatible","stale":true,"origin":"` + gateway.URL + `"}`)
		helpers = append(helpers, u.Launch(cmd))
	}
	for _, helper := range helpers {
		expect(t, helper.Wait(), 0, `"key":"at-`)
	}

	term := onTerminal(t, u, "login", "compatible").answer("enter the code WDJB-MJHT", "")
	get(t, at.URL+"/activate?code=WDJB-MJHT")
	term.ends(0, "Signing in again")
	expect(t, u.Run("run", "hi"), 0, "hello there")
	if expect(t, u.Run("logout", "--all"), 0, "is removed"); company.State().Refresh != "" {
		t.Error("the refresh token still holds")
	}
}

// startKeyring gives the user a bus and a Secret Service of their own. The bus can start nothing by itself.
func startKeyring(t *testing.T, u *harness.User) {
	socket := u.Root + "/bus"
	bus := u.Write(u.Root+"/bus.conf", `<busconfig><type>session</type><listen>unix:path=`+socket+`</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`)
	u.Env = append(u.Env, "DBUS_SESSION_BUS_ADDRESS=unix:path="+socket, "XDG_RUNTIME_DIR="+u.Root)
	u.Launch(u.Program(harness.Need(t, "dbus-daemon"), "--nofork", "--config-file="+bus))
	harness.Eventually(t, "the bus", func() bool { _, err := os.Stat(socket); return err == nil })
	expect(t, piped(u, "k", "login", "groq"), 0, "keyring was not used")
	expect(t, u.Run("logout"), 0, "is removed")

	daemon := u.Program(harness.Need(t, "gnome-keyring-daemon"), "--foreground", "--unlock", "--components=secrets")
	daemon.Stdin, daemon.Cancel = strings.NewReader("made-up password"), func() error { return daemon.Process.Signal(syscall.SIGTERM) }
	u.Launch(daemon)
	harness.Eventually(t, "the keyring", func() bool {
		return strings.Contains(askKeyring(t, u, "org.freedesktop.Secret.Service.ReadAlias", "string:default"), "collection/login")
	})
}

func askKeyring(t *testing.T, u *harness.User, call ...string) string {
	args := append([]string{"--print-reply", "--dest=org.freedesktop.secrets", "/org/freedesktop/secrets"}, call...)
	return u.Launch(u.Program(harness.Need(t, "dbus-send"), args...)).Wait().Stdout
}

func TestTheSecretService(t *testing.T) {
	u := newcomer(t, harness.New) // D-Bus refuses a uid that has no name
	startKeyring(t, u)
	u.Env = append(u.Env, "ANTHROPIC_BASE_URL="+serve(t, harness.Key, nil))
	items := func() bool {
		return strings.Contains(askKeyring(t, u, "org.freedesktop.Secret.Service.SearchItems", "dict:string:string:service,bulkhead"), "collection/login/")
	}
	expect(t, piped(u, harness.Key, "login", "anthropic"), 0, "stored in the system keyring.")
	if !items() || strings.Contains(u.Read(keysFile(u)), harness.Key) {
		t.Error("the key is not in the keyring alone")
	}
	expect(t, u.Run("run", "hi"), 0, "hello there")
	helperFindsNoKeyInASandbox(t, u, "anthropic", strings.TrimPrefix(u.Env[len(u.Env)-1], "ANTHROPIC_BASE_URL="))
	if expect(t, u.Run("logout"), 0, "removed from the system keyring"); items() {
		t.Error("the key is still in the keyring")
	}

	expect(t, piped(u, harness.Key, "login", "anthropic"), 0, "stored in the system keyring.")
	askKeyring(t, u, "org.freedesktop.Secret.Service.Lock", "array:objpath:/org/freedesktop/secrets/collection/login")
	expect(t, u.Run("run", "hi"), 2, "Unlock the keyring")
	expect(t, piped(u, harness.Key, "login", "anthropic"), 0, "keys.json")
	expect(t, u.Run("run", "hi"), 0, "hello there")
}

func TestAnInterruptDoesNotLoseARotatedToken(t *testing.T) {
	u, company := newcomer(t, harness.New), &issuer.Issuer{Life: 3600}
	rotated, release := make(chan bool, 1), make(chan bool)
	at := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if company.ServeHTTP(w, r); company.State().Renewals == 1 { // the answer is not sent until this returns
			rotated <- true
			<-release
		}
	}))
	defer at.Close()
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scripted.New(scripted.Config{Key: company.State().Access, Script: greet}).ServeHTTP(w, r)
	}))
	defer gateway.Close()
	u.Write(settingsFile(u), "provider = 'compatible'\nmodel = 'm'\nbase_url = '"+gateway.URL+"/v1'")
	expect(t, withBrowser(t, u, "login", "--issuer", at.URL, "--client-id", issuer.ClientID), 0, "is stored")
	company.Expire()
	run := u.Start("run", "hi")
	harness.Eventually(t, "a renewal", func() bool { return len(rotated) > 0 })
	harness.Must(t, run.Cmd.Process.Signal(os.Interrupt))
	time.Sleep(time.Second) // for the interrupt to reach the helper
	close(release)
	expect(t, run.Wait(), 130, "")
	expect(t, u.Run("run", "hi"), 0, "hello there")
}
