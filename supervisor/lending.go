package supervisor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"bulkhead/policy"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/supervisor/internal/pool"
	"bulkhead/workers/sdk/wire"
)

// The bodies of these records are the signer's, as wire.Loan's Use.
const (
	kindSignature ledger.Kind = "signature"
	kindAgentUse  ledger.Kind = "ssh_agent"
)

const (
	maxKeyRequest = 2 << 20
	maxKeyRecord  = 32 << 10
)

// lend sets a new shell up for the ssh-agent. Signing needs nothing until it is asked for.
func (w *site) lend(ctx context.Context, shell *pool.Worker) error {
	if !w.settings.AllowSSHAgent {
		return nil
	}
	if _, err := service[bool](ctx, w, policy.Signer(), wire.ToolOfferAgent, struct{}{}); err != nil {
		w.console.warn(fmt.Sprintf("cannot lend your ssh-agent: %.500v", err))
		return nil // the shell is of use without it
	}
	problem, err := serviceOn[string](ctx, w, shell, wire.Scope{}, wire.ToolOfferAgent, struct{}{})
	if err == nil {
		w.console.warn(fmt.Sprintf("%.500s", cmp.Or(problem, "your ssh-agent is lent: commands can log in as you to any allowed host, and sign anything with its keys (--allow-ssh-agent)")))
	}
	return err
}

// lent returns what serves the shell's connections to NAME.bulkhead.invalid, or nil.
func (w *site) lent(name string) func(context.Context, net.Conn) {
	switch {
	case name == wire.LentSigner && w.settings.AllowSigning:
		return func(ctx context.Context, shell net.Conn) { w.useKey(ctx, shell, name, kindSignature) }
	case name == wire.LentAgent && w.settings.AllowSSHAgent:
		return func(ctx context.Context, shell net.Conn) { w.useKey(ctx, shell, name, kindAgentUse) }
	}
	return nil
}

// useKey passes one request to the signer, which judges it. No reply leaves unrecorded.
func (w *site) useKey(ctx context.Context, shell net.Conn, tool string, kind ledger.Kind) {
	w.lending.Lock()
	defer w.lending.Unlock()
	_ = shell.SetReadDeadline(time.Now().Add(10 * time.Second)) // a stopped command must not hold up the next
	var request json.RawMessage
	if json.NewDecoder(io.LimitReader(shell, maxKeyRequest)).Decode(&request) != nil {
		return
	}
	loan, err := service[wire.Loan](ctx, w, policy.Signer(), tool, request)
	if len(loan.Use) > maxKeyRecord {
		err = errors.New("the signer's record is too long")
	} else if err == nil {
		err = record(w, ledger.Supervisor, kind, "", loan.Use)
	}
	if err != nil {
		loan = wire.Loan{Refusal: err.Error()}
	}
	_ = shell.SetWriteDeadline(time.Now().Add(10 * time.Second))
	_ = json.NewEncoder(shell).Encode(loan) // the command may be gone
}
