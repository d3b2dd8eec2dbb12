package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/show"
)

// listing completes a command that prints what find returns: a JSON array with --json, or else text, or none if there is nothing.
func listing[T any](c *console, cmd *cobra.Command, none string, find func(args []string) ([]T, error), text func([]T) string) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "print a JSON array")
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		switch all, err := find(args); {
		case err != nil:
			return err
		case *asJSON:
			return c.print(show.JSON(all, "  "))
		case len(all) == 0:
			return c.say(none, nil)
		default:
			return c.print(text(all), nil)
		}
	}
	return cmd
}

// table aligns cells, and makes them safe to show.
func table(rows [][]string) string {
	var out strings.Builder
	columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = show.Line(row[i])
		}
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	_ = columns.Flush() // a Builder does not fail
	return out.String()
}

func byteSize(n int64) string {
	switch {
	case n < 1000:
		return fmt.Sprintf("%d B", n)
	case n < 999_500:
		return fmt.Sprintf("%.0f kB", float64(n)/1e3)
	case n < 999_950_000:
		return fmt.Sprintf("%.1f MB", float64(n)/1e6)
	}
	return fmt.Sprintf("%.1f GB", float64(n)/1e9)
}
