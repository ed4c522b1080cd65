package app

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/noctua-metrics/noctua/engine"
)

func TestWorkWhoseFilesChangeIsBegunAgainAFewTimes(t *testing.T) {
	for changes, want := range map[int]error{2: nil, 3: engine.ErrChanged} {
		r := newResults(DefaultLimits)
		_, err := r.get(t.Context(), &View{Asked: time.Now()}, queryWork, "key", func(context.Context, *flight) (any, error) {
			if changes--; changes >= 0 {
				return nil, engine.ErrChanged
			}
			return 1, nil
		})
		if r.close(); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
