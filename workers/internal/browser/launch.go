package browser

import (
	"cmp"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bulkhead/sandbox/capture"
	"bulkhead/workers/internal/text"
)

// programs are the names under which Chromium is looked for on PATH.
var programs = []string{"chromium", "chromium-browser", "google-chrome-stable", "google-chrome"}

var flags = []string{
	"--headless", "--remote-debugging-pipe", "--no-startup-window", "--no-first-run", "--no-default-browser-check",
	// Pages get their proxy from their own context. All else in Chromium has this one, whose name leads nowhere.
	"--proxy-server=http://nowhere.invalid:1", "--proxy-bypass-list=<-loopback>", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
	"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-domain-reliability", "--disable-quic",
	"--disable-client-side-phishing-detection", "--disable-field-trial-config", "--disable-breakpad", "--no-pings", "--disable-auto-reload",
	"--disable-extensions", "--disable-default-apps", "--disable-component-extensions-with-background-pages",
	"--disable-features=AutofillServerCommunication,OptimizationHints,Translate,MediaRouter,HttpsUpgrades,HttpsFirstModeIncognito," +
		"HttpsFirstBalancedModeAutoEnable,IsolateSandboxedIframes",
	// A tab and its frames are then one process, with one tree, which a step back does not swap unannounced.
	"--disable-site-isolation-trials", "--disable-back-forward-cache",
	"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding", "--disable-hang-monitor",
	"--disable-gpu", "--disable-dev-shm-usage", "--disable-smooth-scrolling", "--hide-scrollbars", "--mute-audio", "--force-color-profile=srgb",
	"--password-store=basic", "--use-mock-keychain", "--allow-insecure-localhost", "--disable-prompt-on-repost",
}

// find returns the program that the setting names, or else the first on PATH.
func find(setting string) (string, error) {
	names := programs
	if setting != "" {
		names = []string{setting}
	}
	if rest, ok := strings.CutPrefix(setting, "~/"); ok {
		return "", fmt.Errorf("the browser cannot start: on a remote host the setting chromium needs a whole path, and not ~/%s", rest)
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return unwrapped(path), nil
		}
	}
	if setting != "" {
		return "", fmt.Errorf("the browser cannot start: %s, which the setting chromium names, is not a program that its sandbox can run", setting)
	}
	return "", errors.New("the browser cannot start: Chromium is not on PATH\nThe user can install it, as with apt install chromium, or name it in the setting chromium.")
}

// unwrapped passes over a distribution's script, which adds flags and extensions from a part of /etc that no sandbox has.
func unwrapped(path string) string {
	name := filepath.Base(path)
	for _, lib := range []string{"lib", "lib64"} {
		if real, err := exec.LookPath(filepath.Join(filepath.Dir(path), "..", lib, strings.TrimSuffix(name, "-browser"), name)); err == nil {
			return real
		}
	}
	return path
}

// preferences turns off what has no flag, and trusts the certificates in ca.
func preferences(ca []byte) ([]byte, error) {
	roots := [][]byte{}
	for block, rest := pem.Decode(ca); block != nil; block, rest = pem.Decode(rest) {
		roots = append(roots, block.Bytes)
	}
	encoded, err := json.Marshal(roots)
	return fmt.Appendf(nil, `{"certificates": {"ca_certificates": %s}, "net": {"network_prediction_options": 2},
		"safebrowsing": {"enabled": false}, "alternate_error_pages": {"enabled": false}, "credentials_enable_service": false,
		"autofill": {"profile_enabled": false, "credit_card_enabled": false}, "webrtc": {"ip_handling_policy": "disable_non_proxied_udp"}}`, encoded), err
}

// process is a running Chromium, with a profile that goes when it does.
type process struct {
	*pipe
	// gone is closed once it has ended, and its profile is removed.
	gone chan struct{}
	said capture.Tail
}

func launch(program string, extra []string, ca []byte, handle func(message)) (_ *process, err error) {
	profile, err := os.MkdirTemp("", "chromium-")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(profile)
		}
	}()
	prefs, err := preferences(ca)
	if err = errors.Join(err, os.Mkdir(filepath.Join(profile, "Default"), 0o700), os.WriteFile(filepath.Join(profile, "Default", "Preferences"), prefs, 0o600)); err != nil {
		return nil, err
	}
	theirIn, commands, inErr := os.Pipe()
	answers, theirOut, outErr := os.Pipe()
	defer theirIn.Close()
	defer theirOut.Close()

	p := &process{pipe: newPipe(), gone: make(chan struct{})}
	cmd := exec.CommandContext(p.life, program, slices.Concat(flags, extra, []string{"--user-data-dir=" + profile})...)
	// Only the cache of fonts outlasts it. TMPDIR is relative since a socket goes there, whose path must be short.
	cache, _ := os.UserCacheDir()
	cmd.Dir, cmd.Env = profile, append(os.Environ(), "HOME="+profile, "XDG_CONFIG_HOME="+filepath.Join(profile, "config"), "XDG_CACHE_HOME="+cache, "TMPDIR=.")
	cmd.ExtraFiles, cmd.Stderr, cmd.WaitDelay = []*os.File{theirIn, theirOut}, &p.said, time.Second
	asGroup(cmd)
	if err = cmp.Or(inErr, outErr); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		_, _ = commands.Close(), answers.Close()
		return nil, err
	}
	go p.write(commands)
	go p.read(answers, handle)
	go func() {
		_ = cmd.Wait()
		p.end(errEnded)
		_, _ = commands.Close(), answers.Close()
		_ = os.RemoveAll(profile)
		close(p.gone)
	}()
	return p, nil
}

func (p *process) stop() {
	p.end(errEnded)
	<-p.gone
}

// lastWords is the line of Chromium's error output that best says why it ended.
func lastWords(said string) string {
	lines := strings.Split(strings.TrimSpace(said), "\n")
	for _, line := range lines {
		if strings.Contains(line, ":FATAL:") || strings.Contains(line, "No usable sandbox") {
			return text.Shorten(line, 400)
		}
	}
	return text.Shorten(lines[len(lines)-1], 400)
}
