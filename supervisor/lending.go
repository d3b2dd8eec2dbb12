package supervisor

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"bulkhead/policy"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/supervisor/internal/pool"
	"bulkhead/workers/sdk/wire"
)

const (
	kindSignature ledger.Kind = "signature" // signatureRecord
	kindAgentUse  ledger.Kind = "ssh_agent" // agentRecord
)

type signatureRecord struct {
	Format  string `json:"format"`
	Key     string `json:"key"`
	SHA256  string `json:"sha256"`
	Kind    string `json:"object,omitempty"`
	Subject string `json:"subject,omitempty"`
	Refusal string `json:"refusal,omitempty"`
}

type agentRecord struct {
	Request string `json:"request"`
	// Key is a fingerprint, as ssh prints it: the user's key for "sign", the server's for "bind".
	Key string `json:"key,omitempty"`
}

// lending lets one request to sign be in memory at a time.
type lending struct{ signing sync.Mutex }

// lend sets a new shell up for the ssh-agent. Signing needs nothing until it is asked for.
func (w *site) lend(ctx context.Context, shell *pool.Worker) error {
	if w.settings.AllowSigning {
		w.console.warn("commands can sign git commits and tags with your keys (--allow-signing)")
	}
	if !w.settings.AllowSSHAgent {
		return nil
	}
	if w.agentSocket() == "" {
		w.console.warn("--allow-ssh-agent has no agent to lend: SSH_AUTH_SOCK is not set\nStart ssh-agent, and add your key with ssh-add.")
		return nil
	}
	problem, err := serviceOn[string](ctx, w, shell, wire.Scope{}, wire.ToolOfferAgent, struct{}{})
	if problem != "" {
		w.console.warn(fmt.Sprintf("%.500s", problem))
	} else if err == nil {
		w.console.warn("your ssh-agent is lent: commands can log in as you to any allowed host, and sign anything with its keys (--allow-ssh-agent)")
	}
	return err
}

func (w *site) agentSocket() string {
	for _, entry := range slices.Backward(w.settings.Environ) {
		if path, ok := strings.CutPrefix(entry, "SSH_AUTH_SOCK="); ok {
			return path
		}
	}
	return ""
}

// lent returns what serves the shell's connections to NAME.bulkhead.invalid, or nil.
func (w *site) lent(name string) func(context.Context, net.Conn) {
	switch {
	case name == wire.LentSigner && w.settings.AllowSigning:
		return w.sign
	case name == wire.LentAgent && w.settings.AllowSSHAgent:
		return w.relayAgent
	}
	return nil
}

// sign passes one request to the signer, which judges the object. No signature leaves unrecorded.
func (w *site) sign(ctx context.Context, shell net.Conn) {
	w.lending.signing.Lock()
	defer w.lending.signing.Unlock()
	_ = shell.SetReadDeadline(time.Now().Add(10 * time.Second)) // a stopped command must not hold up the next
	var asked wire.SignRequest
	if json.NewDecoder(io.LimitReader(shell, 2*wire.MaxSigned)).Decode(&asked) != nil {
		return
	}
	made, err := service[wire.Signature](ctx, w, policy.Signer(), wire.ToolSign, asked)
	if err != nil {
		made = wire.Signature{Refusal: err.Error()}
	}
	if err := record(w, ledger.Supervisor, kindSignature, "", signatureRecord{
		Format: fmt.Sprintf("%.20s", asked.Format), Key: fmt.Sprintf("%.1000s", asked.Key), SHA256: fmt.Sprintf("%x", sha256.Sum256(asked.Object)),
		Kind: fmt.Sprintf("%.20s", made.Kind), Subject: fmt.Sprintf("%.200s", made.Subject), Refusal: made.Refusal,
	}); err != nil {
		made = wire.Signature{Refusal: err.Error()}
	}
	_ = json.NewEncoder(shell).Encode(made) // the command may be gone
}

// relayAgent passes requests to the user's ssh-agent, if they list keys or use one.
func (w *site) relayAgent(ctx context.Context, shell net.Conn) {
	agent, err := new(net.Dialer).DialContext(ctx, "unix", w.agentSocket())
	if err != nil {
		w.console.warn("cannot reach your ssh-agent: " + err.Error())
		return
	}
	defer agent.Close()
	defer context.AfterFunc(ctx, func() { _ = agent.Close() })()
	for err == nil {
		var request []byte
		if request, err = readFramed(shell); err != nil {
			return
		}
		use := judgeAgentRequest(request[4:])
		answer := []byte{0, 0, 0, 1, 5} // SSH_AGENT_FAILURE
		if err = record(w, ledger.Supervisor, kindAgentUse, "", use); err == nil && use.Request != "refused" {
			if _, err = agent.Write(request); err == nil {
				answer, err = readFramed(agent)
			}
		}
		if err == nil {
			_, err = shell.Write(answer)
		}
	}
}

// judgeAgentRequest names a request. Binding a session only lets the agent check a key's own limits on hosts.
func judgeAgentRequest(request []byte) agentRecord {
	for name, start := range map[string]string{"sign": "\x0d", "bind": "\x1b\x00\x00\x00\x18session-bind@openssh.com"} {
		if rest, ok := strings.CutPrefix(string(request), start); ok {
			if key, err := readFramed(strings.NewReader(rest)); err == nil {
				sum := sha256.Sum256(key[4:])
				return agentRecord{name, "SHA256:" + base64.RawStdEncoding.EncodeToString(sum[:])}
			}
		}
	}
	if string(request) == "\x0b" {
		return agentRecord{Request: "list"}
	}
	return agentRecord{Request: "refused"}
}

// readFramed returns one of the agent protocol's strings, with the four bytes of its length.
func readFramed(from io.Reader) ([]byte, error) {
	frame := make([]byte, 4)
	if _, err := io.ReadFull(from, frame); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(frame)
	if size > 256<<10 { // OpenSSH's own limit
		return nil, errors.New("the message is too long")
	}
	frame = append(frame, make([]byte, size)...)
	_, err := io.ReadFull(from, frame[4:])
	return frame, err
}
