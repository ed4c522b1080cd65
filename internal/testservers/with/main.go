//go:build integration

// With starts Trino and PostgreSQL, runs its arguments as a command with their URLs in the
// environment, and stops them. With no arguments it prints the URLs and waits for Ctrl-C.
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/noctua-metrics/noctua/internal/testservers"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(command []string) error {
	var variables []string
	for _, kind := range testservers.Kinds {
		server, err := testservers.Start(kind)
		if err != nil {
			return err
		}
		defer server.Stop()
		variables = append(variables, testservers.Variable(kind)+"="+server.URL)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if len(command) == 0 {
		fmt.Println("export", strings.Join(variables, " "))
		<-ctx.Done()
		return nil
	}
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), variables...), os.Stdout, os.Stderr
	return cmd.Run()
}
