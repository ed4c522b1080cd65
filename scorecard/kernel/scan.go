package kernel

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/scorecard/plan"
)

// scan reads every source once. Logs go first, so that their sieve can thin out the events.
func (r *run) scan(ctx context.Context, e *engine.Engine) error {
	read := map[*plan.Source]bool{}
	readAll := func(role role) error {
		for _, f := range r.feeds() {
			if f.role == role && !read[f.Source] {
				read[f.Source] = true
				feeds := slices.DeleteFunc(r.feeds(), func(other *feed) bool { return other.Source != f.Source })
				if err := r.space.MakeRoom(r.space.Half() / 8); err != nil {
					return err
				}
				if err := scanSource(ctx, e, f.Source, feeds); err != nil {
					return err
				}
			}
		}
		return nil
	}
	if err := readAll(exposures); err != nil {
		return err
	}
	for _, p := range r.populations {
		if err := p.fillSieve(); err != nil {
			return err
		}
	}
	if err := readAll(events); err != nil {
		return err
	}
	return readAll(profiles)
}

func (r *run) feeds() []*feed {
	var feeds []*feed
	for _, p := range r.populations {
		feeds = append(feeds, p.feeds...)
	}
	return feeds
}

func scanSource(ctx context.Context, e *engine.Engine, source *plan.Source, feeds []*feed) error {
	selected := &engine.Selection{}
	positions := make([]positions, len(feeds))
	for i, f := range feeds {
		positions[i] = f.selectFrom(selected)
	}
	from := source.From
	if source.Where != "" {
		from += " WHERE " + source.Where
	}
	task := "Reading " + source.Name
	var rows atomic.Int64
	return e.Scan(ctx, selected.Columns, from, func() engine.Consumer {
		writers := make([]*writer, len(feeds))
		for i, f := range feeds {
			writers[i] = newWriter(f, positions[i])
			f.writers = append(f.writers, writers[i])
		}
		return func(batch arrow.RecordBatch) error {
			e.Progress(task, rows.Add(batch.NumRows()), 0)
			for _, w := range writers {
				if err := w.write(batch); err != nil {
					return err
				}
			}
			return nil
		}
	})
}
