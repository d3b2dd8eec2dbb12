// Command manual writes the man pages and the completion scripts of bulkhead, laid
// out as under PREFIX/share. It is a program of its own, so that the console links none of it.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/cli"
)

func main() {
	out := flag.String("out", "", "the `folder` to write to")
	version := flag.String("version", "dev", "the version in each page's footer")
	epoch := flag.Int64("epoch", time.Now().Unix(), "the pages' date, in `seconds` since 1970")
	flag.Parse()
	if *out == "" || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := write(*out, edition{*version, time.Unix(*epoch, 0)}); err != nil {
		fmt.Fprintln(os.Stderr, "manual:", err)
		os.Exit(1)
	}
}

func write(out string, e edition) error {
	root := cli.Commands()
	files, err := completions(root)
	if err != nil {
		return err
	}
	for _, cmd := range documented(root) {
		files["man/man1/"+pageName(cmd)+".1"] = []byte(page(cmd, e))
	}
	for name, content := range files {
		path := filepath.Join(out, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// completions are what `bulkhead completion` prints, each under the name that its shell looks for.
func completions(root *cobra.Command) (map[string][]byte, error) {
	files := map[string][]byte{}
	for name, generate := range map[string]func(io.Writer) error{
		"bash-completion/completions/bulkhead":    func(w io.Writer) error { return root.GenBashCompletionV2(w, true) },
		"zsh/site-functions/_bulkhead":            root.GenZshCompletion,
		"fish/vendor_completions.d/bulkhead.fish": func(w io.Writer) error { return root.GenFishCompletion(w, true) },
		"pwsh/completions/bulkhead.ps1":           root.GenPowerShellCompletionWithDesc,
	} {
		var script bytes.Buffer
		if err := generate(&script); err != nil {
			return nil, err
		}
		files[name] = script.Bytes()
	}
	return files, nil
}

// documented lists cmd and each command below it that its help shows.
func documented(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range subcommands(cmd) {
		all = append(all, documented(sub)...)
	}
	return all
}

func subcommands(cmd *cobra.Command) (shown []*cobra.Command) {
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			shown = append(shown, sub)
		}
	}
	return shown
}
