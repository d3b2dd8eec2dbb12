//go:build linux

package airgap

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"strings"
	"testing"

	"bulkhead/airgap/sshtest"
	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

func pinOf(publicKey []byte) string {
	sum := sha256.Sum256(publicKey)
	return "sha256/" + base64.StdEncoding.EncodeToString(sum[:])
}

func TestAllOfBulkheadOnTheHostBehindAReverseProxyKeepsItsPins(t *testing.T) {
	bin := harness.Bin(t)
	l := newLaptop(t, sshtest.Options{Forwarding: true, Share: []string{bin}})
	model := scripted.New(scripted.Config{Key: harness.Key, Script: scripted.Steps(scripted.Do(harness.Bash("echo made >made")), scripted.Say("Done."))})
	server := httptest.NewUnstartedServer(model)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()

	// The certificate is for this name. Only the laptop's ssh resolves it, from files of its own.
	const name = "llm.example.com"
	address := strings.Replace(server.Listener.Addr().String(), "127.0.0.1", name, 1)
	l.Write("hosts", "127.0.0.1 "+name+"\n")
	l.Write("nsswitch.conf", "passwd: files\nhosts: files\n")
	const withOwnNames = `for file in hosts nsswitch.conf; do mount --bind $file /etc/$file; done; exec "$@"`

	l.host.Write(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	run := func(pin string) harness.Result {
		l.host.Write(t, ".config/bulkhead/config.toml", fmt.Sprintf(`provider = "anthropic"
model = "scripted"
base_url = "https://%s"
ca_file = "~/ca.pem"

[pins]
%q = [%q]
`, address, name, pin))
		ssh := l.Program(harness.Need(t, "unshare"), "--mount", "sh", "-ec", withOwnNames, "sh",
			"ssh", "-F", l.host.Config, "-R", "1080", "-o", "ExitOnForwardFailure=yes", "-o", "PermitRemoteOpen="+address, l.host.Alias,
			"cd "+folder+" && read -r key && ANTHROPIC_API_KEY=$key HTTPS_PROXY=socks5h://127.0.0.1:1080 "+bin+"/bulkhead run --profile write go")
		ssh.Stdin = strings.NewReader(harness.Key + "\n")
		defer harness.Eventually(t, "the port to be free", func() bool { return len(l.host.Processes()) == 0 })
		return l.Launch(ssh).Wait()
	}

	right := pinOf(server.Certificate().RawSubjectPublicKeyInfo)
	wantExit(t, run(pinOf([]byte("another key"))), 1, "pin mismatch", right)
	if n := len(model.Requests()); n > 0 {
		t.Fatalf("%d requests went to a server with the wrong key", n)
	}
	wantExit(t, run(right), 0, "Done.")
	if got := l.there("cat made"); got != "made\n" {
		t.Errorf("the command left %q", got)
	}
}
