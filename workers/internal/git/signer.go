package git

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

const noSockets = "In this sandbox the signer cannot use unix sockets, so no agent can be reached: on its own, Landlock allows them only from ABI 9. Run `bulkhead doctor` for a stronger one."

func sign(ctx context.Context, _ sdk.Call, asked signRequest) (wire.Loan, error) {
	var made signature
	kind, subject, err := describe(asked.Object)
	if err == nil {
		made, err = signObject(ctx, asked)
	}
	use := signatureRecord{Format: fmt.Sprintf("%.20s", asked.Format), Key: fmt.Sprintf("%.1000s", asked.Key),
		SHA256: fmt.Sprintf("%x", sha256.Sum256(asked.Object)), Object: kind, Subject: fmt.Sprintf("%.200s", subject)}
	if err != nil {
		use.Refusal = fmt.Sprintf("%.1000s", err.Error())
	}
	return lend(use, made, err)
}

func signObject(ctx context.Context, asked signRequest) (made signature, err error) {
	if asked.Key == "" || strings.ContainsAny(asked.Key, "\x00\n") {
		return made, fmt.Errorf("%.100q does not name a key", asked.Key)
	}
	// The name is short because a socket's whole path may have only 107 bytes.
	dir := filepath.Join(os.TempDir(), rand.Text()[:4])
	if err := os.Mkdir(dir, 0o700); err != nil {
		return made, err
	}
	// A gpg-agent that started here ends when its folder goes.
	defer os.RemoveAll(dir)
	switch asked.Format {
	case "openpgp":
		made.Armored, made.Status, err = signOpenPGP(ctx, dir, asked)
	case "ssh":
		made.Armored, err = signSSH(ctx, dir, asked)
	default:
		err = fmt.Errorf("gpg.format %.20q cannot be signed in the sandbox\nOnly openpgp and ssh can.", asked.Format)
	}
	if err != nil && socketsRefused() {
		err = fmt.Errorf("%w\n%s", err, noSockets)
	}
	return made, err
}

// socketsRefused reports whether this sandbox lets no unix socket be made.
func socketsRefused() bool {
	_, err := net.Dial("unix", os.DevNull)
	failed, ok := errors.AsType[*os.SyscallError](err)
	return ok && failed.Syscall == "socket"
}

// signOpenPGP runs gpg in a home of links, since gpg must write there and the user's is read-only.
func signOpenPGP(ctx context.Context, dir string, asked signRequest) (armored, status string, err error) {
	home := os.Getenv("BULKHEAD_GPG_HOME")
	if home == "" {
		return "", "", errors.New("you have no GnuPG home folder, or it is one that the sandbox can write")
	}
	err = os.WriteFile(filepath.Join(dir, "gpg-agent.conf"), []byte("extra-socket /dev/null\nbrowser-socket /dev/null\n"), 0o600)
	for _, name := range []string{"pubring.kbx", "pubring.gpg", "public-keys.d", "private-keys-v1.d", "common.conf"} {
		if _, missing := os.Stat(filepath.Join(home, name)); missing == nil {
			err = errors.Join(err, os.Symlink(filepath.Join(home, name), filepath.Join(dir, name)))
		}
	}
	// The user's own agent knows the passphrase and the smart card. Without it gpg starts one here.
	for _, name := range []string{"S.gpg-agent", "S.keyboxd"} {
		for _, place := range []string{os.Getenv("BULKHEAD_GPG_SOCKETS"), home} {
			if conn, dead := net.Dial("unix", filepath.Join(place, name)); dead == nil {
				err = errors.Join(err, conn.Close(), os.Symlink(filepath.Join(place, name), filepath.Join(dir, name)))
				break
			}
		}
	}
	if err != nil {
		return "", "", err
	}
	report := filepath.Join(dir, "status")
	cmd := program(ctx, dir, "gpg", "--homedir", dir, "--batch", "--no-tty", "--lock-never", "--trust-model=always", "--status-file", report,
		"--detach-sign", "--armor", "--local-user", asked.Key)
	cmd.Stdin = bytes.NewReader(asked.Object)
	if armored, err = output(cmd); err != nil {
		return "", "", fmt.Errorf("%w\nIf the key has a passphrase, unlock it outside and start again: echo | gpg --clearsign", err)
	}
	reported, err := os.ReadFile(report)
	return armored, string(reported), err
}

// signSSH prefers the agent, which holds keys unlocked, to the key's file.
func signSSH(ctx context.Context, dir string, asked signRequest) (string, error) {
	public, private := asked.Key, ""
	for line := range strings.SplitSeq(os.Getenv("BULKHEAD_SSH_KEYS"), "\n") {
		// Each line has a setting's value, and the public and the private file.
		if files := strings.Split(line, "\t"); len(files) == 3 {
			text, _ := os.ReadFile(files[1]) // the private file serves without it
			if known := publicKey(string(text)); files[0] == asked.Key || known != "" && known == asked.Key {
				public, private = known, files[2]
			}
		}
	}
	if public = publicKey(public); public == "" && private == "" {
		return "", fmt.Errorf("the signer does not have the key %.200q\nIt gets the file that user.signingKey named when Bulkhead started; a repository's own config may name one in ~/.ssh only.", asked.Key)
	}
	// Side by side, ssh-keygen tries the one and then the other.
	key := filepath.Join(dir, "key")
	if private != "" {
		if err := os.Symlink(private, key); err != nil {
			return "", err
		}
	}
	if public != "" {
		key += ".pub"
		if err := os.WriteFile(key, []byte(public+"\n"), 0o600); err != nil {
			return "", err
		}
	}
	armored, err := keygenSign(ctx, key, asked.Object)
	if err != nil && public != "" && private != "" { // older versions do not
		armored, err = keygenSign(ctx, strings.TrimSuffix(key, ".pub"), asked.Object)
	}
	if err != nil {
		return "", fmt.Errorf("%w\nIf the key has a passphrase, add it to your ssh-agent with ssh-add.", err)
	}
	return armored, nil
}

func keygenSign(ctx context.Context, key string, object []byte) (string, error) {
	cmd := program(ctx, filepath.Dir(key), "ssh-keygen", "-Y", "sign", "-n", "git", "-f", key)
	cmd.Stdin = bytes.NewReader(object)
	return output(cmd)
}

// publicKey returns the type and body of an SSH public key, or "" for any other text.
func publicKey(text string) string {
	fields := strings.Fields(text)
	if len(fields) < 2 || !strings.HasPrefix(fields[1], "AAAA") {
		return ""
	}
	return fields[0] + " " + fields[1]
}
