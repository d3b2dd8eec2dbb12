package history

import (
	"fmt"
	"slices"
	"strings"

	"bulkhead/supervisor/api"
)

// match turns what a user typed into one of ids: that id, or else the only one with that name or start.
func match(typed string, ids []string, nameOf func(id string) string) (string, error) {
	want := strings.ToLower(strings.Join(strings.Fields(typed), " "))
	for _, fits := range []func(string) bool{
		func(id string) bool { return id == want },
		func(id string) bool { return strings.ToLower(nameOf(id)) == want },
		func(id string) bool { return strings.HasPrefix(id, want) },
	} {
		found := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return want == "" || !fits(id) })
		if len(found) == 1 {
			return found[0], nil
		} else if len(found) > 1 {
			return "", &api.Error{Message: fmt.Sprintf("%.80q fits %d sessions, such as %s and %s\nGive the whole id.", typed, len(found), found[0], found[1]), Usage: true}
		}
	}
	return "", &api.Error{Message: fmt.Sprintf("there is no session %.80q\n`bulkhead sessions list --all` lists them.", typed), Usage: true}
}
