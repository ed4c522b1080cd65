package manual

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestOnlyAMarkExemptsABlock(t *testing.T) {
	page := Page{Text: "```\nbare\n```\n\n    indented\n\n1. Step\n\n   ```sh\n   listed\n   ```\n\n```json output\n{}\n```\n\n```text sketch\n->\n```\n\n```sh skip\nmarked\n```\n"}
	if got, want := page.Examples(), []Block{{"", "bare\n"}, {"", "indented\n"}, {"sh", "listed\n"}, {"sh", "marked\n"}}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range append(Pages(t), Read(t, "CHANGELOG.md")) {
		if _, broken := page.Links(); len(broken) > 0 {
			t.Errorf("%s: nothing is at %s", page.Name(), broken)
		}
	}
}

func TestTheReadmeLinksToEveryPage(t *testing.T) {
	pages := Pages(t)
	for _, page := range pages[1:] {
		if !strings.Contains(pages[0].Text, "(docs/"+page.Name()+".md)") {
			t.Errorf("it lacks %s", page.Name())
		}
	}
}

// Commands of make and go are not run, since they are the build, the tests and the benchmark themselves.
func TestCommandsOfMakeAndGoNameWhatExists(t *testing.T) {
	text, makefile := Joined(Pages(t)), Read(t, "Makefile").Text
	targets := regexp.MustCompile("(?m)(?:^|`)make ([a-z-]+)(?:[`\n]|  | [A-Z]+=)").FindAllStringSubmatch(text, -1)
	for _, target := range targets {
		if !strings.Contains(makefile, "\n"+target[1]+":") {
			t.Errorf("the Makefile has no %s", target[1])
		}
	}
	commands := regexp.MustCompile("\\bgo (?:test|run|install) [^`\n]*").FindAllString(text, -1)
	for _, command := range commands {
		files, _ := filepath.Glob(filepath.Join(Root(), regexp.MustCompile(`\./\S+`).FindString(command), "*.go")) // none is found for a bad pattern
		wanted := "package "
		if run := regexp.MustCompile(`-run '?(?:Test)?(\w+)`).FindStringSubmatch(command); run != nil {
			wanted = `func Test\w*` + run[1]
		}
		if !slices.ContainsFunc(files, func(file string) bool {
			code, err := os.ReadFile(file)
			return err == nil && regexp.MustCompile(wanted).Match(code)
		}) {
			t.Errorf("%s finds nothing", command)
		}
	}
	if len(targets) < 10 || len(commands) < 5 {
		t.Errorf("only %d commands of make and %d of go were found", len(targets), len(commands))
	}
}

func TestEveryEnvironmentVariableIsListed(t *testing.T) {
	listed, _ := Read(t, "docs/commands.md").Section("environment")
	variable, forTests := regexp.MustCompile(`(?:Getenv|LookupEnv)\("(\w+)"|"(NOCTUA_\w+)"`), regexp.MustCompile(`test|^bench/`)
	found := 0
	err := fs.WalkDir(os.DirFS(Root()), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if !slices.Contains([]string{".go", ".py", ".R"}, filepath.Ext(path)) || forTests.MatchString(path) {
			return err
		}
		for _, name := range variable.FindAllStringSubmatch(Read(t, path).Text, -1) {
			if found++; !strings.Contains(listed.Text, "`"+name[1]+name[2]+"`") {
				t.Errorf("commands.md lacks %s, which %s reads", name[1]+name[2], path)
			}
		}
		return err
	})
	if err != nil || found < 10 {
		t.Errorf("%d were found: %v", found, err)
	}
}
