// Guarantees shows that the tests which SECURITY.md names would notice if a
// protection were gone. For each entry of removals.toml it runs the test on the
// code as it is, and then with the protection taken out. The checkout is never
// changed. It trusts removals.toml as it does any other source file.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
)

func main() {
	verbose := flag.Bool("v", false, "print all that each failing test said")
	inside := flag.Bool(containerdFlag, false, "for this program's own use")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: guarantees [-v] [NUMBER | NUMBER.REMOVAL]...\nRun it from the top of the checkout, as root.")
	}
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if *inside {
		err = withContainerd(ctx, flag.Args())
	} else {
		err = run(ctx, os.Stdout, flag.Args(), *verbose)
	}
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "guarantees:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, w io.Writer, wanted []string, verbose bool) error {
	all, err := parseRemovals(removalsFile)
	if err != nil {
		return err
	}
	picked, err := pick(all, wanted)
	if err != nil {
		return err
	}
	if _, err := os.Stat("SECURITY.md"); err != nil || os.Geteuid() != 0 {
		return errors.New("it must be run from the top of the checkout, as root\nThe tests get namespaces of their own, and some become another user.")
	}
	b, err := newBench(ctx)
	if err != nil {
		return err
	}
	defer b.close()

	fmt.Fprintln(w, "| | Taken out | Test | With it | Without it |\n|---|---|---|---|---|")
	var unseen []string
	for _, r := range picked {
		with, without := b.try(ctx, r)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		seen, said := weigh(r, with, without)
		fmt.Fprintf(w, "| %s | %s | %s | %s | %s |\n", r.id, r.What, r.Test, with.end, strings.ReplaceAll(said, "|", `\|`))
		if !seen {
			unseen = append(unseen, r.id)
		}
		if with.end != passed {
			fmt.Fprintln(os.Stderr, with.output)
		} else if !seen || verbose {
			fmt.Fprintln(os.Stderr, without.output)
		}
	}
	fmt.Fprintf(w, "\n%d of %d removals made their test fail as expected.\n", len(picked)-len(unseen), len(picked))
	if unseen != nil {
		return fmt.Errorf("no evidence from %s", strings.Join(unseen, " "))
	}
	return nil
}
