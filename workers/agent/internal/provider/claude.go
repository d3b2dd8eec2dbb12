package provider

import (
	"cmp"
	"strconv"
	"strings"
)

type thinking struct {
	Type    string `json:"type"`
	Budget  int    `json:"budget_tokens,omitempty"`
	Display string `json:"display,omitempty"`
}

type outputConfig struct {
	Effort string `json:"effort"`
}

// claudeVersion reads an id such as claude-opus-4-6 as "opus" and 406. It is
// zero for an id of any other form, which takes in every model before Claude 4.
func claudeVersion(id string) (family string, version int) {
	_, name, _ := strings.Cut(id, "claude-")
	words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("-.@:", r) })
	if len(words) < 2 || words[0][0] <= '9' {
		return "", 0
	}
	if name == "mythos-preview" {
		return "mythos", 500
	}
	major, _ := strconv.Atoi(words[1])
	version = major * 100
	if len(words) > 2 && len(words[2]) <= 2 { // longer is a date
		minor, _ := strconv.Atoi(words[2])
		version += minor
	}
	return words[0], version
}

func claudeMaxTokens(config Config) int {
	limit := cmp.Or(config.Info.MaxOutput, 8192)
	_, version := claudeVersion(config.Model.ID)
	switch {
	case version >= 407:
		limit = 64_000
	case version >= 400:
		limit = 32_000 // more would take too much of a 200,000-token window
	}
	return cmp.Or(config.Model.MaxOutputTokens, limit)
}

// claudeThinking picks the form that the model takes: adaptive from 4.6 on, and
// a budget before it and for unknown models, which think only when asked to.
func claudeThinking(id, level string, maxTokens int) (*thinking, *outputConfig) {
	family, version := claudeVersion(id)
	if version < 406 {
		budget := min(map[string]int{"low": 2048, "medium": 8192, "high": 24_000}[level], maxTokens*3/4)
		if budget < 1024 {
			return nil, nil
		}
		return &thinking{Type: "enabled", Budget: budget}, nil
	}
	adaptive := &thinking{Type: "adaptive", Display: "summarized"}
	switch {
	case level == "":
		return adaptive, nil
	case level != "off":
		return adaptive, &outputConfig{level}
	case version < 500:
		return nil, nil
	case version == 500 && (family == "opus" || family == "sonnet"):
		return &thinking{Type: "disabled"}, nil
	}
	// The rest refuse to have thinking disabled.
	return adaptive, &outputConfig{"low"}
}
