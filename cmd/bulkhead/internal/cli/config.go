package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/userfile"
	"bulkhead/supervisor/api"
	"bulkhead/supervisor/api/client"
	"bulkhead/workers/config"
	"bulkhead/workers/sdk/wire"
)

// userSetting returns a setting that is text, from its variable or the user's file. It needs no supervisor.
func userSetting(key string) string { return userfile.Text(key) }

// setUserSetting writes one setting to the user's file. An empty value takes it out.
func setUserSetting(key, value string) error {
	name, err := config.Name(key)
	if err == nil && value != "" {
		value, err = config.Literal(name, userfile.Home(), value)
	}
	if err != nil {
		return usageError(err.Error())
	}
	return userfile.Change(func(file string, content []byte) ([]byte, error) { return config.Edit(file, content, name, value) })
}

func (c *console) configCommand() *cobra.Command {
	set := &cobra.Command{
		Use:   "set KEY VALUE...",
		Short: "Check a value, and write it to your file",
		Long:  "Check a value, and write it to your file. All else in the file stays as it is.\nSeveral values make a list, and one may be TOML. Put -- before a value that begins with a hyphen.",
		Example: "  bulkhead config set profile write\n  bulkhead config set allow_host @packages github.com\n" +
			"  bulkhead config set price '{input = 3, output = 15}'",
		Args: takes(2, 1001),
		RunE: func(_ *cobra.Command, args []string) error { return c.changeSetting(args[0], args[1:]) },

		ValidArgsFunction: completeSetting,
	}
	unset := &cobra.Command{
		Use:   "unset KEY",
		Short: "Take a setting out of your file",
		Args:  takes(1, 1),
		RunE:  func(_ *cobra.Command, args []string) error { return c.changeSetting(args[0], nil) },

		ValidArgsFunction: firstArgument(completeSetting),
	}
	path := &cobra.Command{
		Use:   "path",
		Short: "Print the path of your file",
		Args:  takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			file, err := userfile.Path()
			return c.print(file+"\n", err)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	return group("config", "Show and change settings", c.configGetCommand(), set, unset, path)
}

// completeSetting offers the keys, and then what the key's flag would.
func completeSetting(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return config.Keys(), cobra.ShellCompDirectiveNoFileComp
	} else if complete, ok := cmd.GetFlagCompletionFunc(strings.ReplaceAll(args[0], "_", "-")); ok {
		return complete(cmd, args, typed)
	}
	return nil, cobra.ShellCompDirectiveDefault
}

// changeSetting takes a setting out if there are no words.
func (c *console) changeSetting(key string, words []string) error {
	name, err := config.Name(key)
	var literal string
	if err == nil && words != nil {
		literal, err = config.Literal(name, userfile.Home(), words...)
	}
	if err != nil {
		return usageError(err.Error())
	}
	var remaining error
	err = userfile.Change(func(file string, old []byte) ([]byte, error) {
		content, err := config.Edit(file, old, name, literal)
		if err != nil {
			return nil, usageError(err.Error())
		}
		remaining = c.judge(file, content)
		if _, judged := errors.AsType[*api.Error](remaining); remaining != nil && !judged {
			return nil, fmt.Errorf("cannot check the change to %s: %w\nIt is as it was.", file, remaining)
		}
		// A file with two faults must be mendable one at a time.
		if remaining != nil && literal != "" {
			if alone := c.judge(file, []byte(name+" = "+literal)); alone != nil {
				return nil, usageError(strings.TrimPrefix(alone.Error(), file+":1: "))
			} else if c.judge(file, old) == nil {
				return nil, remaining
			}
		}
		return content, nil
	})
	if err != nil {
		return err
	}
	if remaining != nil {
		c.warn("your settings still have a fault\n" + remaining.Error())
	}
	if own, err := userfile.Read(api.Flags{}); err == nil {
		for _, note := range own.Notes { // what the administrator's policy passes over
			c.warn(note)
		}
		switch value := config.Text([]config.Layer{own.File}, name); {
		case name == "provider" && value != "":
			err = policyInForce().PermitsProvider(value)
		case name == "model" && value != "":
			err = policyInForce().PermitsModel(value)
		}
		if err != nil {
			c.warn(err.Error())
		}
	}
	if variable := "BULKHEAD_" + strings.ToUpper(name); os.Getenv(variable) != "" {
		c.warn(variable + " is set too\nSee what holds with `bulkhead config get " + name + "`.")
	}
	return nil
}

// judge has a supervisor, in a folder of its own, say what it would refuse in the user's file.
// Only it reads hosts, rules and proxies, and knows which variables hold keys.
func (c *console) judge(file string, content []byte) error {
	if _, err := config.Read(wire.SettingsText{File: file, Content: content, Home: userfile.Home()}); err != nil {
		return usageError(err.Error())
	}
	dir, err := os.MkdirTemp("", "bulkhead-config-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	trial := filepath.Join(dir, "bulkhead", "config.toml")
	if err := errors.Join(os.Mkdir(filepath.Dir(trial), 0o700), os.WriteFile(trial, content, 0o600)); err != nil {
		return err
	}
	env := []string{"XDG_CONFIG_HOME=" + dir}
	for _, variable := range config.Variables() {
		env = append(env, variable+"=")
	}
	hello := api.Hello{Build: wire.Build(), Role: api.Owner, Flags: api.Flags{Workspace: dir}}
	supervisor, err := client.Start(hello, c.stderr, env...)
	if err != nil {
		return err
	}
	defer supervisor.Close()
	// With no session open this does nothing, but a fault in the settings is reported first.
	_, err = c.request(context.Background(), supervisor, api.Request{Configure: &api.Flags{}}, api.EventSession)
	if fault, ok := errors.AsType[*api.Error](err); !ok {
		return err
	} else if fault.Usage {
		return usageError(strings.ReplaceAll(fault.Message, trial, file))
	}
	return nil
}
