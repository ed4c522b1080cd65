package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"time"
)

// Token lets a program in. Its secret is not kept.
type Token struct {
	Name     string   `json:"name"`
	Role     string   `json:"role"`
	Groups   []string `json:"groups"`
	Created  Moment   `json:"created"`
	Expires  Moment   `json:"expires,omitzero"`
	LastUsed Moment   `json:"last_used,omitzero"`
}

// Session is a person who has signed in, as the provider knew them then.
type Session struct {
	Issuer, Email string
	Groups        []string
	Expires       Moment
}

// hashOf needs no salt and no slowness, since secrets are long and random.
func hashOf(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// AddToken stores a token, unless its name is taken.
func (s *Store) AddToken(ctx context.Context, t Token, secret string) (added bool, err error) {
	return s.changes(ctx, "INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?, 0) ON CONFLICT (name) DO NOTHING",
		t.Name, hashOf(secret), t.Role, listText(t.Groups), t.Created.seconds(), t.Expires.seconds())
}

func (s *Store) tokens(ctx context.Context, rest string, args ...any) ([]*Token, error) {
	return collect(ctx, s, func(rows *sql.Rows, t *Token) error {
		var groups []byte
		err := rows.Scan(&t.Name, &t.Role, &groups, &t.Created, &t.Expires, &t.LastUsed)
		return errors.Join(err, json.Unmarshal(groups, &t.Groups))
	}, "SELECT name, role, group_names, created, expires, last_used FROM tokens "+rest, args...)
}

// Tokens returns all of them, by name.
func (s *Store) Tokens(ctx context.Context) ([]*Token, error) { return s.tokens(ctx, "ORDER BY name") }

// Token returns the one with a secret, or nil if it is unknown or has expired.
func (s *Store) Token(ctx context.Context, secret string, now time.Time) (*Token, error) {
	return first(s.tokens(ctx, "WHERE hash = ? AND (expires = 0 OR expires > ?)", hashOf(secret), now.Unix()))
}

// NoteTokenUse records when a token was last used.
func (s *Store) NoteTokenUse(ctx context.Context, name string, now time.Time) error {
	return s.exec(ctx, "UPDATE tokens SET last_used = ? WHERE name = ?", now.Unix(), name)
}

// RemoveToken reports whether there was one to remove.
func (s *Store) RemoveToken(ctx context.Context, name string) (bool, error) {
	return s.changes(ctx, "DELETE FROM tokens WHERE name = ?", name)
}

// AddSession stores a session, and clears away those that have expired.
func (s *Store) AddSession(ctx context.Context, session Session, secret string, now time.Time) error {
	if err := s.exec(ctx, "DELETE FROM sessions WHERE expires <= ?", now.Unix()); err != nil {
		return err
	}
	return s.exec(ctx, "INSERT INTO sessions VALUES (?, ?, ?, ?, ?)", hashOf(secret), session.Issuer, session.Email, listText(session.Groups), session.Expires.seconds())
}

// Session returns the one with a secret, or nil if it is unknown or has expired.
func (s *Store) Session(ctx context.Context, secret string, now time.Time) (*Session, error) {
	return first(collect(ctx, s, func(rows *sql.Rows, session *Session) error {
		var groups []byte
		err := rows.Scan(&session.Issuer, &session.Email, &groups, &session.Expires)
		return errors.Join(err, json.Unmarshal(groups, &session.Groups))
	}, "SELECT issuer, email, group_names, expires FROM sessions WHERE hash = ? AND expires > ?", hashOf(secret), now.Unix()))
}

// RemoveSession ends the one with a secret.
func (s *Store) RemoveSession(ctx context.Context, secret string) error {
	return s.exec(ctx, "DELETE FROM sessions WHERE hash = ?", hashOf(secret))
}
