package mcpserve

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxGreeting is how much of the first message is looked at. Bulkhead's own is far shorter.
const maxGreeting = 64 << 10

// Greeted waits for the other agent's first message, and returns in with nothing taken from it.
// It refuses Bulkhead itself. That must come before a session is opened: the session would start
// the user's MCP servers, this one among them, and so on without end.
func Greeted(in io.Reader) (io.Reader, error) {
	rest := bufio.NewReaderSize(in, maxGreeting)
	first, _ := rest.ReadSlice('\n') // the server meets the same fault
	if strings.EqualFold(clientIn(first), name) {
		return nil, errors.New("Bulkhead cannot be its own MCP server, and has these tools already\nRemove this server from its settings.")
	}
	return io.MultiReader(bytes.NewReader(bytes.Clone(first)), rest), nil
}

// clientIn is the name in an initialize request, or in any request of the protocol that has none.
func clientIn(message []byte) string {
	var request struct {
		Params struct {
			ClientInfo mcp.Implementation         `json:"clientInfo"`
			Meta       map[string]json.RawMessage `json:"_meta"`
		} `json:"params"`
	}
	_ = json.Unmarshal(message, &request) // the server says what is wrong with it
	_ = json.Unmarshal(request.Params.Meta[mcp.MetaKeyClientInfo], &request.Params.ClientInfo)
	return request.Params.ClientInfo.Name
}
