package settings

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"bulkhead/supervisor/internal/egress"
	"bulkhead/workers/sdk/wire"
)

// readPatience is how long the reader may take.
const readPatience = 30 * time.Second

// placeEndings end the names of the providers' own variables for an address. No key's has one.
var placeEndings = []string{"_BASE_URL", "_ENDPOINT", "_REGION", "_LOCATION", "_PROJECT", "_PROJECT_ID"}

// read has a process of the worker program parse the text, and returns once that has ended.
// Of env it is given only the variables that are settings.
func read(program string, text wire.SettingsText, env environment) (answer wire.SettingsRead, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), readPatience)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, wire.SettingsRole)
	cmd.Env = []string{"GOMAXPROCS=1"}
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err = cmp.Or(inErr, outErr, cmd.Start()); err == nil {
		answer, err = converse(in, out, text, env)
		cancel()
		_ = cmd.Wait() // it has answered, or err says that it has not
	}
	if err != nil {
		return answer, fmt.Errorf("%s did not read the settings: %w\nInstall all the programs together.", program, err)
	} else if answer.Fault != "" {
		return answer, usage("%.2000s", answer.Fault)
	}
	return answer, cmp.Or(checkAddresses(answer.File), checkAddresses(answer.Variables), checkAddresses(answer.Flags))
}

func converse(in io.Writer, out io.Reader, text wire.SettingsText, env environment) (answer wire.SettingsRead, err error) {
	answers := json.NewDecoder(io.LimitReader(out, wire.MaxMessage))
	var names []string
	if err := answers.Decode(&names); err != nil {
		return answer, err
	}
	text.Variables = map[string]string{}
	for _, name := range names {
		if strings.HasPrefix(name, "BULKHEAD_") || slices.ContainsFunc(placeEndings, func(end string) bool { return strings.HasSuffix(name, end) }) {
			text.Variables[name] = env.get(name)
		}
	}
	if err := json.NewEncoder(in).Encode(text); err != nil {
		return answer, err
	}
	err = answers.Decode(&answer)
	return answer, err
}

// checkAddresses reads hosts with the code that will dial them, and puts rules in their one spelling.
func checkAddresses(l layer) error {
	for _, name := range []string{"allow_host", "allow_from_remote"} {
		set := l[name]
		rules := as[[]string](set)
		for i, text := range rules {
			if strings.EqualFold(text, Packages) && name == "allow_host" {
				rules[i] = Packages
			} else if rule, err := egress.ParseRule(text); err != nil {
				return usage("%s: bad %s: %v", set.Origin, name, err)
			} else {
				rules[i] = rule.String()
			}
		}
		if rules != nil {
			l[name] = settingOf(rules, set.Origin)
		}
	}
	if set, ok := l["proxy"]; ok {
		if _, err := egress.ParseProxy(as[string](set)); err != nil {
			return usage("%s: bad proxy: %v", set.Origin, err)
		}
	}
	for name, fields := range as[map[string]map[string]string](l["credentials"]) {
		to, err := wire.BaseURL(fields["url"])
		if err == nil {
			_, err = egress.HostOf(to)
		}
		if err != nil {
			return usage("%s: bad credentials: %.80q: url must be an https:// or http:// address, with no user or query", l["credentials"].Origin, name)
		}
	}
	return nil
}
