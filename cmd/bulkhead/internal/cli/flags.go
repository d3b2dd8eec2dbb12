package cli

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bulkhead/airgap"
	"bulkhead/cmd/bulkhead/internal/headless"
	"bulkhead/cmd/bulkhead/internal/tui"
	"bulkhead/supervisor/api"
)

// flags holds the command line. What is not given stays zero, so that it does not hide a setting.
type flags struct {
	api.Flags
	open   api.Open
	fresh  bool
	goal   string
	output headless.Format
	debug  bool
	look   tui.Look
	// target is Remote, parsed.
	target airgap.Target
	clean  bool
}

// addSettings adds the flags that every command takes.
func (f *flags) addSettings(root *cobra.Command) {
	set := root.PersistentFlags()
	set.StringVar(&f.Workspace, "workspace", "", "the project's folder, `DIR` (default: the current one; also --project)")
	set.StringVar(&f.Profile, "profile", "", "what runs without asking: `write|ask|minimal` (default ask)")
	set.StringVar(&f.Provider, "provider", "", "anthropic, openai, compatible, or a preset's `NAME`")
	set.StringVar(&f.Model, "model", "", "the model's `ID`")
	set.StringVar(&f.BaseURL, "base-url", "", "the provider's `URL`")
	set.StringVar(&f.Reasoning, "reasoning", "", "how much the model reasons: `off|low|medium|high`")
	set.StringVar(&f.Sandbox, "sandbox", "", "which sandbox: `auto|on|off|BACKEND` (default auto, the strongest that starts)")
	set.StringArrayVar(&f.AllowRead, "allow-read", nil, "let tools read `PATH` (repeatable)")
	set.StringArrayVar(&f.AllowWrite, "allow-write", nil, "let tools change `PATH` (repeatable)")
	set.StringArrayVar(&f.AllowEnv, "allow-env", nil, "show commands the variable `NAME`, or a hidden file such as .env (repeatable)")
	set.StringArrayVar(&f.AllowHost, "allow-host", nil, "let tools connect to `HOST[:PORT]`, or to your registries with @packages (repeatable)")
	set.StringArrayVar(&f.AllowPort, "allow-port", nil, "let commands reach `[INSIDE:]PORT` on this machine's localhost (repeatable)")
	set.StringArrayVar(&f.PublishPort, "publish-port", nil, "open the sandbox's `[HOST:]PORT` on this machine's localhost (repeatable)")
	set.StringArrayVar(&f.Credential, "credential", nil, "let commands use the credential `NAME` without seeing it (repeatable)")
	set.BoolVar(&f.AllowSigning, "allow-signing", false, "let git sign commits and tags with your key, which stays outside")
	set.StringVar(&f.Image, "image", "", "the `IMAGE` that a container or a pod takes its toolchain from")
	set.BoolVar(&f.AllowSSHAgent, "allow-ssh-agent", false, "lend your ssh-agent to commands")
	set.BoolVar(&f.debug, "debug", false, "log to standard error, with secrets redacted")
	root.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "project" {
			name = "workspace"
		}
		return pflag.NormalizedName(name)
	})
	f.addRemote(root)
	completeSettings(root)
}

// addRun adds the flags of a turn.
func (f *flags) addRun(cmd *cobra.Command) {
	f.output = headless.Text
	set := cmd.Flags()
	set.Func("output", "what goes to standard output: `text|json|stream-json` (default text)", func(value string) error {
		if !slices.Contains(formats(), strings.ToLower(value)) {
			return errors.New("use text, json or stream-json")
		}
		f.output = headless.Format(strings.ToLower(value))
		return nil
	})
	set.StringVar(&f.open.Resume, "resume", "", "go on with the session `ID`")
	set.BoolVar(&f.open.Continue, "continue", false, "go on with the workspace's latest session")
	set.BoolVar(&f.fresh, "new", false, "start a new session (the default of run)")
	set.StringVar(&f.goal, "goal", "", "keep the model at work until `TEXT` is true; with no prompt it is the prompt")
	f.addLimits(cmd)
	completeRun(cmd)
}

// addLimits adds the flags that bound what the model does.
func (f *flags) addLimits(cmd *cobra.Command) {
	set := cmd.Flags()
	set.StringVar(&f.Mode, "mode", "", "what the session may do: `chat|plan|agent` (default agent, or as it was left)")
	set.StringSliceVar(&f.Tools, "tools", nil, "offer the model only these tools and toolsets, as a `LIST` with commas")
	set.Func("max-turns", "stop after `N` model requests", func(value string) error {
		n, err := strconv.Atoi(value)
		if err != nil {
			return errors.New("use a whole number")
		}
		f.MaxTurns = &n
		return nil
	})
	set.Func("max-cost", "stop once the model has cost `USD`", func(value string) error {
		usd, err := strconv.ParseFloat(value, 64)
		if err != nil || math.IsNaN(usd) || math.IsInf(usd, 0) {
			return errors.New("use an amount in US dollars, such as 2.50")
		}
		f.MaxCost = &usd
		return nil
	})
}

// check refuses what the supervisor could not tell from a flag that was left out.
func (f *flags) check(cmd *cobra.Command, args []string) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		list, isList := flag.Value.(pflag.SliceValue)
		if isList && (len(list.GetSlice()) == 0 || slices.Contains(list.GetSlice(), "")) ||
			flag.Value.Type() == "string" && flag.Value.String() == "" || flag.Name == "goal" && strings.TrimSpace(f.goal) == "" {
			err = usageError("--"+flag.Name+" is empty", "Give it a value, or leave it out.")
		}
	})
	if resume := f.open.Resume != ""; resume && f.open.Continue || f.fresh && (resume || f.open.Continue) {
		err = usageError("--resume, --continue and --new each choose the session", "Give only one of them.")
	}
	if err == nil {
		err = permitted(cmd)
	}
	if err == nil {
		err = f.checkRemote(cmd, args)
	}
	if err == nil {
		err = resolveSession(&f.open.Resume)
	}
	return err
}
