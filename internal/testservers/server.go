//go:build integration

package testservers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// Server is a running program.
type Server struct {
	// URL is the value for `engine:`.
	URL string
	// Dir is the program's working folder, which holds server.log.
	Dir string

	lifeline io.Closer
	log      *os.File
	ended    chan struct{}
}

// supervisor runs a program until its own input closes, as that does however the parent dies.
// Its arguments are the signal that ends the program, and the command.
const supervisor = `signal=$1; shift; exec 3<&0
"$@" & program=$!
(read -r _ <&3; kill -s "$signal" $program) &
wait $program; kill $!; rm -rf "$PWD"`

const startLimit = 10 * time.Minute

// launch runs a command in dir, which it takes over. A nil user is the process's own.
func launch(dir string, user *syscall.Credential, signal string, command ...string) (s *Server, err error) {
	s = &Server{Dir: dir, ended: make(chan struct{})}
	if s.log, err = os.Create(filepath.Join(dir, "server.log")); err != nil {
		return nil, err
	}
	cmd := exec.Command("sh", append([]string{"-c", supervisor, "sh", signal}, command...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, s.log, s.log
	// In a group of its own, the supervisor outlives a Ctrl-C and tidies up.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: user}
	if s.lifeline, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // the log says why
		close(s.ended)
	}()
	return s, nil
}

// Stop kills the server without warning, and waits until it has gone. It may be called again.
func (s *Server) Stop() {
	_ = s.lifeline.Close() // it may be closed already
	<-s.ended
}

// await returns once ready succeeds. If the server ends first or takes too long, it is stopped.
func (s *Server) await(ready func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), startLimit)
	defer cancel()
	for {
		err := ready(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-time.After(250 * time.Millisecond):
			continue
		case <-s.ended:
		case <-ctx.Done():
		}
		s.Stop()
		log, _ := io.ReadAll(io.NewSectionReader(s.log, 0, 1<<30)) // only for the message
		return fmt.Errorf("the server did not start: %w\n%s", err, log[max(0, len(log)-4000):])
	}
}

// FreePort returns a port of 127.0.0.1 on which nothing listens.
func FreePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

func notInstalled(program string) error {
	return errors.New(program + " is not installed; run `make servers`")
}
