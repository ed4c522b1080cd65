package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/noctua-metrics/noctua/internal/app"
)

func (in *invocation) tokenCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "token", Short: "Create, list and revoke the tokens with which programs call the server", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return usagef("say what to do: create, list or revoke") },
	}
	command.AddCommand(in.createTokenCommand(), in.listTokensCommand(), &cobra.Command{
		Use: "revoke NAME", Short: "End a token at once", Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return app.RevokeToken(command.Context(), in.dir, args[0])
		},
	})
	return command
}

func (in *invocation) createTokenCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "create NAME", Short: "Make a token and print it, this once", Args: cobra.ExactArgs(1),
		Example: "  noctua token create finance-dashboard --groups finance --expires 2027-12-31",
	}
	flags, role := command.Flags(), string(app.Viewer)
	flags.Var(choiceFlag{&role, []string{string(app.Viewer), string(app.Editor)}}, "role", "what it may do")
	groups := flags.StringSlice("groups", nil, "the `groups` whose sources it may see")
	var last dateFlag
	flags.Var(&last, "expires", "its last day, in UTC (default: none)")
	command.RunE = func(command *cobra.Command, args []string) error {
		var expires time.Time
		if last.date != nil {
			expires = (*last.date + 1).Start(time.UTC)
		}
		secret, err := app.CreateToken(command.Context(), in.dir, app.Visitor{Name: args[0], Role: app.Role(role), Groups: *groups}, in.options.Now, expires)
		if err != nil {
			return err
		}
		fmt.Fprintln(in.stderr, "Keep this token now: it cannot be shown again. Send it as `Authorization: Bearer TOKEN`.")
		_, err = fmt.Fprintln(in.stdout, secret)
		return err
	}
	return command
}

func (in *invocation) listTokensCommand() *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List the tokens", Args: cobra.NoArgs}
	out := in.addOutputFlags(command.Flags())
	command.RunE = func(command *cobra.Command, _ []string) error {
		tokens, err := app.ListTokens(command.Context(), in.dir)
		if err != nil {
			return err
		}
		return out.showDocument(command.Context(), tokens)
	}
	return command
}
