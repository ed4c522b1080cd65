package cli

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/noctua-metrics/noctua/internal/grid"
)

// suggestion is a command to try, and why.
type suggestion struct{ command, why string }

// nextSteps lists commands to run in a project's folder, ready to paste into a shell.
func nextSteps(dir string, suggestions ...suggestion) *grid.Document {
	d := &grid.Document{Title: "Next"}
	if dir = filepath.Clean(dir); dir != "." {
		d.Lead = append(d.Lead, grid.Line{Text: "cd " + shellWord(dir)})
	}
	width := 0
	for _, s := range suggestions {
		width = max(width, len(s.command))
	}
	for _, s := range suggestions {
		d.Lead = append(d.Lead, grid.Line{Text: fmt.Sprintf("%-*s  # %s", width, s.command, s.why)})
	}
	return d
}

var plainWord = regexp.MustCompile(`^[\pL\pN_./-]+$`)

func shellWord(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	if plainWord.MatchString(path) {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
