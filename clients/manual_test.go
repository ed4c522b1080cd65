package clients

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/noctua-metrics/noctua/internal/cli"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/internal/manual"
	"github.com/noctua-metrics/noctua/sheets/sheetstest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"noctua": func() { cli.Main(cli.Run) }})
}

const manualsNow = "NOCTUA_NOW=2026-03-29T12:00:00Z"

// lesson is a page of the manual, to be followed from top to bottom in one shell. It starts in a copy of the demo, or else
// among the files of testdata/manual/PAGE.txtar, whose comment is a script that runs first. The examples must
// succeed, and print each line of that archive's file `printed`.
type lesson struct {
	manual.Page
	setting *txtar.Archive
}

func lessons(t *testing.T) (all []lesson) {
	for _, page := range manual.Pages(t) {
		setting, err := txtar.ParseFile("testdata/manual/" + page.Name() + ".txtar")
		if os.IsNotExist(err) {
			setting = txtar.Parse([]byte("copy_demo\n"))
		} else if err != nil {
			t.Fatal(err)
		}
		if slices.ContainsFunc(page.Examples(), isProgram) {
			all = append(all, lesson{page, setting})
		}
	}
	return all
}

// isProgram leaves out YAML, which configs/schema holds to the schema.
func isProgram(block manual.Block) bool { return block.Language != "yaml" }

func (l lesson) needsOtherPrograms() bool {
	return slices.ContainsFunc(l.Examples(), func(block manual.Block) bool {
		return isProgram(block) && (block.Language != "sh" || regexp.MustCompile(`\b(curl|jq|psql|sqlite3)\b`).MatchString(block.Code))
	})
}

func TestEveryBlockOfTheManualIsRunOrMarked(t *testing.T) {
	shell := readFile(t, "testdata/manual/shell.sh")
	for _, l := range lessons(t) {
		for _, block := range l.Examples() {
			if isProgram(block) && !strings.Contains(shell+string(l.setting.Comment), "\nrun_"+block.Language+"() ") {
				t.Errorf("%s: nothing runs this block. Give it a language that testdata/manual has a run_ function for, or mark it as in ```text output:\n%s", l.Name(), block.Code)
			}
		}
	}
}

func TestTheManualsCommands(t *testing.T) {
	follow(t, slices.DeleteFunc(lessons(t), lesson.needsOtherPrograms))
}

func follow(t *testing.T, lessons []lesson, environment ...string) {
	demo := t.TempDir()
	command := exec.CommandContext(t.Context(), "noctua", "demo", demo, "--no-serve")
	command.Env = append(os.Environ(), manualsNow)
	if output, err := command.CombinedOutput(); err != nil || len(lessons) < 5 {
		t.Fatalf("with %d pages: %v: %s", len(lessons), err, output)
	}
	for _, l := range lessons {
		t.Run(l.Name(), func(t *testing.T) {
			t.Parallel()
			l.follow(t, append([]string{"DEMO=" + demo}, environment...))
		})
	}
}

func (l lesson) follow(t *testing.T, environment []string) {
	dir, blocks, port, sqlPort := fixture.Dir(t, string(txtar.Format(l.setting))), t.TempDir(), freePort(t), freePort(t)
	onThisMachine := strings.NewReplacer(
		"localhost:8080", "localhost:"+port, "127.0.0.1:8080", "localhost:"+port, "https://metrics.example.com", "https://localhost:"+port,
		"--listen :443", "--listen 127.0.0.1:"+port, "--sql-listen :5433", "--sql-listen 127.0.0.1:"+sqlPort, "5433", sqlPort,
		"host=metrics.example.com", "host=localhost", "/backups", dir, "/srv/metrics", dir)
	script := readFile(t, "testdata/manual/shell.sh") + string(l.setting.Comment)
	counts := map[string]int{}
	for _, block := range l.Examples() {
		counts[block.Language]++
		path, code := filepath.Join(blocks, fmt.Sprint(counts[block.Language], ".", block.Language)), onThisMachine.Replace(block.Code)
		if err := os.WriteFile(path, []byte(code), 0o600); err != nil {
			t.Fatal(err)
		}
		if isProgram(block) {
			if strings.Count(code, "://") != strings.Count(code, "://localhost:"+port) {
				t.Fatalf("this names a server that the test did not start:\n%s", code)
			}
			script += fmt.Sprintf("run_%s %q\n", block.Language, path)
		}
	}
	google := sheetstest.Start(t)
	google.AddSpreadsheet("YOUR_ID")

	shell := exec.CommandContext(t.Context(), "bash", "-c", script)
	shell.Dir, shell.WaitDelay = dir, 10*time.Second
	shell.Cancel = func() error { return shell.Process.Signal(syscall.SIGTERM) } // so that it stops its server
	shell.Env = slices.Concat(os.Environ(), environment, google.Env(),
		[]string{manualsNow, "REPOSITORY=" + manual.Root(), "BLOCKS=" + blocks, "PORT=" + port, "SQL_PORT=" + sqlPort, "no_proxy=localhost,127.0.0.1"})
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	printed, _ := os.ReadFile(filepath.Join(dir, "printed")) // most pages have none
	for want := range strings.Lines(string(printed)) {
		if !strings.Contains(string(output), strings.TrimSpace(want)) {
			t.Errorf("nothing printed %s\n%s", want, output)
		}
	}
}

func freePort(t *testing.T) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil || listener.Close() != nil {
		t.Fatal("there is no free port:", err)
	}
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}
