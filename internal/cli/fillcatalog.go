package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/noctua-metrics/noctua/internal/app"
)

// program is the path of the running program, which a server starts again for its imports. Where it is empty, as
// when Run is called from another program, the server does them itself.
var program string

const (
	fillCommandName = "fill-catalog"
	// fillStopTime lets the child stop its query on a warehouse. Then it is killed, which leaves the catalog as it was.
	fillStopTime = 5 * time.Second
)

func (in *invocation) fillCommand() *cobra.Command {
	return &cobra.Command{
		Use: fillCommandName + " PART", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx, stop := context.WithCancel(command.Context())
			go func() {
				defer stop()
				_, _ = io.Copy(io.Discard, command.InOrStdin()) // it closes when the server stops, or is killed
			}()
			return app.FillPart(ctx, in.dir, args[0], in.options)
		},
	}
}

func (in *invocation) fillApart(ctx context.Context, dir, part string) error {
	child := exec.CommandContext(ctx, program, "-C", dir, fillCommandName, part)
	if in.options.Memory > 0 {
		child.Args = append(child.Args, fmt.Sprintf("--memory=%dMB", in.options.Memory/1e6))
	}
	var said strings.Builder
	child.Env, child.Stderr = append(os.Environ(), nowVariable+"="+in.options.Clock().Format(time.RFC3339Nano)), &said
	input, err := child.StdinPipe()
	if err == nil {
		child.Cancel, child.WaitDelay = input.Close, fillStopTime
		err = child.Run()
	}
	if err == nil {
		return nil
	} else if child.ProcessState.ExitCode() == exitFailure {
		return errors.New(strings.TrimSpace(said.String()))
	}
	return fmt.Errorf("the process that fills the catalog from %s failed: %w; `noctua import` tries again, and says more", strings.TrimPrefix(part, "origin "), err)
}
