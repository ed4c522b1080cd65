package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"

	"github.com/noctua-metrics/noctua/calendar"
)

// Watch is the last look at a watched metric.
type Watch struct {
	Metric, Inputs, Definition string
	// Through is the last day that was judged, if any was.
	Through *calendar.Date
	Fault   string
	At      Moment
}

// Departure is some days on which one of a metric's series was unusual.
type Departure struct {
	Series string
	Days   calendar.Range
}

// WatchAlert tells of a metric's incidents, and is on its way to one destination.
type WatchAlert struct {
	// Token is given when it is stored, and is the same on every try.
	Token                    string
	Destination, Title, Text string
	Raised                   Moment
}

// News is what a look found.
type News struct {
	Departures []Departure
	Alerts     []WatchAlert
}

// Watch returns the last look at a metric, which is empty if there has been none.
func (s *Store) Watch(ctx context.Context, metric string) (Watch, error) {
	w := Watch{Metric: metric}
	var through []byte
	err := s.db.QueryRowContext(ctx, "SELECT inputs, definition, through, fault, at FROM watches WHERE metric = ?", metric).Scan(&w.Inputs, &w.Definition, &through, &w.Fault, &w.At)
	if errors.Is(err, sql.ErrNoRows) {
		return w, nil
	}
	if err != nil || through == nil {
		return w, err
	}
	w.Through = new(calendar.Date)
	return w, w.Through.UnmarshalText(through)
}

// SaveWatch keeps a look together with its news, so that a crash can neither lose an alert nor raise it again.
func (s *Store) SaveWatch(ctx context.Context, w Watch, news News) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		var through sql.NullString
		if w.Through != nil {
			through = sql.NullString{String: w.Through.String(), Valid: true}
		}
		_, err := tx.ExecContext(ctx, "INSERT OR REPLACE INTO watches VALUES (?, ?, ?, ?, ?, ?)", w.Metric, w.Inputs, w.Definition, through, w.Fault, w.At.seconds())
		for i := 0; i < len(news.Departures) && err == nil; i++ {
			d := news.Departures[i]
			_, err = tx.ExecContext(ctx, "INSERT INTO departures VALUES (?, ?, ?, ?4) ON CONFLICT DO UPDATE SET last_day = max(last_day, ?4)", w.Metric, d.Series, d.Days.From.String(), d.Days.To.String())
		}
		for i := 0; i < len(news.Alerts) && err == nil; i++ {
			a := news.Alerts[i]
			_, err = tx.ExecContext(ctx, "INSERT INTO watch_alerts VALUES (?, ?, ?, ?, ?, ?, 0)", rand.Text(), w.Metric, a.Destination, a.Title, a.Text, a.Raised.seconds())
		}
		return err
	})
}

// Departures returns those of a metric that last until a day or later.
func (s *Store) Departures(ctx context.Context, metric string, since calendar.Date) ([]*Departure, error) {
	return collect(ctx, s, func(rows *sql.Rows, d *Departure) error {
		var from, to []byte
		err := rows.Scan(&d.Series, &from, &to)
		return errors.Join(err, d.Days.From.UnmarshalText(from), d.Days.To.UnmarshalText(to))
	}, "SELECT series, first_day, last_day FROM departures WHERE metric = ? AND last_day >= ?", metric, since.String())
}

// WatchAlerts returns a metric's alerts that are still to be sent, oldest first.
func (s *Store) WatchAlerts(ctx context.Context, metric string) ([]*WatchAlert, error) {
	return collect(ctx, s, func(rows *sql.Rows, a *WatchAlert) error {
		return rows.Scan(&a.Token, &a.Destination, &a.Title, &a.Text, &a.Raised)
	}, "SELECT token, destination, title, text, raised FROM watch_alerts WHERE metric = ? AND NOT done ORDER BY rowid", metric)
}

// CloseWatchAlert marks an alert as needing no more tries.
func (s *Store) CloseWatchAlert(ctx context.Context, a *WatchAlert) error {
	return s.exec(ctx, "UPDATE watch_alerts SET done = 1 WHERE token = ?", a.Token)
}
