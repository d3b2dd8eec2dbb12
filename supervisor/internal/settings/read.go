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

	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/sdk/wire"
)

// readPatience is how long the reader may take.
const readPatience = 30 * time.Second

// placeEndings end the names of the providers' own variables for an address. No key's has one.
var placeEndings = []string{"_BASE_URL", "_ENDPOINT", "_REGION", "_LOCATION", "_PROJECT", "_PROJECT_ID"}

// read has a process of the worker program parse the text, and returns once that has ended.
// Of env it is given only the variables that are settings, and the names of keys.
func read(program string, text resolved.Request, env environment) (answer resolved.Answer, err error) {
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
	} else if answer.Broken {
		return answer, fmt.Errorf("%.2000s", answer.Fault)
	} else if answer.Fault != "" {
		return answer, usage("%.2000s", answer.Fault)
	}
	return answer, nil
}

func converse(in io.Writer, out io.Reader, text resolved.Request, env environment) (answer resolved.Answer, err error) {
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
	for name := range env {
		if strings.HasSuffix(name, "_API_KEY") && env.get(name) != "" {
			text.Keys = append(text.Keys, name)
		}
	}
	if err := json.NewEncoder(in).Encode(text); err != nil {
		return answer, err
	}
	err = answers.Decode(&answer)
	return answer, err
}
