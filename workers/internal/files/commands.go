package files

import (
	"context"
	"strings"

	"bulkhead/workers/internal/scope"
	"bulkhead/workers/internal/text"
)

const (
	commandsPath = ".bulkhead/commands"
	maxCommands  = 100
	maxCommand   = 16 << 10
)

// Commands reads the project's slash commands, by name. One that cannot be read as text is left out.
func Commands(ctx context.Context, granted scope.Scope) map[string]string {
	place, err := granted.ForRead(commandsPath)
	if err != nil {
		return nil
	}
	defer place.Close()
	names, _, _ := firstNames(ctx, granted, place) // most projects have no such folder
	commands := map[string]string{}
	for _, name := range names {
		stem := len(name) - len(".md")
		if stem <= 0 || !strings.EqualFold(name[stem:], ".md") || len(commands) == maxCommands {
			continue
		}
		if content, err := loadPath(granted, commandsPath+"/"+name, maxCommand); err == nil {
			if body, _, err := text.Decode(content); err == nil {
				commands[name[:stem]] = text.View(body)
			}
		}
	}
	return commands
}
