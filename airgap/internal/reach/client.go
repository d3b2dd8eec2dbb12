package reach

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"bulkhead/sandbox"
)

// forced come before the user's config, and ssh keeps the first value that it gets.
var forced = []string{
	"ForwardAgent=no", "ForwardX11=no", "ClearAllForwardings=yes", "Tunnel=no",
	"GSSAPIDelegateCredentials=no", "PermitLocalCommand=no", "EscapeChar=none",
	// A master that the user has started may be used, but we never become one, which could outlive us.
	"ControlMaster=no", "ControlPersist=no",
}

// undone are forced only where the config sets them. An ssh too old to know one
// would refuse it, and IgnoreUnknown would displace the user's own list.
var undone = []struct{ key, value string }{
	{"remotecommand", "none"}, {"sessiontype", "default"}, {"stdinnull", "no"}, {"forkafterauthentication", "no"},
}

// needed stay in ssh's environment even if SendEnv names them. None holds a secret.
var needed = regexp.MustCompile(`^(PATH|HOME|TERM|DISPLAY|SSH_AUTH_SOCK|SSH_ASKPASS(_REQUIRE)?|BULKHEAD_ASKPASS\w*)$`)

// client is the user's ssh, with the options and environment for one host.
type client struct {
	program string
	options []string
	environ []string
	config  config
}

// config is what `ssh -G` prints: the values of each keyword, in lower case.
type config map[string][]string

func parseConfig(text string) config {
	c := config{}
	for line := range strings.Lines(text) {
		if key, value, ok := strings.Cut(strings.TrimSpace(line), " "); ok {
			c[key] = append(c[key], value)
		}
	}
	return c
}

// sends reports whether SendEnv names a variable.
func (c config) sends(name string) bool {
	return slices.ContainsFunc(c["sendenv"], func(pattern string) bool {
		expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
		match, err := regexp.MatchString("(?s)^"+expression+"$", name)
		return match || err != nil
	})
}

func (h *Host) client(ctx context.Context, terminal bool) (client, error) {
	if h.Name == "" || h.Name[0] == '-' || strings.Contains(h.Name, "@-") {
		return client{}, &Failure{text: fmt.Sprintf("%.100q is not a host", h.Name)}
	}
	c := client{environ: append([]string{}, h.Environ...)}
	var err error
	if c.program, err = findSSH(lookup(h.Environ, "PATH"), h.Writable); err != nil {
		return c, err
	}
	// Before 8.4, ssh uses SSH_ASKPASS only if there is a display.
	if lookup(h.Environ, "SSH_ASKPASS") != "" && lookup(h.Environ, "DISPLAY") == "" {
		c.environ = append(c.environ, "DISPLAY=none")
	}
	if h.SSHConfig != "" {
		c.options = []string{"-F", h.SSHConfig}
	}
	for _, option := range forced {
		c.options = append(c.options, "-o", option)
	}
	if c.config, err = c.ask(ctx, terminal, h.Name); err != nil {
		return c, err
	}
	for _, option := range undone {
		if c.config[option.key] != nil {
			c.options = append(c.options, "-o", option.key+"="+option.value)
		}
	}
	// No option takes back a config's SendEnv, but ssh cannot send what it lacks.
	c.environ = slices.DeleteFunc(c.environ, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return c.config.sends(name) && !needed.MatchString(name)
	})
	return c, nil
}

// ask has ssh read its config for a host, which connects to nothing.
func (c client) ask(ctx context.Context, terminal bool, host string, options ...string) (config, error) {
	bounded, cancel := context.WithTimeout(ctx, longPatience)
	defer cancel()
	cmd := c.command(bounded, slices.Concat(options, []string{"-G", "-T", "--", host})...)
	var out bytes.Buffer
	var complaint tail
	cmd.Stdout, cmd.Stderr = &out, &complaint
	release, err := start(cmd, terminal)
	if err == nil {
		err = cmd.Wait()
		release()
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, &Failure{Passing: bounded.Err() != nil, text: fmt.Sprintf("ssh cannot read its config for %s: %v%s", host, err, quoted("ssh", complaint.String()))}
	}
	return parseConfig(out.String()), nil
}

func (c client) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.program, slices.Concat(c.options, args)...)
	cmd.Env = c.environ
	// A master may hold ssh's output open for as long as it lives.
	cmd.WaitDelay = 200 * time.Millisecond
	return cmd
}

func lookup(environ []string, name string) string {
	for _, entry := range slices.Backward(environ) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func findSSH(path string, writable []string) (string, error) {
	writable = slices.Clone(writable)
	for _, dir := range writable {
		if real, err := filepath.EvalSymlinks(dir); err == nil {
			writable = append(writable, real)
		}
	}
	for _, dir := range filepath.SplitList(cmp.Or(path, "/usr/local/bin:/usr/bin:/bin")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if program, err := exec.LookPath(filepath.Join(dir, "ssh")); err == nil && !passesThrough(program, writable, 40) {
			return program, nil
		}
	}
	return "", &Failure{text: "there is no ssh on PATH\nInstall OpenSSH's client. One in a relative folder, or where a tool can write, is not used."}
}

// passesThrough reports whether path, or a link on the way to it, lies in one of places.
func passesThrough(path string, places []string, links int) bool {
	for at := path; at != filepath.Dir(at); at = filepath.Dir(at) {
		parent, err := filepath.EvalSymlinks(filepath.Dir(at))
		if err != nil || links == 0 {
			return true
		}
		entry := filepath.Join(parent, filepath.Base(at))
		info, err := os.Lstat(entry)
		if err != nil || sandbox.Within(entry, places...) {
			return true
		}
		if info.Mode()&fs.ModeSymlink != 0 {
			target, err := os.Readlink(entry)
			if !filepath.IsAbs(target) {
				target = filepath.Join(parent, target)
			}
			if err != nil || passesThrough(target, places, links-1) {
				return true
			}
		}
	}
	return false
}
