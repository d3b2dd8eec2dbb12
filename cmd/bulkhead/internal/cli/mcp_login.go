package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/keys/oauth"
	"bulkhead/cmd/bulkhead/internal/servers"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/extension"
)

func (c *console) mcpLoginCommand() *cobra.Command {
	var server oauth.Server
	var secretVariable string
	var noBrowser bool
	cmd := &cobra.Command{
		Use:   "login NAME",
		Short: "Sign in to a server that has a URL",
		Long: "Sign in to a server that has a URL, with OAuth. The token rests where provider keys do, is renewed as it ages,\n" +
			"and is sent only to that server's origin. No sandbox sees it.",
		Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			all, err := servers.List(c.flags.Flags, api.ProjectSettings{}, nil)
			if err != nil {
				return err
			}
			s, err := servers.Find(all, args[0])
			server.ClientSecret = strings.TrimSpace(os.Getenv(secretVariable))
			switch {
			case err != nil:
				return usageError(err.Error(), "A project's server is never sent a token.")
			case !s.SignsIn():
				return usageError(s.Name+" takes no sign-in", "That is for a server with a url, and with no key_env or Authorization header.")
			case secretVariable != "" && (server.ClientSecret == "" || server.Issuer.ClientID == ""):
				return usageError("--client-secret-env needs --client-id, and the name of a variable that is set", helpHint(cmd))
			case server.Unattended && server.ClientSecret == "":
				return usageError("--client-credentials needs --client-id and --client-secret-env", helpHint(cmd))
			}
			server.URL, server.Headers, server.Issuer.Scopes = s.URL, s.Headers, strings.Fields(strings.Join(server.Issuer.Scopes, " "))
			w, err := c.wizard()
			if err != nil {
				return err
			}
			return w.LoginServer(c.interruptible(), s.Worker, server, noBrowser)
		},
		ValidArgsFunction: firstArgument(completeServers(servers.MCP())),
	}
	set := cmd.Flags()
	set.BoolVar(&noBrowser, "no-browser", false, "sign in on another device")
	set.StringSliceVar(&server.Issuer.Scopes, "scope", nil, "ask for these `SCOPES` too (repeatable)")
	set.StringVar(&server.Issuer.URL, "issuer", "", "sign in at `URL`, in place of the issuer that the server names")
	set.StringVar(&server.Issuer.ClientID, "client-id", "", "the `ID` under which you registered Bulkhead, or the URL of a document that describes it")
	set.StringVar(&secretVariable, "client-secret-env", "", "the `VARIABLE` that holds that client's secret")
	set.BoolVar(&server.Unattended, "client-credentials", false, "sign in as that client, with no browser")
	set.StringVar(&server.Issuer.Redirect, "redirect-url", "", "the loopback `URL` that is registered (default http://127.0.0.1/callback, on any port)")
	return cmd
}

func (c *console) mcpLogoutCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "logout NAME",
		Short: "Forget a server's sign-in, and end it at the issuer",
		Args:  takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			if found, err := c.logoutServer(args[0]); found || err != nil {
				return err
			}
			return c.print("No such sign-in is stored.\n", nil)
		},
		ValidArgsFunction: firstArgument(completeServers(servers.MCP())),
	}
}

func (c *console) logoutServer(name string) (found bool, _ error) {
	w, err := c.wizard()
	if err != nil {
		return false, err
	}
	return w.LogoutServer(c.interruptible(), extension.MCP+name)
}
