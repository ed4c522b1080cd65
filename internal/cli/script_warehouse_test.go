//go:build integration

package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/cli"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/internal/testservers"
)

// These tell a script's noctua where to record its results, and which warehouse to run on.
const transcriptVariable, warehouseVariable = "SUITE_TRANSCRIPT", "SUITE_WAREHOUSE"

func init() { noctua = recordedNoctua }

// TestSuiteOnWarehouses runs the suite on each engine, and holds every JSON result to the embedded
// engine's. To pick scripts, use -run 'TestSuiteOnWarehouses//zones'.
func TestSuiteOnWarehouses(t *testing.T) {
	transcripts := t.TempDir()
	transcript := func(engine string, t testing.TB) string {
		return filepath.Join(transcripts, engine+"-"+filepath.Base(t.Name()))
	}
	t.Run("embedded", func(t *testing.T) {
		runScripts(t, "testdata/suite", true, func(env *testscript.Env) {
			env.Setenv(transcriptVariable, transcript("embedded", env.T().(testing.TB)))
		})
	})
	for _, kind := range testservers.Kinds {
		t.Run(kind, func(t *testing.T) {
			url := testservers.URL(t, kind)
			runScripts(t, "testdata/suite", false, func(env *testscript.Env) {
				t := env.T().(testing.TB)
				warehouse, _ := json.Marshal(fixture.NewWarehouse(url, t.TempDir())) // it has only text
				env.Setenv(warehouseVariable, string(warehouse))
				env.Setenv(transcriptVariable, transcript(kind, t))
				env.Defer(func() { compareTranscripts(t, transcript(kind, t), transcript("embedded", t)) })
			})
		})
	}
}

// entry is a line of a transcript.
type entry struct {
	Command string
	Result  json.RawMessage
}

// recordedNoctua runs one command of a script, in a process of its own.
func recordedNoctua(ctx context.Context, args []string, stdout, stderr io.Writer) (code int) {
	var output bytes.Buffer
	err := onWarehouse(ctx, args, func() { code = cli.Run(ctx, args, io.MultiWriter(stdout, &output), stderr) })
	if path := os.Getenv(transcriptVariable); err == nil && path != "" && json.Valid(output.Bytes()) {
		earlier, _ := os.ReadFile(path) // there is none at first
		line, _ := json.Marshal(entry{strings.Join(args, " "), output.Bytes()})
		err = os.WriteFile(path, append(earlier, line...), 0o666)
	}
	if err != nil {
		fmt.Fprintln(stderr, "the test's set-up failed:", err)
		return 3
	}
	return code
}

// onWarehouse moves the command's project to the script's warehouse, if it has one, for as long as
// run takes. So a script may change its files and its YAML between commands.
func onWarehouse(ctx context.Context, args []string, run func()) error {
	if os.Getenv(warehouseVariable) == "" {
		run()
		return nil
	}
	var warehouse fixture.Warehouse
	if err := json.Unmarshal([]byte(os.Getenv(warehouseVariable)), &warehouse); err != nil {
		return err
	}
	if slices.Contains(args, "--file") {
		return errors.New("--file never reads a warehouse, so it belongs in testdata/script")
	}
	dir := "."
	if args[0] == "-C" {
		dir = args[1]
	}
	dir, err := configs.Find(dir)
	if err != nil {
		return err
	}
	project, err := configs.Load(dir)
	if project == nil { // otherwise its faults are the command's to report
		return err
	}
	if err := warehouse.Move(ctx, project); err != nil {
		return err
	}
	run()
	for name, text := range project.Snapshot.Files {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o666); err != nil {
			return err
		}
	}
	return nil
}

func readTranscript(t testing.TB, path string) (entries []entry) {
	text, _ := os.ReadFile(path) // a script that was skipped leaves none
	for decoder := json.NewDecoder(bytes.NewReader(text)); decoder.More(); {
		entries = append(entries, entry{})
		if err := decoder.Decode(&entries[len(entries)-1]); err != nil {
			t.Fatal(err)
		}
	}
	return entries
}

func compareTranscripts(t testing.TB, warehouse, embedded string) {
	got, want := readTranscript(t, warehouse), readTranscript(t, embedded)
	if !t.Skipped() && !t.Failed() && (len(got) != len(want) || len(got) == 0) {
		t.Errorf("%d results, against %d on the embedded engine", len(got), len(want))
	}
	for i := range min(len(got), len(want)) {
		sameJSON(t, got[i].Command, got[i].Result, want[i].Result)
	}
}

// sameJSON holds a warehouse's result to the embedded engine's.
func sameJSON(t testing.TB, what string, warehouse, embedded []byte) {
	t.Helper()
	var got, want any
	if err := errors.Join(json.Unmarshal(warehouse, &got), json.Unmarshal(embedded, &want)); err != nil {
		t.Fatalf("%s: %v", what, err)
	}
	if found := differences("", got, want); len(found) > 0 {
		t.Errorf("%s differs from the embedded engine's in %d places:\n%s", what, len(found), strings.Join(found[:min(len(found), 8)], "\n"))
	}
}

const (
	relativeTolerance = 1e-9
	// A difference of two equal means is rounding, which has no digits to agree on.
	rounding = 1e-13
)

var (
	effect = regexp.MustCompile(`\.(delta|lift)$`)
	// A run's definitions name its tables, its time varies, and it looks at a table less often than at a file.
	ofOneEngine = regexp.MustCompile(`^\.runs\.\d+\.(definition_hash|next_try|compute_ms)$`)
	// Messages name a file or its table, and a column of the YAML as it was rewritten.
	place = regexp.MustCompile(`(noctua\.yaml:\d+):\d+|\w+\.(?:parquet|csv)|(?:\w+\.)?test_\w+\.t_\w+`)
)

func sameNumber(path string, got, want float64) bool {
	gap := math.Abs(got - want)
	return gap <= relativeTolerance*math.Abs(want) ||
		effect.MatchString(path) && max(math.Abs(got), math.Abs(want)) < rounding ||
		strings.HasSuffix(path, ".variance_reduction") && gap < rounding // it is 1 less a ratio, and has that ratio's rounding
}

func TestOnlyRoundingPassesForEqual(t *testing.T) {
	for _, c := range []struct {
		path      string
		got, want float64
		same      bool
	}{
		{".mean", 1 + 9e-10, 1, true}, {".mean", 1 + 2e-9, 1, false}, {".p_value", 1e-20, 1e-21, false},
		{".delta", -3e-15, 1e-14, true}, {".delta", 1e-12, 0, false},
		{".variance_reduction", 1.1223735e-9, 1.1223737e-9, true}, {".variance_reduction", 1.12e-9, 1.13e-9, false},
	} {
		if same := len(differences(c.path, c.got, c.want)) == 0; same != c.same {
			t.Errorf("%+v", c)
		}
	}
}

func differences(path string, got, want any) (found []string) {
	if ofOneEngine.MatchString(path) {
		return nil
	}
	switch want := want.(type) {
	case map[string]any:
		if got, ok := got.(map[string]any); ok {
			keys := maps.Clone(want)
			maps.Copy(keys, got)
			for _, key := range slices.Sorted(maps.Keys(keys)) {
				found = append(found, differences(path+"."+key, got[key], want[key])...)
			}
			return found
		}
	case []any:
		if got, ok := got.([]any); ok && len(got) == len(want) {
			for i := range want {
				found = append(found, differences(fmt.Sprint(path, ".", i), got[i], want[i])...)
			}
			return found
		}
	case float64:
		if got, ok := got.(float64); ok && sameNumber(path, got, want) {
			return nil
		}
	case string:
		if got, ok := got.(string); ok && place.ReplaceAllString(got, "$1") == place.ReplaceAllString(want, "$1") {
			return nil
		}
	default:
		if got == want {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s is %.300s, not %.300s", path, fmt.Sprint(got), fmt.Sprint(want))}
}
