package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"bulkhead/workers/sdk/wire"
)

// Describe sets out, for a model, the settings in force among those that are shown: one, or with no key all.
func Describe(given wire.Settings, shown []string, key string) (string, error) {
	withheld := slices.DeleteFunc(Keys(), func(name string) bool { return slices.Contains(shown, name) })
	switch key = strings.ReplaceAll(strings.ToLower(strings.Trim(key, " -")), "-", "_"); {
	case key == "":
	case slices.Contains(withheld, key):
		return "", fmt.Errorf("%s is never shown to the model\nThe user can see it with `bulkhead config`.", key)
	case !slices.Contains(shown, key):
		return "", fmt.Errorf("there is no setting named %.64q\nThe nearest is %s.", key, nearest(key))
	case len(given[key]) == 0:
		return key + " is not set.", nil
	default:
		return describe(key, given[key]), nil
	}
	var out strings.Builder
	var unset []string
	for _, name := range slices.Sorted(slices.Values(shown)) {
		if len(given[name]) == 0 {
			unset = append(unset, name)
		} else {
			out.WriteString(describe(name, given[name]))
		}
	}
	fmt.Fprintf(&out, "Not set: %s.\nNever shown: %s.\n", strings.Join(unset, ", "), strings.Join(withheld, ", "))
	return out.String(), nil
}

// describe gives the highest layer's value, or each layer's where they add up.
func describe(name string, layers []wire.Setting) string {
	isList, sign := bytes.HasPrefix(layers[0].Value, []byte("[")), "="
	if adds := name == "diagnostics" || name == "debuggers" || isList && name != "tools" && name != "side_jobs"; !adds {
		layers = layers[len(layers)-1:]
	}
	// A rule or a command may have an address in it too.
	login := regexp.MustCompile(`://[^/\s"]*@`)
	var out strings.Builder
	for _, set := range layers {
		value := string(set.Value)
		if strings.HasSuffix(name, "_url") {
			value = originOf(as[string](set))
		}
		fmt.Fprintf(&out, "%s %s %s  # %s\n", name, sign, login.ReplaceAllString(value, "://"), set.Origin)
		sign = "+="
	}
	return out.String()
}

// originOf leaves out every part of an address in which people put a key.
func originOf(address string) string {
	to, err := url.Parse(address)
	if err != nil || to.Host == "" {
		return `"…"`
	}
	origin := to.Scheme + "://" + to.Host
	if strings.Trim(to.Path, "/") != "" || to.RawQuery != "" {
		origin += "/…"
	}
	quoted, _ := json.Marshal(origin) // it is only text
	return string(quoted)
}
