package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/manual"
)

// visit calls a function with each schema within one, and with a way to put a value at its place in a project.
func visit(n node, path string, put func(any) any, each func(n node, path string, put func(any) any)) {
	each(n, path, put)
	forms, _ := n["anyOf"].([]node)
	for _, form := range forms {
		if form["type"] != "array" { // whose item is also one of the forms
			visit(form, path, put, each)
		}
	}
	within := func(key string, inner node) {
		visit(inner, path+"."+key, func(value any) any { return put(withContext(path, key, value)) }, each)
	}
	if inner, ok := n["additionalProperties"].(node); ok {
		within("NAME", inner)
	}
	properties, _ := n["properties"].(keys)
	for key, inner := range properties {
		within(key, inner)
	}
}

// withContext adds the keys without which the loader would not read one.
func withContext(path, key string, value any) map[string]any {
	context := map[string]map[string]any{
		".sources.NAME": {"file": "a.csv", "time": "ts"},
		".metrics.NAME": {"agg": "percentile"},
	}[path]
	if context == nil || key == "conversion" {
		context = map[string]any{}
	}
	context[key] = value
	return context
}

func complaints(t *testing.T, project any) string {
	text, err := yaml.Marshal(project)
	if err != nil {
		t.Fatal(err)
	}
	var messages []string
	if _, err := configs.Parse(t.TempDir(), text); err != nil {
		for _, problem := range err.(configs.Problems) { //nolint:errorlint // as Parse says
			messages = append(messages, problem.Message)
		}
	}
	return strings.Join(messages, "\n")
}

// Any word that the loader's source quotes may be a key or a keyword of its own, so each is tried everywhere.
func TestTheSchemaHasTheLoadersKeysAndKeywords(t *testing.T) {
	words := map[string]any{}
	sources, _ := filepath.Glob("../*.go")
	for _, path := range sources {
		if code, err := os.ReadFile(path); err == nil && !strings.HasSuffix(path, "_test.go") {
			for _, match := range regexp.MustCompile(`"([a-z_]{2,})"`).FindAllSubmatch(code, -1) {
				words[string(match[1])] = nil
			}
		}
	}
	objects := 0
	visit(project(), "", func(value any) any { return value }, func(n node, path string, put func(any) any) {
		if keywords, ok := n["enum"].([]any); ok {
			for _, keyword := range keywords {
				if found := complaints(t, put(keyword)); strings.Contains(found, fmt.Sprintf("%q", fmt.Sprint(keyword))) && !strings.Contains(path, "compare") {
					t.Errorf("%s: %v: %s", path, keyword, found)
				}
			}
			if complaints(t, put("nonsense")) == complaints(t, put(keywords[0])) {
				t.Errorf("%s takes any word", path)
			}
		}
		properties, ok := n["properties"].(keys)
		if !ok || strings.HasSuffix(path, ".webhook") { // which is a secret, and never spoken of
			return
		}
		objects++
		tried := maps.Clone(words)
		for key := range properties {
			tried[key] = nil
		}
		found := complaints(t, put(tried))
		for key := range tried {
			if _, has := properties[key]; has == strings.Contains(found, fmt.Sprintf("unknown key %q", key)) {
				t.Errorf("%s: is %s a key? The schema says %t", path, key, has)
			}
		}
	})
	if objects < 30 || len(words) < 100 {
		t.Errorf("only %d maps were tried, with %d words", objects, len(words))
	}
}

// A key is named in project.md's entry for the key above it, or where that entry links to.
func TestTheReferenceHasEveryKey(t *testing.T) {
	reference := manual.Read(t, "docs/project.md")
	top, _ := reference.Section("top-level")
	about := map[string][]manual.Page{"": {top}}
	visit(project(), "", nil, func(n node, path string, _ func(any) any) {
		about[path+".NAME"] = about[path]
		properties, _ := n["properties"].(keys)
		for key := range properties {
			if _, isEverywhere := described[key]; isEverywhere && strings.Contains(reference.Text, "`"+key+"`") {
				continue
			}
			inCode := regexp.MustCompile("(?m)^[^`\n]*(`[^`\n]*`[^`\n]*)*`[^`\n]*\\b" + key + "\\b")
			var found []manual.Page
			for _, part := range about[path] {
				if part.Path == reference.Path {
					found = append(found, part.LookUp(inCode)...)
				} else if inCode.MatchString(part.Text) {
					found = append(found, part)
				}
			}
			if about[path+"."+key] = found; len(found) == 0 {
				t.Errorf("project.md does not lead to %s.%s", path, key)
			}
		}
	})
}

func TestTheManualsYAMLAndTheDemoFitTheSchema(t *testing.T) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(JSON()))
	compiler := jsonschema.NewCompiler()
	if err == nil {
		err = compiler.AddResource("schema.json", document)
	}
	if err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("schema.json")
	fits := func(text string) error {
		var project any
		if err := yaml.Unmarshal([]byte(text), &project); err != nil {
			return err
		}
		written, _ := json.Marshal(project)
		project, _ = jsonschema.UnmarshalJSON(bytes.NewReader(written))
		return schema.Validate(project)
	}
	if err := fits(regexp.MustCompile(`\{\{.*\}\}`).ReplaceAllString(configs.Demo, "2026-03-01")); err != nil {
		t.Error("the demo:", err)
	}
	for _, wrong := range []string{"metrics: {a: {agg: total}}", "sources: {a: {fiel: a.csv}}", "reports: {a: {deliver: [{email: {too: b}}]}}"} {
		if fits(wrong) == nil {
			t.Errorf("it takes %s", wrong)
		}
	}
	for _, page := range manual.Pages(t) {
		for _, block := range page.Examples() {
			if block.Language != "yaml" {
				continue
			}
			// An example may be only a part of a project.
			part := strings.ReplaceAll("\n"+block.Code, "\n", "\n    ")
			if err := fits(block.Code); err != nil && !slices.ContainsFunc([]string{"sources:", "metrics:", "experiments:\n  name:"}, func(above string) bool { return fits(above+part) == nil }) {
				t.Errorf("%s: %v\n%s", page.Name(), err, block.Code)
			}
		}
	}
}
