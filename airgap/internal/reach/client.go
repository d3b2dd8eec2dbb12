package reach

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"bulkhead/sandbox"
	"bulkhead/sandbox/capture"
)

// forced come before the user's config, and ssh keeps the first value that it gets.
var forced = []string{
	"ForwardAgent=no", "ForwardX11=no", "ClearAllForwardings=yes", "Tunnel=no",
	"GSSAPIDelegateCredentials=no", "PermitLocalCommand=no", "EscapeChar=none",
	// A master that the user has started may be used, but we never become one, which could outlive us.
	"ControlMaster=no", "ControlPersist=no",
	// A refusal is told from an outage by what ssh says.
	"LogLevel=INFO",
}

// newer are forced too, unless ssh is too old to know them. IgnoreUnknown
// would not do, since ours would displace the one in the user's config.
var newer = []string{"RemoteCommand=none", "SessionType=default", "StdinNull=no", "ForkAfterAuthentication=no"}

var unknownOption = regexp.MustCompile(`(?m)^command-line: line 0: Bad configuration option: (\w+)`)

// needed stay in ssh's environment even if SendEnv names them. None holds a secret.
var needed = regexp.MustCompile(`^(PATH|HOME|TERM|DISPLAY|SSH_AUTH_SOCK|SSH_ASKPASS(_REQUIRE)?|BULKHEAD_ASKPASS\w*)$`)

// client is the user's ssh, with the options and environment for one host.
type client struct {
	program string
	file    []string // the arguments that name the config file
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

// client prepares to run command. A config may match on it.
func (h *Host) client(ctx context.Context, command string, terminal bool) (client, error) {
	if h.Name == "" || h.Name[0] == '-' || strings.Contains(h.Name, "@-") {
		return client{}, &Failure{text: fmt.Sprintf("%.100q is not a host", h.Name)}
	}
	c := client{environ: append([]string{}, h.Environ...)}
	var err error
	if c.program, err = findSSH(sandbox.Getenv(h.Environ, "PATH"), h.Writable); err != nil {
		return c, err
	}
	// Before 8.4, ssh uses SSH_ASKPASS only if there is a display.
	if sandbox.Getenv(h.Environ, "SSH_ASKPASS") != "" && sandbox.Getenv(h.Environ, "DISPLAY") == "" {
		c.environ = append(c.environ, "DISPLAY=none")
	}
	if h.SSHConfig != "" {
		c.file = []string{"-F", h.SSHConfig}
	}
	for known := newer; ; {
		c.options = nil
		for _, option := range slices.Concat(forced, known) {
			c.options = append(c.options, "-o", option)
		}
		var complaint string
		if c.config, complaint, err = c.ask(ctx, terminal, slices.Concat(c.options, []string{"-T", "--", h.Name, command})); err == nil {
			break
		}
		unknown := unknownOption.FindStringSubmatch(complaint)
		at := slices.IndexFunc(known, func(option string) bool {
			return unknown != nil && strings.HasPrefix(strings.ToLower(option), strings.ToLower(unknown[1])+"=")
		})
		if at < 0 {
			return c, err
		}
		known = slices.Concat(known[:at], known[at+1:])
	}
	// No option takes back a config's SendEnv, but ssh cannot send what it lacks.
	c.environ = slices.DeleteFunc(c.environ, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return c.config.sends(name) && !needed.MatchString(name)
	})
	return c, nil
}

// ask has ssh say what it would do with these arguments, which connects to nothing.
func (c client) ask(ctx context.Context, terminal bool, args []string) (_ config, complaint string, _ error) {
	bounded, cancel := context.WithTimeout(ctx, longPatience)
	defer cancel()
	c.options = []string{"-G"}
	cmd := c.command(bounded, args...)
	var stdout bytes.Buffer
	var stderr capture.Tail
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	release, err := start(cmd, terminal)
	if err == nil {
		err = cmd.Wait()
		release()
	}
	if ctx.Err() != nil {
		return nil, "", context.Cause(ctx)
	}
	if complaint = stderr.String(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		// One that was killed, for its slowness or by someone else, has found no fault in the config.
		killed := cmd.ProcessState != nil && !cmd.ProcessState.Exited()
		return nil, complaint, &Failure{Passing: killed || bounded.Err() != nil, text: fmt.Sprintf("%s cannot read its config: %v%s", c.program, err, quoted("ssh", complaint))}
	}
	return parseConfig(stdout.String()), complaint, nil
}

func (c client) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.program, slices.Concat(c.file, c.options, args)...)
	cmd.Env = c.environ
	// A master may hold ssh's output open for as long as it lives.
	cmd.WaitDelay = 200 * time.Millisecond
	return cmd
}
