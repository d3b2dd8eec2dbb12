package git

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"

	"bulkhead/workers/internal/forward"
	"bulkhead/workers/sdk/wire"
)

// StandIn runs one of the programs that the sandbox's git and ssh settings
// name, and returns its exit status. args begins with the role.
func StandIn(args []string) int {
	var err error
	switch role, args := args[0], args[1:]; {
	case role == "connect" && len(args) == 2:
		err = connect(net.JoinHostPort(args[0], args[1]))
	case role == "sign-ssh":
		err = asKeygen(args)
	case role == "sign-openpgp":
		err = asGPG("openpgp", "gpg", args)
	case role == "sign-x509":
		err = asGPG("x509", "gpgsm", args)
	default:
		err = fmt.Errorf("nothing stands in for %q", role)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		complain(os.Stderr, err)
		return 1
	}
	return 0
}

func complain(to io.Writer, err error) {
	fmt.Fprintln(to, "bulkhead: "+strings.ReplaceAll(err.Error(), "\n", "\n  "))
}

// passOn runs the real program, for what needs none of the user's keys.
func passOn(name string, args []string) error {
	cmd := exec.Command(name, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}

// asGPG is called as `gpg --status-fd=2 -bsau KEY`, with the object as its input.
func asGPG(format, real string, args []string) error {
	key := after(args, "-bsau")
	// A command that sets GNUPGHOME has keys of its own, as a project's tests may.
	if key == "" || os.Getenv("GNUPGHOME") != "" {
		return passOn(real, args)
	}
	made, err := askSigner(format, key, os.Stdin)
	if err != nil {
		// Older versions of git swallow what gpg says, so this goes to git's own error output too.
		if gits, shut := os.OpenFile(fmt.Sprintf("/proc/%d/fd/2", os.Getppid()), os.O_WRONLY|os.O_APPEND, 0); shut == nil {
			complain(gits, err)
			_ = gits.Close()
		}
		return err
	}
	fmt.Fprint(os.Stderr, "\n"+made.Status)
	_, err = fmt.Print(made.Armored)
	return err
}

// asKeygen is called as `ssh-keygen -Y sign -n git -f KEY [-U] FILE`, and writes FILE.sig.
func asKeygen(args []string) error {
	key := after(args, "-f")
	if after(args, "-Y") != "sign" || after(args, "-n") != "git" {
		return passOn("ssh-keygen", args)
	}
	// A private key that can be read here is the command's own.
	if text, _ := os.ReadFile(strings.TrimSuffix(key, ".pub")); strings.Contains(string(text), "PRIVATE KEY") {
		return passOn("ssh-keygen", args)
	}
	text, _ := os.ReadFile(key) // the user's own file is not here, and goes by its name
	if rest, ok := strings.CutPrefix(key, os.Getenv("HOME")+"/"); ok {
		key = "~/" + rest
	}
	file := args[len(args)-1]
	object, err := os.Open(file)
	if err != nil {
		return err
	}
	defer object.Close()
	made, err := askSigner("ssh", cmp.Or(publicKey(string(text)), key), object)
	if err != nil {
		return err
	}
	return os.WriteFile(file+".sig", []byte(made.Armored), 0o600)
}

// after returns the argument that follows an option.
func after(args []string, option string) string {
	if i := slices.Index(args, option); i >= 0 && i+1 < len(args) {
		return args[i+1]
	}
	return ""
}

func askSigner(format, key string, from io.Reader) (made signature, err error) {
	object, err := io.ReadAll(io.LimitReader(from, maxSigned+1))
	if err != nil {
		return made, err
	}
	conn, err := throughProxy(wire.LentSigner + wire.OwnDomain + ":1")
	if refusal, ok := errors.AsType[*forward.Error](err); ok && refusal.Refused {
		return made, errors.New("cannot sign: git is set to sign this, and the sandbox may not use your key\n" +
			"Only the user can allow it, by starting Bulkhead with --allow-signing. Do not turn signing off unasked.")
	} else if err != nil {
		return made, fmt.Errorf("cannot sign: %w\nSigning needs --allow-signing, and goes through the sandbox's proxy.", err)
	}
	if made, err = borrow[signature](conn, signRequest{format, key, object}); err != nil {
		return made, fmt.Errorf("cannot sign: %w", err)
	}
	return made, nil
}
