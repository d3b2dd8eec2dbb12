package files

import (
	"context"
	"fmt"
	"strings"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/internal/scope"
)

const (
	commandsPath = ".bulkhead/commands"
	maxCommands  = 500
	// maxCommandsText bounds them together, which go in one message.
	maxCommandsText = 1 << 20
	maxWarnings     = 10
)

// Commands reads the project's slash commands, by name, and warns of the first few that it leaves out.
func Commands(ctx context.Context, granted scope.Scope) (commands map[string]string, warnings []string) {
	place, err := granted.ForRead(commandsPath)
	if err != nil || place.Info == nil {
		if err == nil {
			place.Close()
		}
		if saved := InAnotherCase(granted, commandsPath); saved != "" {
			return nil, []string{saved + " was left out: its name must be in small letters"}
		}
		return nil, nil
	}
	defer place.Close()
	names, total, _ := firstNames(ctx, granted, place) // most projects have no such folder
	if total > maxCommands {
		names = names[:min(len(names), maxCommands)]
		warnings = append(warnings, fmt.Sprintf("%s has over %d entries, and the rest are left out", commandsPath, maxCommands))
	}
	commands, left := map[string]string{}, maxCommandsText
	for _, name := range names {
		stem, path := len(name)-len(".md"), commandsPath+"/"+name
		if stem <= 0 || !strings.EqualFold(name[stem:], ".md") {
			continue
		}
		file, err := ReadProse(granted, path, relayed.MaxCommand)
		if err == nil && len(file.Text) > left {
			err = fmt.Errorf("the project's commands together are over the limit of %s", size(maxCommandsText))
		}
		if err == nil {
			commands[name[:stem]], left = file.Text, left-len(file.Text)
		}
		warnings = append(warnings, file.warnings(scope.Quote(path), err)...)
	}
	return commands, warnings[:min(len(warnings), maxWarnings)]
}
