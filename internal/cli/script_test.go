package cli_test

import (
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"github.com/noctua-metrics/noctua/internal/cli"
	"github.com/noctua-metrics/noctua/internal/fixture"
)

// noctua is the program that scripts run.
var noctua = cli.Run

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"noctua": func() { cli.Main(noctua) }})
}

// TestScripts runs the scripts in testdata/script. Beside testscript's own commands they have:
//
//	json PATH VALUE [PATH VALUE…]   check the last command's output, by gjson paths; a number must match to its last digit
//	fields PATH NAME VALUE…         the same, for several fields of what is at one path
//	status CODE ARGS…               run noctua and check its exit code
//	[data]                          a condition: the public data sets are in $DATA
//	[files]                         a condition: sources are files, and not a warehouse's tables
//
// A file NAME.parquet.sql in a script becomes NAME.parquet.
func TestScripts(t *testing.T) { runScripts(t, "testdata/script", true) }

// TestSuite runs the scripts that say what metrics, reports and scorecards mean. They hold plain tables,
// commands and expected rows, and nothing that depends on the engine.
func TestSuite(t *testing.T) { runScripts(t, "testdata/suite", true) }

func runScripts(t *testing.T, dir string, onFiles bool, setUp ...func(*testscript.Env)) {
	data, hasData := fixture.PublicData()
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			env.Setenv("DATA", data)
			env.Setenv("NOCTUA_NOW", fixture.Now.Format(time.RFC3339))
			for _, more := range setUp {
				more(env)
			}
			return fixture.MakeParquet(env.WorkDir)
		},
		Condition: func(name string) (bool, error) { return name == "data" && hasData || name == "files" && onFiles, nil },
		Cmds:      map[string]func(*testscript.TestScript, bool, []string){"json": checkJSON, "fields": checkFields, "status": checkStatus},
	})
}

func checkJSON(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) == 0 || len(args)%2 != 0 {
		ts.Fatalf("usage: json PATH VALUE [PATH VALUE…]")
	}
	document := ts.ReadFile("stdout")
	if !gjson.Valid(document) {
		ts.Fatalf("the output is not JSON")
	}
	for ; len(args) > 0; args = args[2:] {
		if got := gjson.Get(document, args[0]); !matches(got, args[1]) {
			ts.Fatalf("%s is %s, want %s", args[0], got.Raw, args[1])
		}
	}
}

func checkFields(ts *testscript.TestScript, negated bool, args []string) {
	if len(args) < 3 {
		ts.Fatalf("usage: fields PATH NAME VALUE [NAME VALUE…]")
	}
	for i := 1; i < len(args); i += 2 {
		args[i] = args[0] + "." + args[i]
	}
	checkJSON(ts, negated, args[1:])
}

func matches(got gjson.Result, want string) bool {
	number, err := strconv.ParseFloat(want, 64)
	if got.Type != gjson.Number || err != nil {
		return got.Type == gjson.String && got.Str == want || gjson.Get(got.Raw, "@ugly").Raw == want
	}
	tolerance := 1e-9
	mantissa, exponent, _ := strings.Cut(want, "e")
	if _, decimals, ok := strings.Cut(mantissa, "."); ok {
		power, _ := strconv.Atoi(exponent)
		tolerance = 0.500001 * math.Pow10(power-len(decimals))
	}
	return math.Abs(got.Num-number) <= tolerance
}

func checkStatus(ts *testscript.TestScript, _ bool, args []string) {
	got := "0"
	if err := ts.Exec("noctua", args[1:]...); err != nil {
		got = strings.TrimPrefix(err.Error(), "exit status ")
	}
	if got != args[0] {
		ts.Fatalf("exit status %s, want %s", got, args[0])
	}
}
