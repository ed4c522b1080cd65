package cli

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/tidwall/gjson"

	"github.com/noctua-metrics/noctua/internal/fixture"
)

// manual returns the README and the pages under docs, by their paths.
func manual(t *testing.T) map[string]string {
	paths, _ := filepath.Glob("../../docs/*.md")
	pages := map[string]string{}
	for _, path := range append(paths, "../../README.md", "../../CHANGELOG.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = string(text)
	}
	return pages
}

func wholeManual(t *testing.T) (text string) {
	for path, page := range manual(t) {
		if strings.Contains(path, "docs") {
			text += page
		}
	}
	return text
}

func TestTheVersionIsTheChangelogs(t *testing.T) {
	var output strings.Builder
	latest := regexp.MustCompile(`(?m)^## (.*)`).FindStringSubmatch(manual(t)["../../CHANGELOG.md"])[1]
	if Run(t.Context(), []string{"version"}, &output, &output); !regexp.MustCompile(`^noctua ` + latest + `[,\n]`).MatchString(output.String()) {
		t.Errorf("the changelog begins with %s, but: %s", latest, &output)
	}
}

func TestTheManualNamesEveryCommandAndFlag(t *testing.T) {
	text, commands := wholeManual(t), manual(t)["../../docs/commands.md"]
	var check func(*cobra.Command)
	check = func(command *cobra.Command) {
		command.Flags().VisitAll(func(f *pflag.Flag) {
			if !f.Hidden && !regexp.MustCompile(`--`+f.Name+`[^\w-]`).MatchString(text) {
				t.Errorf("no page names %s --%s", command.Name(), f.Name)
			}
		})
		for _, sub := range command.Commands() {
			check(sub)
		}
	}
	for _, command := range (&invocation{}).commands() {
		if check(command); !strings.Contains(commands, "`noctua "+command.Name()) {
			t.Errorf("commands.md lacks %s", command.Name())
		}
	}
}

func TestTheManualNamesEveryEndpoint(t *testing.T) {
	server := startServing(t, "-C", fixture.Dir(t, servedProject), "serve")
	defer server.finish(t)
	placeholder := regexp.MustCompile(`\{\w+\}|\b[A-Z]{2,}\b`)
	text := placeholder.ReplaceAllString(wholeManual(t), "X")
	paths := gjson.Get(server.ask(t.Context(), t, http.MethodGet, "/api/v1/openapi.json", nil), "paths.@keys").Array()
	for _, path := range paths {
		short := placeholder.ReplaceAllString(strings.TrimPrefix(path.Str, "/api/v1"), "X")
		if !regexp.MustCompile("(`| |/api/v1)" + regexp.QuoteMeta(short) + "[`?]").MatchString(text) {
			t.Errorf("no page names %s", path.Str)
		}
	}
	if len(paths) < 30 {
		t.Errorf("there are only %d endpoints", len(paths))
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages := manual(t)
	for path, page := range pages {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(page, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			_, err := os.Stat(target)
			hasHeading := slices.ContainsFunc(regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(pages[target], -1), func(heading []string) bool {
				return strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-") == link[2]
			})
			if err != nil || link[2] != "" && !hasHeading {
				t.Errorf("%s: nothing is at %s", path, link[0])
			}
		}
	}
}

// shellWords splits a line of the manual, without its comment and redirections.
func shellWords(line string) (words []string) {
	for _, match := range regexp.MustCompile(`'([^']*)'|"([^"]*)"|(\S+)`).FindAllStringSubmatch(line, -1) {
		if match[3] == "#" || match[3] == ">" {
			break
		}
		if match[3] == "<" { // of ids, which can as well be arguments
			return append(words, "1041", "1042")
		}
		words = append(words, match[1]+match[2]+match[3])
	}
	return words
}

// ownFiles are what the README's reader brings.
func ownFiles() string {
	files := map[string]string{"test.csv": "group,converted,revenue,country\n", "orders.csv": "order_id,user_id,ordered_at,revenue\n", "users.csv": "user_id,country\n"}
	for i := range 400 {
		country := []string{"FR", "US", "JP"}[i%3]
		files["test.csv"] += fmt.Sprintf("%s,%d,%d.5,%s\n", []string{"control", "new"}[i%2], i%7/5, i%11, country)
		files["orders.csv"] += fmt.Sprintf("%d,%d,2026-%02d-%02d,%d.25\n", i, i%90, 1+i%3, 1+i%28, 10+i%47)
		files["users.csv"] += fmt.Sprintf("%d,%s\n", i, country)
	}
	archive := "-- exposures.parquet.sql --\nSELECT i AS user_id, TIMESTAMP '2026-03-01' + to_hours(i) AS exposed_at, ['control', 'new'][1 + i % 2] AS variant FROM range(90) AS r(i)\n"
	for name, text := range files {
		archive += "-- " + name + " --\n" + text
	}
	return archive
}

// The README's commands run on a reader's files, and the other pages' on the demo.
func TestTheManualsCommandsRun(t *testing.T) {
	t.Setenv("NOCTUA_NOW", "2026-03-29T12:00:00Z")
	run := func(dir string, args ...string) {
		var output strings.Builder
		if status := Run(t.Context(), append([]string{"-C", dir}, args...), io.Discard, &output); status != exitOK {
			t.Errorf("noctua %s: status %d: %s", strings.Join(args, " "), status, &output)
		}
	}
	pages := manual(t)
	t.Chdir(t.TempDir())
	own, demo := fixture.Dir(t, ownFiles()), t.TempDir()
	run(demo, "demo", ".", "--no-serve")
	run(demo, "report", "weekly_business", "--deliver", "--as-of", "2026-03-01")
	var requests [][]string
	ran := 0
	for path, page := range pages {
		for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(page, -1) {
			for line := range strings.Lines(block[1]) {
				switch words := append(shellWords(line), "", ""); {
				case words[0] == "curl" && strings.HasPrefix(words[1], "localhost"):
					requests = append(requests, words)
				case words[0] != "noctua":
				case needsMore.MatchString(line):
					run(demo, append(shellWords(line)[1:], "--help")...)
				case strings.Contains(path, "README") || strings.Contains(line, "--file"):
					run(own, shellWords(line)[1:]...)
				default:
					run(demo, shellWords(line)[1:]...)
					ran++
				}
			}
		}
	}
	if ran < 25 || len(requests) < 2 {
		t.Errorf("only %d commands ran, and there are %d requests", ran, len(requests))
	}
	checkServed(t, demo, requests, pages["../../docs/sql.md"])
}

// checkServed sends the manual's requests with curl, and its queries for the SQL port.
func checkServed(t *testing.T, demo string, requests [][]string, sqlPage string) {
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", anyFreePort)
	if err != nil || free.Close() != nil {
		t.Fatal(err)
	}
	server := startServing(t, "-C", demo, "serve", "--sql-listen", free.Addr().String())
	defer server.finish(t)
	for _, words := range requests {
		method := map[string]string{"": http.MethodGet, "-d": http.MethodPost}[words[2]]
		server.ask(t.Context(), t, method, strings.TrimPrefix(words[1], "localhost:8080"), strings.NewReader(words[3]))
	}
	conn, err := pgconn.Connect(t.Context(), "postgres://reader@"+free.Addr().String()+"/noctua?sslmode=disable")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context()) //nolint:errcheck // it only read
	for _, block := range regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(sqlPage, -1) {
		if results, err := conn.Exec(t.Context(), block[1]).ReadAll(); err != nil || len(results[0].Rows) == 0 {
			t.Errorf("%s gave no rows: %v", block[1], err)
		}
	}
}

// needsMore matches the commands that never end, or need other files, an account or some past. Only their flags are checked.
var needsMore = regexp.MustCompile(`noctua (serve|demo|import|runs .*--(on|show)|.* --deliver\b)`)
