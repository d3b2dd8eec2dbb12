package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/wizard"
	"bulkhead/workers/config"
)

func (c *console) loginCommand() *cobra.Command {
	var how wizard.Method
	var scopes []string
	var list bool
	cmd := &cobra.Command{
		Use:   "login [PROVIDER]",
		Short: "Store a provider's key, or sign in",
		Long: "Store a key that you type or pipe, or sign in to OpenRouter or your company's OpenID Connect issuer.\n" +
			"It rests in the system keyring, or else in a file that only you can read, and is sent only to the address that it is stored for.",
		Example: "  bulkhead login anthropic\n  pass show openai | bulkhead login openai\n" +
			"  bulkhead login compatible --base-url https://llm.example.com/v1 --issuer https://login.example.com --client-id bulkhead",
		Args: takesProvider,
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, name := range []string{"client-id", "scope", "audience", "redirect-url"} {
				if cmd.Flags().Changed(name) && how.Issuer.URL == "" {
					return usageError("--"+name+" needs --issuer", helpHint(cmd))
				}
			}
			if how.Issuer.URL != "" && how.Issuer.ClientID == "" {
				return usageError("--issuer needs --client-id", "Your administrator registers Bulkhead there as a public client.")
			} else if how.Key && (how.OAuth || how.NoBrowser || how.Issuer.URL != "") {
				return usageError("--key does not go with a sign-in", helpHint(cmd))
			}
			how.Issuer.Scopes = strings.Fields(strings.Join(scopes, " "))
			w, err := c.wizard()
			if err != nil {
				return err
			} else if list {
				w.Out = c.stdout
				return w.Stored()
			}
			return w.Login(c.interruptible(), strings.Join(args, ""), how)
		},
		ValidArgsFunction: firstArgument(oneOf(config.Providers()...)),
	}
	set := cmd.Flags()
	set.BoolVar(&list, "list", false, "show which keys are stored, and where")
	set.BoolVar(&how.Key, "key", false, "store a key, and do not sign in")
	set.BoolVar(&how.OAuth, "oauth", false, "sign in, and do not ask for a key")
	set.BoolVar(&how.NoBrowser, "no-browser", false, "sign in on another device")
	set.StringVar(&how.Issuer.URL, "issuer", "", "sign in at the OpenID Connect issuer `URL`")
	set.StringVar(&how.Issuer.ClientID, "client-id", "", "Bulkhead's `ID` at the issuer")
	set.StringSliceVar(&scopes, "scope", []string{wizard.UsualScopes}, "the `SCOPES` to ask for (repeatable)")
	set.StringVar(&how.Issuer.Audience, "audience", "", "the gateway's `NAME`, for an issuer that wants it")
	set.StringVar(&how.Issuer.Redirect, "redirect-url", "", "the loopback `URL` that is registered (default http://127.0.0.1/callback, on any port)")
	return cmd
}

func (c *console) logoutCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "logout [PROVIDER]",
		Short: "Forget a stored key or sign-in",
		Args:  takesProvider,
		RunE: func(_ *cobra.Command, args []string) error {
			w, err := c.wizard()
			if err != nil {
				return err
			}
			return w.Logout(c.interruptible(), strings.Join(args, ""), all)
		},
		ValidArgsFunction: firstArgument(oneOf(config.Providers()...)),
	}
	cmd.Flags().BoolVar(&all, "all", false, "forget every key")
	return cmd
}

// takesProvider does not repeat a second argument, which is likely a key.
func takesProvider(cmd *cobra.Command, args []string) error {
	if len(args) > 1 {
		return usageError("the only argument is the provider", "A key is typed or piped, since other programs can see arguments.", "Usage: "+cmd.UseLine())
	}
	return nil
}
