//go:build linux

package serve

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/typescript"
)

func TestTheUsersServersAreOfferedWithTheirImages(t *testing.T) {
	u := keyless(t)
	u.Settings("[mcp.files]\nread = ['.']\ncommand = " + quoted(harness.Need(t, "node"), "-e", typescript.Server) + "\n")
	note := u.Write("note.txt", "a note")
	a := connect(t, u, "--profile", "write")
	harness.Eventually(t, "the server's tool", func() bool {
		listed, _ := a.ListTools(t.Context(), nil)
		return listed != nil && strings.Contains(fmt.Sprint(names(listed.Tools)), "mcp__files__peek")
	})
	result, err := a.CallTool(t.Context(), params("mcp__files__peek", "path", note))
	if harness.Has(t, text(result, err), "ok: ", "a note"); t.Failed() || len(result.Content) != 2 {
		t.Fatalf("%+v", result)
	}
	if image := result.Content[1].(*mcp.ImageContent); image.MIMEType != "image/png" || base64.StdEncoding.EncodeToString(image.Data) != typescript.Image {
		t.Errorf("%+v", image)
	}
	harness.Has(t, connect(t, u).call("mcp__files__peek", "path", note), "error: refused", "--profile write")
}

func names(tools []*mcp.Tool) (all []string) {
	for _, tool := range tools {
		all = append(all, tool.Name)
	}
	return all
}

// Only with no sandbox can the inner Bulkhead see the programs and the settings that make a loop.
func TestBulkheadAsItsOwnServerIsSkipped(t *testing.T) {
	u := keyless(t)
	u.Settings(fmt.Sprintf("sandbox = 'off'\n[mcp.self]\ncommand = %s\n",
		quoted("env", "HOME="+u.Home, "XDG_CONFIG_HOME="+u.Home+"/.config", filepath.Join(harness.Bin(t), "bulkhead"), "mcp", "serve", "--workspace", u.Workspace)))
	e := startRaw(t, u)
	harness.Eventually(t, "the server to be skipped", func() bool {
		_, log := e.Output()
		return strings.Contains(log, "mcp__self is skipped")
	})
	_, log := e.Output()
	harness.Has(t, log, "Bulkhead cannot be its own MCP server")
	e.call(2, "list_dir", "{}")
	e.await(`"id":2,"result"`)
}
