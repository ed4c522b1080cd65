package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"
)

// Notice tells one person of something in the catalog. Person, Node and Cause are the catalog's ids.
type Notice struct {
	ID           int64
	Person, Node string
	// Cause is another node that it names, if any.
	Cause       string
	Title, Text string
	At          Moment
	IsRead      bool
}

// noticeLife is how long a notice is kept.
const noticeLife = 90 * 24 * time.Hour

// AddNotices files notices together with the marks that say what has now been told, so that nothing is
// told twice or never. An empty mark is removed.
func (s *Store) AddNotices(ctx context.Context, notices []Notice, marks map[string]string) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		run := func(query string, args ...any) {
			if err == nil {
				_, err = tx.ExecContext(ctx, query, args...)
			}
		}
		for _, n := range notices {
			run("INSERT INTO notices (person, node, cause, title, text, at) VALUES (?, ?, ?, ?, ?, ?)", n.Person, n.Node, n.Cause, n.Title, n.Text, n.At.seconds())
		}
		if len(notices) > 0 {
			run("DELETE FROM notices WHERE at < ?", notices[0].At.Add(-noticeLife).Unix())
		}
		for name, value := range marks {
			run("INSERT OR REPLACE INTO notice_marks VALUES (?, ?)", name, value)
		}
		run("DELETE FROM notice_marks WHERE value = ''")
		return err
	})
}

// NoticeMark returns what AddNotices last kept under a name, or "".
func (s *Store) NoticeMark(ctx context.Context, name string) (value string, err error) {
	err = s.db.QueryRowContext(ctx, "SELECT value FROM notice_marks WHERE name = ?", name).Scan(&value)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return value, err
}

func (s *Store) notices(ctx context.Context, condition string, args ...any) ([]*Notice, error) {
	return collect(ctx, s, func(rows *sql.Rows, n *Notice) error {
		return rows.Scan(&n.ID, &n.Person, &n.Node, &n.Cause, &n.Title, &n.Text, &n.At, &n.IsRead)
	}, "SELECT id, person, node, cause, title, text, at, is_read FROM notices WHERE "+condition, args...)
}

// Notices returns those of a person, under either of two ids, the latest first.
func (s *Store) Notices(ctx context.Context, person, alias string) ([]*Notice, error) {
	return s.notices(ctx, "person IN (?, ?) ORDER BY id DESC", person, alias)
}

// ReadNotices marks a person's notices as read, up to an id.
func (s *Store) ReadNotices(ctx context.Context, person, alias string, through int64) error {
	return s.exec(ctx, "UPDATE notices SET is_read = 1 WHERE person IN (?, ?) AND id <= ?", person, alias, through)
}

// UnmailedNotices returns those since a moment that are neither read nor mailed, by person and in order.
func (s *Store) UnmailedNotices(ctx context.Context, since time.Time) ([]*Notice, error) {
	return s.notices(ctx, "at >= ? AND NOT is_mailed AND NOT is_read ORDER BY person, id", since.Unix())
}

// NoteMailed takes notices off the list of those to mail.
func (s *Store) NoteMailed(ctx context.Context, ids []int64) error {
	list, _ := json.Marshal(ids) // numbers cannot fail
	return s.exec(ctx, "UPDATE notices SET is_mailed = 1 WHERE id IN (SELECT value FROM json_each(?))", string(list))
}
