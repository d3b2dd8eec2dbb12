// Command wordcount is an example of a plugin. See docs/plugins.md.
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"bulkhead/workers/sdk/tool"
)

type countArgs struct {
	Path string `json:"path" jsonschema:"a text file, absolute or from the workspace"`
}

func count(ctx context.Context, args countArgs) (string, error) {
	if !filepath.IsAbs(args.Path) {
		args.Path = filepath.Join(tool.Workspace(ctx), args.Path)
	}
	content, err := os.ReadFile(args.Path)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%d words", len(strings.Fields(string(content)))), nil
}

func main() {
	tool.Serve(tool.New("count", "Counts the words in a file.", count))
}
