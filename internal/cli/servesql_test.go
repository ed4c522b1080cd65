package cli

import (
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/internal/fixture"
)

func TestSQLPortKeepsToLoopbackWithoutTokensAndTLS(t *testing.T) {
	for settings, want := range map[string]string{"": "would see everything", "server: {url: 'https://metrics.example.com'}\n": "--tls-cert"} {
		dir := fixture.Dir(t, strings.Replace(servedProject, "sources:", settings+"sources:", 1))
		var output strings.Builder
		if status := Run(t.Context(), []string{"-C", dir, "serve", "--listen", anyFreePort, "--sql-listen", ":0"}, &output, &output); status == exitOK || !strings.Contains(output.String(), want) {
			t.Errorf("status %d: %s", status, &output)
		}
	}
}
