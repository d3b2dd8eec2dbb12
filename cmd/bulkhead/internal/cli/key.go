package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/keys"
)

// envFile is --env-file. It is read once, since it may be a pipe.
type envFile struct {
	path string
	keys map[string]string
}

func (c *console) addKeyCommands(root *cobra.Command) {
	root.PersistentFlags().StringVar(&c.envFile.path, "env-file", "", "take keys, and nothing else, from the dotenv `FILE`")
	root.AddCommand(c.setupCommand(), c.loginCommand(), c.logoutCommand(), &cobra.Command{
		Use:    "key-helper",
		Short:  "Answer the supervisor's question for a key",
		Hidden: true,
		Args:   takes(0, 0),
		RunE:   func(*cobra.Command, []string) error { return keys.Help(c.interruptible(), c.stdin, c.stdout) },
	})
}

func (c *console) envFileKeys() (map[string]string, error) {
	file := &c.envFile
	if file.path == "" || file.keys != nil {
		return file.keys, nil
	}
	settings, err := keys.LoadSettings(c.flags.Flags)
	if err != nil {
		return nil, err
	}
	if file.keys, err = settings.ReadEnvFile(file.path); err != nil {
		return nil, usageError("--env-file: " + err.Error())
	} else if len(file.keys) == 0 {
		c.warn(fmt.Sprintf("%s has no key that Bulkhead knows\nOnly the providers' variables, and the one that key_env names, are taken from it.", file.path))
	}
	return file.keys, nil
}

// supervisorEnv is what --env-file adds to the supervisor's environment: its keys, and a pattern that hides
// it from workers. The console's own stays as it was, so an editor or a `!!` command does not get them.
func (c *console) supervisorEnv() (env []string, _ error) {
	found, err := c.envFileKeys()
	if err != nil || c.envFile.path == "" {
		return nil, err
	}
	for name, key := range found {
		env = append(env, name+"="+key)
	}
	inside, err := filepath.Rel(realPath(cmp.Or(c.flags.Workspace, ".")), realPath(c.envFile.path))
	if err == nil && filepath.IsLocal(inside) && c.flags.Remote == "" {
		env = append(env, "BULKHEAD_HIDE="+strings.TrimLeft(os.Getenv("BULKHEAD_HIDE")+",/"+patternFor(filepath.ToSlash(inside)), ", "))
	}
	return env, nil
}

// patternFor matches a path. Where a byte would mean something in a pattern or a variable's list, any will do.
func patternFor(path string) string {
	return strings.Map(func(c rune) rune {
		if c <= ' ' || strings.ContainsRune(`,*[]{}\`, c) {
			return '?'
		}
		return c
	}, path)
}
