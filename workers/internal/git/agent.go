package git

import (
	"context"
	"net"
	"os"
	"path/filepath"

	"bulkhead/workers/internal/forward"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// offerAgent serves SSH_AUTH_SOCK for as long as the worker lives. The shell is
// of use without it, so the answer is what went wrong, and the call succeeds.
func offerAgent(_ context.Context, call sdk.Call, _ struct{}) (string, error) {
	const failed = "cannot lend your ssh-agent: "
	dir, err := os.MkdirTemp("", "ssh")
	if err != nil {
		return failed + err.Error(), nil
	}
	path := filepath.Join(dir, "agent")
	listener, err := net.Listen("unix", path)
	if err != nil {
		return failed + err.Error(), nil
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relayAgent(client, call.Dial)
		}
	}()
	return "", os.Setenv("SSH_AUTH_SOCK", path)
}

func relayAgent(client net.Conn, dial sdk.Dialer) {
	defer client.Close()
	var bindings [][]byte
	for message, err := readFramed(client); err == nil; message, err = readFramed(client) {
		supervisor, err := forward.Dial(context.Background(), dial, wire.LentAgent+wire.OwnDomain+":1")
		if err != nil {
			return
		}
		reply, err := borrow[[]byte](supervisor, agentRequest{bindings, message})
		if err != nil || writeFramed(client, reply) != nil {
			return
		}
		if judge(message).Request == "bind" && string(reply) == agentSuccess {
			bindings = append(bindings, message)
		}
	}
}
