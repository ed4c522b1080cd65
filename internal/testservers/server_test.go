//go:build integration

package testservers

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestAServerDiesWithItsParent(t *testing.T) {
	const doomed = "NOCTUA_TEST_DOOMED"
	if os.Getenv(doomed) != "" {
		server, err := StartPostgres()
		if err != nil {
			t.Fatal(err)
		}
		fmt.Println(server.URL, server.Dir)
		t.Fatal(syscall.Kill(os.Getpid(), syscall.SIGKILL))
	}
	parent := exec.Command(os.Args[0], "-test.run", t.Name())
	parent.Env = append(os.Environ(), doomed+"=1")
	output, _ := parent.Output() // it is killed
	url, dir, _ := strings.Cut(strings.TrimSpace(string(output)), " ")
	if !strings.HasPrefix(url, "postgres://") {
		t.Fatalf("no server started: %s", output)
	}
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		if _, err := os.Stat(dir); os.IsNotExist(err) {
			break
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s is still there", dir)
		}
	}
	if Exec(t.Context(), url, "SELECT 1") == nil {
		t.Error("the server still answers")
	}
}
