package models

import "strings"

// IDs lists the models that the table has for a provider.
func IDs(provider string) (ids []string) {
	for line := range strings.Lines(table) {
		if rest, found := strings.CutPrefix(line, provider+"\t"); found {
			id, _, _ := strings.Cut(rest, "\t")
			ids = append(ids, id)
		}
	}
	return ids
}
