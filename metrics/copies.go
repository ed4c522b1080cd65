package metrics

import (
	"context"
	"fmt"
	"slices"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/engine/ledger"
	"github.com/noctua-metrics/noctua/internal/cache"
)

// A materialised source has a copy of its rows. That is read only while its voucher names the definition and
// the inputs as they are now, and otherwise the SQL is.

// CopyKind is the kind of a materialised source's node in the ledger.
const CopyKind = "source"

// copyFormat changes when the same rows would be stored in another way.
const copyFormat = 1

// CopyNode names a source's copy.
func CopyNode(source *configs.Source) ledger.Node {
	return ledger.Node{Kind: CopyKind, Name: source.Name}
}

// Inputs returns the sources that a source's SQL names.
func (m *Model) Inputs(ctx context.Context, source *configs.Source) (inputs []*configs.Source) {
	if !source.SQL.IsSet() {
		return nil
	}
	reads, _ := m.readsOf(ctx, source) // opening it says why
	for _, name := range reads.Tables {
		if input, ok := m.Project.Sources.Get(name); ok {
			inputs = append(inputs, input)
		}
	}
	return inputs
}

// Behind returns all that a source's SQL reads, also through other SQL.
func (m *Model) Behind(ctx context.Context, source *configs.Source) []*configs.Source {
	found := m.Inputs(ctx, source)
	for i := 0; i < len(found); i++ {
		for _, input := range m.Inputs(ctx, found[i]) {
			if !slices.Contains(found, input) {
				found = append(found, input)
			}
		}
	}
	return found
}

// isCopied reports whether a source's rows go into a copy, its own or another's.
func (m *Model) isCopied(ctx context.Context, source *configs.Source) bool {
	return slices.ContainsFunc(m.Project.Sources.All(), func(s *configs.Source) bool {
		return s.Materialize != nil && (s == source || slices.Contains(m.Behind(ctx, s), source))
	})
}

func copyPrint(ctx context.Context, source *configs.Source, table *engine.Table) (string, error) {
	rows, err := table.Print(ctx)
	if how := source.Materialize; how.ByDay { // its days are what rollups go by
		rows = cache.Key(rows, source.Time.Value)
	}
	return cache.Key(copyFormat, rows), err
}

// copyUse is whether a source's copy is read: its record, or else why not.
type copyUse struct {
	state *ledger.State
	err   error
}

// adoptCopy has a table that is being opened read its source's copy, if that is current. Only a failure
// of the engine as a whole is an error.
func (m *Model) adoptCopy(ctx context.Context, source *configs.Source, table *engine.Table) error {
	if source.Materialize == nil || m.noCopies {
		return nil
	}
	state, err := m.currentCopy(ctx, source, table)
	if err == nil {
		err = readCopy(ctx, table, state)
	}
	m.copies.Store(source, copyUse{state, err})
	if m.Engine.IsOwn(ctx, err) {
		return err
	}
	return nil
}

func readCopy(ctx context.Context, table *engine.Table, state *ledger.State) error {
	return table.ReadCopy(ctx, ledger.DayColumn, func(list string) string { return state.Select(list, state.Days()) })
}

func (m *Model) currentCopy(ctx context.Context, source *configs.Source, table *engine.Table) (*ledger.State, error) {
	l, err := m.Ledger()
	if err != nil {
		return nil, err
	}
	state, err := l.Read(ctx, CopyNode(source))
	switch {
	case err != nil:
		return nil, err
	case state.Voucher == nil:
		return nil, unfit("no build of it has finished; run `noctua build`")
	}
	if err := m.refuseUnsteady(ctx, source); err != nil {
		return nil, err
	}
	now, err := copyPrint(ctx, source, table)
	if err == nil && now != state.Voucher.Input {
		err = unfit("the data or the definitions have changed; run `noctua build`")
	}
	return state, err
}

// copyOf returns what became of the copy of a source that has been opened.
func (m *Model) copyOf(source *configs.Source) copyUse {
	if use, ok := m.copies.Load(source); ok && !m.noCopies {
		return use.(copyUse)
	}
	return copyUse{err: unfit("the source itself was asked for")}
}

// describeCopies says of each copy that some rows could come from whether they do.
func (r *Rows) describeCopies() (lines []string) {
	var describe func(*configs.Source)
	describe = func(source *configs.Source) {
		line := ""
		if use := r.model.copyOf(source); source.Materialize != nil && use.err == nil {
			line = fmt.Sprintf("The copy of source %s is used.", source.Name)
		} else {
			for _, input := range r.model.Inputs(r.ctx, source) {
				describe(input)
			}
			if source.Materialize != nil {
				line = fmt.Sprintf("The copy of source %s is not used: %s.", source.Name, Cause(use.err))
			}
		}
		if line != "" && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	for _, rel := range append([]*relation{r.root}, r.joins...) {
		describe(rel.source)
	}
	return lines
}

func (m *Model) isSteady(ctx context.Context, source *configs.Source) bool {
	return m.refuseUnsteady(ctx, source) == nil
}

// refuseUnsteady fails if a source's rows could change while those of the files and tables behind it do not.
func (m *Model) refuseUnsteady(ctx context.Context, source *configs.Source) error {
	for _, s := range append([]*configs.Source{source}, m.Behind(ctx, source)...) {
		if !s.SQL.IsSet() {
			continue
		}
		whose := "its SQL"
		if s != source {
			whose = fmt.Sprintf("source %q, which it reads,", s.Name)
		}
		if reads, _ := m.readsOf(ctx, s); m.readsFiles(reads) {
			return source.SQL.Problem(-1, fmt.Sprintf("it cannot be materialised: %s may read more than other sources, so nothing tells when a copy is stale", whose),
				"make a source of each file or table and name that, in standard SQL; or remove `materialize`")
		}
		found, err := m.uncopiable.get(s, func() (string, error) { return m.Engine.Uncopiable(ctx, s.SQL.Value) })
		if err != nil {
			return err
		}
		if found != "" {
			return source.SQL.Problem(-1, fmt.Sprintf("it cannot be materialised: %s uses %s, so a copy could give other answers from the same data", whose, found),
				"move that into a source over this one, which is not materialised; or remove `materialize`")
		}
	}
	return nil
}

// copiedDays returns the prints of a materialised source's days, as its ledger has them, or nil where that
// does not go by these days.
func (l *layout) copiedDays() (dayPrints, error) {
	source := l.timed.root.source
	if source.Materialize == nil {
		return nil, nil //nolint:nilnil // it has none
	}
	use := l.timed.model.copyOf(source)
	if use.err != nil {
		return nil, unfit(fmt.Sprintf("the copy of source %s is not used: %s", source.Name, Cause(use.err)))
	}
	column, isColumn := l.timed.timeColumn()
	if !source.Materialize.ByDay || !isColumn || use.state.Days()[len(use.state.Days())-1] == engine.Undated {
		return nil, nil //nolint:nilnil // its rows have to be read
	}
	// Midnights in another zone prove to be dates only once they have been read.
	if stated, _ := column.StatedClock(""); stated.DatesOnly != l.clock.DatesOnly && stated.Zone.String() != l.timed.model.Project.Timezone.String() {
		return nil, nil //nolint:nilnil // as above
	}
	days := dayPrints{}
	for _, part := range use.state.Parts {
		for day, entry := range part.Days {
			if entry.Input != "" && entry.Rows > 0 {
				days.add(day, entry.Rows, entry.Origin)
			}
		}
	}
	return days, nil
}
