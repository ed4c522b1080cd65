//go:build integration

package testservers

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// StartPostgres starts an empty PostgreSQL that trusts the user postgres. Settings are such as "ssl=on".
// As on most real servers, its zone is not UTC and its text does not sort by bytes.
func StartPostgres(settings ...string) (*Server, error) {
	programs, err := postgresPrograms()
	if err != nil {
		return nil, err
	}
	port, err := FreePort()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "noctua-postgres-")
	if err != nil {
		return nil, err
	}
	owner, err := giveAway(dir)
	if err != nil {
		return nil, err
	}
	const script = `"$0/initdb" -D data -U postgres -A trust -E UTF8 --locale=C --locale-provider=icu --icu-locale=en --no-sync && exec "$0/postgres" "$@"`
	command := []string{"sh", "-c", script, programs, "-D", "data", "-h", "127.0.0.1", "-p", strconv.Itoa(port), "-k", "", "-F", "--timezone=Asia/Kathmandu", "--max_connections=300"}
	for _, setting := range settings {
		command = append(command, "--"+setting)
	}
	server, err := launch(dir, owner, "QUIT", command...)
	if err != nil {
		return nil, err
	}
	server.URL = fmt.Sprintf("postgres://postgres@127.0.0.1:%d/postgres", port)
	return server, server.await(func(ctx context.Context) error { return Exec(ctx, server.URL, "SELECT 1") })
}

// postgresPrograms returns the folder of initdb and postgres, which Debian keeps off the PATH.
func postgresPrograms() (string, error) {
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // the pattern is sound
	for _, name := range append(debian, "initdb") {
		if path, err := exec.LookPath(name); err == nil {
			return filepath.Dir(path), nil
		}
	}
	return "", notInstalled("PostgreSQL")
}

// giveAway hands a folder of root's to the user nobody, because PostgreSQL refuses to run as root.
func giveAway(dir string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, _ := strconv.Atoi(nobody.Uid) // both are decimal on Unix
	gid, _ := strconv.Atoi(nobody.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, os.Chown(dir, uid, gid)
}
