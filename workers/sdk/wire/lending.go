package wire

import "encoding/json"

// What the shell can borrow, each at its name followed by OwnDomain. It sends one
// JSON value, which goes to the signer's service of that name, and gets a Loan.
const (
	LentSigner = "sign"
	LentAgent  = "ssh-agent"
)

// ToolOfferAgent fails in a signer that cannot reach the ssh-agent. The shell sets
// SSH_AUTH_SOCK, and answers with what went wrong, if anything.
const ToolOfferAgent = "offer_agent"

// Loan is the signer's answer to a request to use one of the user's keys.
type Loan struct {
	// Use is the ledger's account of the request.
	Use   json.RawMessage `json:"use,omitempty"`
	Reply json.RawMessage `json:"reply,omitempty"`
	// Refusal says why there is no Reply.
	Refusal string `json:"refusal,omitempty"`
}
