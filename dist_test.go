//go:build integration

package noctua

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/noctua-metrics/noctua/configs/schema"
)

func TestTheArchiveRunsTheDemoElsewhere(t *testing.T) {
	run := func(dir string, environment []string, args ...string) string {
		t.Helper()
		var faults strings.Builder
		command := exec.CommandContext(t.Context(), args[0], args[1:]...)
		command.Dir, command.Env, command.Stderr = dir, environment, &faults
		output, err := command.Output()
		if err != nil {
			t.Fatalf("%s: %v\n%s", args, err, &faults)
		}
		return string(output)
	}
	built, elsewhere := t.TempDir(), t.TempDir()
	run(".", nil, "make", "dist", "DIST="+built, "TRIM=") // -trimpath would compile every package anew, which takes minutes
	archives, _ := filepath.Glob(filepath.Join(built, "noctua-*.tar.gz"))
	if len(archives) != 1 {
		t.Fatalf("it made %q", archives)
	}
	run(elsewhere, nil, "tar", "-xzf", archives[0])
	unpacked := filepath.Join(elsewhere, strings.TrimSuffix(filepath.Base(archives[0]), ".tar.gz"))

	for name, want := range map[string]string{
		"completions/noctua.bash": "-F __start_noctua noctua", "completions/_noctua": "#compdef noctua", "completions/noctua.fish": "complete -c noctua",
		"noctua.schema.json": string(schema.JSON()), "README.md": "(docs/install.md)", "CHANGELOG.md": "# Changelog", "docs/install.md": "# Installing",
	} {
		if text, err := os.ReadFile(filepath.Join(unpacked, name)); err != nil || !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %.40q: %v", name, want, err)
		}
	}

	noctua := func(args ...string) string {
		return run(elsewhere, []string{"HOME=" + elsewhere}, append([]string{filepath.Join(unpacked, "noctua")}, args...)...)
	}
	if version := strings.Split(filepath.Base(unpacked), "-")[1]; !strings.HasPrefix(noctua("version"), "noctua "+version) {
		t.Errorf("the binary is not version %s", version)
	}
	noctua("demo", "demo", "--no-serve")
	// The demo's data are made so that this experiment wins.
	if got := noctua("-C", "demo", "scorecard", "new_checkout", "--format", "json"); gjson.Get(got, "scorecards.0.decision").Str != "ship" {
		t.Errorf("the scorecard is %.500s", got)
	}
	if got := noctua("-C", "demo", "report", "weekly_business", "--format", "json"); gjson.Get(got, `cells.#(metric=="gbv").value`).Num <= 0 {
		t.Errorf("the report is %.500s", got)
	}
}
