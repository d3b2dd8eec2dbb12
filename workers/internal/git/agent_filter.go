package git

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"slices"

	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// The ssh-agent's messages, or how they begin.
const (
	agentFailure = "\x05"
	agentSuccess = "\x06"
	agentList    = "\x0b"
	agentSign    = "\x0d"
	agentBind    = "\x1b\x00\x00\x00\x18session-bind@openssh.com"
)

// These are OpenSSH's own limits.
const (
	maxAgentMessage = 256 << 10
	maxBindings     = 16
)

// reachAgent runs in the signer, so that an agent is not announced in vain.
func reachAgent(ctx context.Context, _ sdk.Call, _ struct{}) (bool, error) {
	_, err := askAgent(ctx, nil)
	switch {
	case err == nil:
		return true, nil
	case socketsRefused():
		return false, errors.New("it needs a socket\n" + noSockets)
	}
	return false, errors.New("none answers at SSH_AUTH_SOCK, or that lies where commands can write\nStart ssh-agent, and add your key with ssh-add.")
}

// useAgent runs in the signer, and passes on a request that lists keys or uses one.
func useAgent(ctx context.Context, _ sdk.Call, asked agentRequest) (wire.Loan, error) {
	use := judge(asked.Message)
	if len(asked.Bindings) > maxBindings || slices.ContainsFunc(asked.Bindings, func(m []byte) bool { return judge(m).Request != "bind" }) {
		use = agentRecord{Request: "refused"}
	}
	if use.Request == "refused" {
		return lend(use, []byte(agentFailure), nil)
	}
	reply, err := askAgent(ctx, append(asked.Bindings, asked.Message))
	return lend(use, reply, err)
}

// askAgent returns the reply to the last of the messages.
func askAgent(ctx context.Context, messages [][]byte) (reply []byte, err error) {
	agent, err := new(net.Dialer).DialContext(ctx, "unix", os.Getenv("SSH_AUTH_SOCK"))
	if err != nil {
		return nil, err
	}
	defer agent.Close()
	defer context.AfterFunc(ctx, func() { _ = agent.Close() })()
	for _, message := range messages {
		if err := writeFramed(agent, message); err != nil {
			return nil, err
		}
		if reply, err = readFramed(agent); err != nil {
			return nil, err
		}
	}
	return reply, nil
}

// judge names a message. Binding a session only lets the agent check a key's own limits on hosts.
func judge(message []byte) agentRecord {
	for name, start := range map[string]string{"sign": agentSign, "bind": agentBind} {
		if rest, ok := bytes.CutPrefix(message, []byte(start)); ok {
			if key, err := readFramed(bytes.NewReader(rest)); err == nil {
				sum := sha256.Sum256(key)
				return agentRecord{name, "SHA256:" + base64.RawStdEncoding.EncodeToString(sum[:])}
			}
		}
	}
	if string(message) == agentList {
		return agentRecord{Request: "list"}
	}
	return agentRecord{Request: "refused"}
}

// readFramed reads one of the protocol's strings, which follows its length.
func readFramed(from io.Reader) ([]byte, error) {
	var size uint32
	if err := binary.Read(from, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > maxAgentMessage {
		return nil, errors.New("the message is too long")
	}
	message := make([]byte, size)
	_, err := io.ReadFull(from, message)
	return message, err
}

func writeFramed(to io.Writer, message []byte) error {
	_, err := to.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(message))), message...))
	return err
}
