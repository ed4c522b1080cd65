package configs_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	utf "golang.org/x/text/encoding/unicode"

	"github.com/noctua-metrics/noctua/configs"
)

// Quoted text is read as it was written, however the file was saved. Bare text is that or an error, unless
// it has one of YAML's marks.
func FuzzWrittenText(f *testing.F) {
	for form, text := range []string{"plain", "it's: #1", `a\b "c"`, "é\u00a0😀", "- [x], {y}", "two\nlines", "007", "Net, of tax"} {
		f.Add(text, uint8(form))
	}
	f.Fuzz(func(t *testing.T, text string, form uint8) {
		isOdd := func(r rune) bool {
			return unicode.IsControl(r) && r != '\n' || r == '\u2028' || r == '\u2029' || r == '\ufffe' || r == '\uffff'
		}
		if !utf8.ValidString(text) || strings.ContainsFunc(text, isOdd) || strings.Contains(text, "${") {
			return
		}
		read := func(written string) (string, error) {
			yaml := strings.ReplaceAll("sources:\n  s:\n    file: s.csv\n    description: "+written+"\n", "\n", []string{"\n", "\r\n", "\r"}[form%3])
			if form&4 != 0 {
				yaml, _ = utf.UTF16(utf.LittleEndian, utf.UseBOM).NewEncoder().String(yaml)
			}
			project, err := configs.Parse("testdata", []byte(yaml))
			if err != nil {
				return "", err
			}
			return get(t, &project.Sources, "s").Description, nil
		}
		quoted, _ := json.Marshal(text)
		if got, err := read(string(quoted)); err != nil || strings.TrimSpace(got) != strings.TrimSpace(text) {
			t.Errorf("%s is read as %q, %v", quoted, got, err)
		}
		bare := strings.TrimSpace(text)
		if bare == "" || strings.ContainsAny(bare, "\n#") || strings.ContainsAny(bare[:1], `"'&|>~!`) || strings.EqualFold(bare, "null") {
			return
		}
		if got, err := read(bare); err == nil && got != bare {
			t.Errorf("%q is read as %q", bare, got)
		}
	})
}
