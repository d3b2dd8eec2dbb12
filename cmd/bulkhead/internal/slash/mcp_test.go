package slash

import (
	"fmt"
	"strings"
	"testing"

	"bulkhead/workers/catalog/extension"
)

func TestAPromptsArgumentsAreNamedOrInOrder(t *testing.T) {
	prompt := extension.Prompt{Arguments: []extension.Argument{{Name: "city"}, {Name: "note"}}}
	for typed, want := range map[string]string{
		"":                        "map[]",
		`"New York" it's x=1 day`: "map[city:New York note:it's x=1 day]",
		`'note=a b' Akron`:        "map[city:Akron note:a b]",
		"city=a note=b c":         "belongs to no argument",
	} {
		if got := fmt.Sprint(promptArguments(prompt, typed)); !strings.Contains(got, want) {
			t.Errorf("%s gave %s", typed, got)
		}
	}
}
