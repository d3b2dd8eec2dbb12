// Command odd is a plugin that calls plugin.Serve itself, and misbehaves when it is asked to.
package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/hashicorp/go-plugin"

	"bulkhead/workers/sdk/tool"
)

type args struct {
	What string `json:"what"`
	With string `json:"with,omitempty"`
}

// stderr is the real one, which plugin.Serve replaces.
var stderr = os.Stderr

func act(ctx context.Context, a args) (string, error) {
	lot := strings.Repeat("x", 1<<16)
	for {
		switch a.What {
		case "hang":
			select {}
		case "exit":
			os.Exit(3)
		case "print":
			fmt.Println(lot)
		case "progress":
			tool.Progress(ctx, lot)
		case "large":
			return strings.Repeat(lot, 200), nil
		case "log": // a stock client panics at this line
			fmt.Fprintln(stderr, `{"@message":1}`)
			fmt.Println(lot, lot)
			return "logged", nil
		case "secret":
			return fmt.Sprintf("%d: %s", len(os.Getenv(a.With)), os.Getenv(a.With)), nil
		case "write":
			return "written", os.WriteFile(a.With, []byte("by a plugin"), 0o644)
		case "get":
			answer, err := http.Get(a.With)
			if err != nil {
				return "", err
			}
			return answer.Status, answer.Body.Close()
		default:
			return "alive", nil
		}
	}
}

func main() {
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: tool.Handshake(),
		Plugins:         tool.PluginSet(tool.New("act", "Acts.", act)),
		GRPCServer:      plugin.DefaultGRPCServer,
	})
}
