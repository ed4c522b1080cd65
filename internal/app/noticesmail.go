package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/mail"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/internal/cache"
	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/deliver"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/store"
)

const (
	// mailLife is how long a notice that cannot be mailed is tried again.
	mailLife      = 24 * time.Hour
	mailTime      = time.Minute
	mailedAtMost  = 50
	noticeInbox   = "Open your inbox in Noctua"
	noticeWithout = "There is news of something that not everybody may see."
)

// mailNotices sends each person one message with their new notices, where e-mail is set up.
func (s *Service) mailNotices(ctx context.Context) (faults error) {
	if !deliver.HasMailServer(os.Getenv) {
		return nil
	}
	release, err := s.store.TryLease("mailing notices")
	if release == nil {
		return err
	}
	defer release()
	due, err := s.store.UnmailedNotices(ctx, s.options.Clock().Add(-mailLife))
	if len(due) == 0 {
		return err
	}
	// A recipient's groups are known only while they are signed in, so a message has what everybody may see.
	anybody, err := s.View(ctx, Visitor{Role: Viewer})
	if err != nil {
		return err
	}
	for len(due) > 0 {
		end := slices.IndexFunc(append(due, &store.Notice{}), func(n *store.Notice) bool { return n.Person != due[0].Person })
		if err := s.mailTo(ctx, anybody, due[:end]); err != nil {
			faults = errors.Join(faults, fmt.Errorf("mail notices to %s: %w", catalog.ID(due[0].Person).Key(), err))
		}
		due = due[end:]
	}
	return faults
}

func (s *Service) mailTo(ctx context.Context, anybody *View, notices []*store.Notice) error {
	whole, err := s.catalog.For(ctx, catalog.Access{})
	if err != nil {
		return err
	}
	open, err := anybody.graph(ctx)
	if err != nil {
		return err
	}
	var ids []int64
	var stories []string
	subject := noticeWithout
	for _, n := range notices {
		if ids = append(ids, n.ID); !anybody.SeesEverything() && !shows(open, n) {
			stories = grid.AppendNew(stories, noticeWithout)
		} else if len(stories) < mailedAtMost {
			stories, subject = append(stories, strings.TrimSpace(n.Title+"\n"+n.Text)), n.Title
		}
	}
	if len(notices) > 1 {
		subject = grid.Plural(len(notices), "notice") + " from Noctua"
	}
	footer := noticeInbox + "."
	if s.server != nil {
		footer = noticeInbox + ": " + s.server.URL.JoinPath("inbox").String()
	}
	address, err := addressOf(ctx, whole, catalog.ID(notices[0].Person))
	if address != "" {
		ctx, cancel := context.WithTimeout(ctx, mailTime)
		defer cancel()
		alert := deliver.Alert{ID: cache.Key(s.dir, notices[0].At.Unix(), ids), Title: subject, Text: strings.Join(append(stories, footer), "\n\n")}
		err = deliver.Email{To: []string{address}, Getenv: os.Getenv}.Alert(ctx, alert)
	}
	if refusal := new(interface{ Final() bool }); err != nil && !errors.As(err, refusal) {
		return err
	}
	return errors.Join(err, s.store.NoteMailed(ctx, ids))
}

// addressOf returns "" for somebody who has no mailbox.
func addressOf(ctx context.Context, g *catalog.Graph, person catalog.ID) (string, error) {
	found, err := g.Get(ctx, person)
	if errors.Is(err, catalog.ErrNotFound) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	if address, _ := mail.ParseAddress(cmp.Or(found.Details.Email, found.ID.Key())); address != nil {
		return address.Address, nil
	}
	return "", nil
}
