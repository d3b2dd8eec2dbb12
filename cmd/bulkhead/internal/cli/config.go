package cli

import (
	"bulkhead/cmd/bulkhead/internal/userfile"
	"bulkhead/workers/config"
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
