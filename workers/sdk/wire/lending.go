package wire

// What the shell can borrow, each at its name followed by OwnDomain.
const (
	// LentSigner reads one SignRequest and writes one Signature, as JSON.
	LentSigner = "sign"
	// LentAgent speaks the ssh-agent's protocol.
	LentAgent = "ssh-agent"
)

const (
	// ToolSign has the signer answer a SignRequest with a Signature.
	ToolSign = "sign"
	// ToolOfferAgent has the shell set SSH_AUTH_SOCK. It answers with what went wrong, if anything.
	ToolOfferAgent = "offer_agent"
)

// MaxSigned is the most bytes that an object to sign may take.
const MaxSigned = 1 << 20

// SignRequest asks for a git object's signature.
type SignRequest struct {
	// Format is git's gpg.format.
	Format string `json:"format"`
	// Key is git's user.signingKey, or a public key.
	Key    string `json:"key"`
	Object []byte `json:"object"`
}

// Signature answers a SignRequest.
type Signature struct {
	// Refusal says why there is none.
	Refusal string `json:"refusal,omitempty"`
	Armored string `json:"armored,omitempty"`
	// Status is what gpg reported, which git wants to see.
	Status string `json:"status,omitempty"`
	// Kind is "commit" or "tag", and Subject the first line of its message.
	Kind    string `json:"kind,omitempty"`
	Subject string `json:"subject,omitempty"`
}
