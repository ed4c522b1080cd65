//go:build integration

package clients

import (
	"slices"
	"testing"

	"github.com/noctua-metrics/noctua/internal/testservers"
)

func TestTheManualWithOtherPrograms(t *testing.T) {
	warehouse, err := testservers.StartPostgres() // not the shared one, since a page adds a role
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(warehouse.Stop)
	follow(t, slices.DeleteFunc(lessons(t), func(l lesson) bool { return !l.needsOtherPrograms() }), "POSTGRES="+warehouse.URL, "PYTHON="+python)
}
