package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/keys"
	"bulkhead/cmd/bulkhead/internal/origins"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/userfile"
	"bulkhead/supervisor/api"
	"bulkhead/workers/config"
)

func (c *console) configGetCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "get [KEY]",
		Short:   "Show settings, and which layer set each",
		Long:    "Show settings, and which layer set each. A value that is not in force is commented out, with the reason.\nParts that could be secret are hidden.",
		Example: "  bulkhead config get\n  bulkhead config get model --provider openai",
		Args:    takes(0, 1),
		RunE:    func(_ *cobra.Command, args []string) error { return c.showSettings(args, asJSON) },

		ValidArgsFunction: firstArgument(completeSetting),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON array")
	return cmd
}

func (c *console) showSettings(args []string, asJSON bool) (err error) {
	var name string
	if len(args) > 0 {
		if name, err = config.Name(args[0]); err != nil {
			return usageError(err.Error())
		}
	}
	own, err := userfile.Read(c.flags.Flags)
	if err != nil {
		return usageError(err.Error())
	}
	project, err := c.projectSettings()
	if err != nil {
		return err
	}
	fromFile, err := c.envFileKeys()
	if err != nil {
		return err
	}
	getenv := func(name string) string { return cmp.Or(fromFile[name], os.Getenv(name)) }
	entries := origins.List(origins.Sources{Own: own, Wanted: project.Wanted, InForce: project.InForce, Getenv: getenv, Stored: storedProvider})
	entries = slices.DeleteFunc(entries, func(e origins.Entry) bool { return name != "" && e.Key != name })
	if asJSON {
		return c.print(show.JSON(append([]origins.Entry{}, entries...), "  "))
	}
	var text strings.Builder
	for _, entry := range entries {
		text.WriteString(show.Line(entry.String()) + "\n")
	}
	if len(entries) == 0 {
		text.WriteString("# " + name + " is not set\n")
	}
	return c.print(text.String(), nil)
}

// tooWide reports whether the workspace would be a folder in which no session starts.
func (c *console) tooWide() bool {
	here, _ := os.Stat(".")
	return c.flags.Workspace == "" && c.flags.Remote == "" && slices.ContainsFunc([]string{userfile.Home(), string(filepath.Separator)}, func(wide string) bool {
		dir, _ := os.Stat(wide)
		return os.SameFile(here, dir)
	})
}

// projectSettings asks the supervisor, since only a worker may read that file.
func (c *console) projectSettings() (api.ProjectSettings, error) {
	if c.tooWide() {
		return api.ProjectSettings{}, nil
	}
	event, err := c.requestOnce(api.Request{Trust: new("")}, api.EventProject)
	if err == nil {
		return *event.Project, nil
	} else if errors.Is(err, context.Canceled) {
		return api.ProjectSettings{}, err
	}
	c.warn("the project's settings are left out, and no session would start here\n" + err.Error())
	return api.ProjectSettings{}, nil
}

// storedProvider is the one that the key helper would name to the supervisor.
func storedProvider() string {
	var out bytes.Buffer
	var answer struct{ Provider string }
	if keys.Help(context.Background(), strings.NewReader("{}"), &out) == nil {
		_ = json.Unmarshal(out.Bytes(), &answer) // failing, it names none
	}
	return answer.Provider
}
