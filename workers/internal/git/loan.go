package git

import (
	"encoding/json"
	"errors"
	"io"

	"bulkhead/workers/sdk/wire"
)

// maxSigned is the most bytes that an object to sign may take.
const maxSigned = 1 << 20

// signRequest asks for a git object's signature.
type signRequest struct {
	// Format is git's gpg.format.
	Format string `json:"format"`
	// Key is git's user.signingKey, or a public key.
	Key    string `json:"key"`
	Object []byte `json:"object"`
}

// signature answers a signRequest.
type signature struct {
	Armored string `json:"armored"`
	// Status is what gpg reported, which git wants to see.
	Status string `json:"status,omitempty"`
}

// agentRequest is one message for the user's ssh-agent. Each travels on a
// connection of its own, so it brings the session bindings that came before it.
type agentRequest struct {
	Bindings [][]byte `json:"bindings,omitempty"`
	Message  []byte   `json:"message"`
}

// signatureRecord is the body of the ledger's "signature" record.
type signatureRecord struct {
	Format string `json:"format"`
	Key    string `json:"key"`
	SHA256 string `json:"sha256"`
	// Object is "commit" or "tag", and Subject the first line of its message.
	Object  string `json:"object,omitempty"`
	Subject string `json:"subject,omitempty"`
	Refusal string `json:"refusal,omitempty"`
}

// agentRecord is the body of the ledger's "ssh_agent" record.
type agentRecord struct {
	// Request is "list", "sign", "bind" or "refused".
	Request string `json:"request"`
	// Key is a fingerprint, as ssh prints it: the user's key for "sign", the server's for "bind".
	Key string `json:"key,omitempty"`
}

// lend is the signer's answer: the reply, unless there was a failure.
func lend[U, R any](use U, reply R, failure error) (loan wire.Loan, err error) {
	if loan.Use, err = json.Marshal(use); err != nil {
		return loan, err
	}
	if failure != nil {
		loan.Refusal = failure.Error()
		return loan, nil
	}
	loan.Reply, err = json.Marshal(reply)
	return loan, err
}

// borrow makes one request on a connection to the supervisor, and closes it.
func borrow[R, A any](conn io.ReadWriteCloser, request A) (reply R, err error) {
	defer conn.Close()
	if err := json.NewEncoder(conn).Encode(request); err != nil {
		return reply, err
	}
	var loan wire.Loan
	if err := json.NewDecoder(conn).Decode(&loan); err != nil {
		return reply, err
	}
	if loan.Refusal != "" {
		return reply, errors.New(loan.Refusal)
	}
	return reply, json.Unmarshal(loan.Reply, &reply)
}
