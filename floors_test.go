// Package noctua holds the tests of the repository as a whole.
package noctua

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/noctua-metrics/noctua/"

// floors lists the packages from the bottom up. A sub-package stands with its parent.
var floors = [][]string{
	{"internal/dialect", "internal/jsonfault", "internal/loopback"},
	{"stats", "assign", "calendar", "internal/expr", "internal/grid", "internal/cache", "internal/packed", "internal/testservers", "internal/manual"},
	{"configs", "engine", "internal/render", "internal/store"},
	{"metrics"},
	{"scorecard"},
	{"reports"},
	{"sheets", "internal/deliver", "internal/schedule", "internal/monitor", "internal/catalog", "internal/rollup", "internal/demo", "internal/scaffold", "internal/fixture"},
	{"internal/app"},
	{"internal/web", "internal/sqlport"},
	{"internal/cli"},
	{"cmd/noctua", "bench", "calibrate"},
}

func place(t *testing.T, path string) (floor int, family string) {
	for floor, families := range floors {
		if i := slices.IndexFunc(families, func(f string) bool { return strings.HasPrefix(path+"/", module+f+"/") }); i >= 0 {
			return floor, families[i]
		}
	}
	t.Fatalf("%s is on no floor", path)
	return 0, ""
}

func TestPackagesImportOnlyFromBelow(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{if .GoFiles}}{{.ImportPath}} {{join .Imports " "}}{{end}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		floor, family := place(t, paths[0])
		for _, imported := range paths[1:] {
			if !strings.HasPrefix(imported, module) {
				continue
			}
			if otherFloor, otherFamily := place(t, imported); otherFloor >= floor && otherFamily != family {
				t.Errorf("%s imports %s, which is not below it", paths[0], imported)
			}
		}
	}
}

func TestLibrariesNeedNoCgo(t *testing.T) {
	list := exec.Command("go", "list", "-deps", "-f", "{{if and .CgoFiles (not .Standard)}}{{.ImportPath}}{{end}}", "./stats", "./assign", "./calendar")
	list.Env = append(os.Environ(), "CGO_ENABLED=1")
	if output, err := list.CombinedOutput(); err != nil || len(output) > 0 {
		t.Errorf("%v: %s", err, output)
	}
}
