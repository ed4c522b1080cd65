package store

import (
	"context"
	"encoding/json"
)

// Search picks runs. Each field that is set narrows it.
type Search struct {
	// Jobs are those whose runs count, so with none nothing is found.
	Jobs   []Job
	Status Status
	// Editions have reached a destination, or needed none.
	Editions bool
	// Troubled runs are waiting, held or retrying, or have failed with nothing published since.
	Troubled bool
	// Before is the id of the run that the last page ended with.
	Before int64
	Limit  int
}

// Find returns runs, newest first.
func (s *Store) Find(ctx context.Context, search Search) ([]*Run, error) {
	jobs, err := json.Marshal(append([]Job{}, search.Jobs...))
	if err != nil {
		return nil, err
	}
	return s.runs(ctx, `WHERE (kind, name) IN (SELECT value ->> 'kind', value ->> 'name' FROM json_each(?1))
		AND (?2 = '' OR status = ?2)
		AND (NOT ?3 OR status = ?7 OR EXISTS (SELECT 1 FROM deliveries d WHERE run = id AND d.status = ?7))
		AND (NOT ?4 OR status IN (?8, ?9, ?11) OR status = ?10 AND NOT EXISTS (SELECT 1 FROM runs later
			WHERE (later.kind, later.name) = (runs.kind, runs.name) AND later.status = ?7 AND later.id > runs.id AND later.as_of >= runs.as_of))
		AND (?5 = 0 OR (slot, id) < (SELECT slot, id FROM runs WHERE id = ?5))
		ORDER BY slot DESC, id DESC LIMIT ?6`,
		string(jobs), search.Status, search.Editions, search.Troubled, search.Before, search.Limit, Published, Waiting, Retrying, Failed, Held)
}

// HasOtherResults reports whether a run's job has a result that was worked out under another definition.
func (s *Store) HasOtherResults(ctx context.Context, r *Run) (found bool, err error) {
	err = s.db.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM runs JOIN results ON run = id WHERE kind = ? AND name = ? AND definition_hash <> ?)",
		r.Kind, r.Name, r.DefinitionHash).Scan(&found)
	return found, err
}
