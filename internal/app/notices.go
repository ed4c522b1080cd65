package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/store"
)

const (
	noticesLease = "notices"
	changesMark  = "changes"
)

// keepNotifying tells followers and owners what is new, until ctx ends.
func (s *Service) keepNotifying(ctx context.Context) {
	var sourcesDue time.Time
	for logged := map[string]bool{}; ; {
		var err error
		if now := s.options.Clock(); !now.Before(sourcesDue) {
			var pause time.Duration
			pause, err = s.noteFailingSources(ctx)
			sourcesDue = now.Add(pause)
		}
		logged = s.logNew(ctx, errors.Join(err, s.noteChanges(ctx), s.mailNotices(ctx)), logged)
		select {
		case <-ctx.Done():
			return
		case <-time.After(watchTime):
		}
	}
}

// notifyOnce is one round of keepNotifying, for a project that is not being served.
func notifyOnce(ctx context.Context, project *configs.Project, state *store.Store, options Options) error {
	c, err := catalog.Open(state, options.Clock)
	if err != nil {
		return err
	}
	s := &Service{dir: project.Dir, options: options, store: state, catalog: c, results: newResults(DefaultLimits), server: project.Server}
	_, err = s.noteFailingSources(ctx)
	err = errors.Join(err, s.noteChanges(ctx), s.mailNotices(ctx))
	s.results.close()
	return errors.Join(err, c.Close())
}

// noteChanges tells followers of the changes that they have not heard of.
func (s *Service) noteChanges(ctx context.Context) error {
	release, err := s.store.WaitForLease(ctx, noticesLease)
	if err != nil {
		return err
	}
	defer release()
	mark, err := s.store.NoticeMark(ctx, changesMark)
	if err != nil {
		return err
	}
	g, err := s.catalog.For(ctx, catalog.Access{})
	if err != nil {
		return err
	}
	cursor, _ := strconv.ParseInt(mark, 10, 64) // with no mark, it is the first
	changes, next, err := g.ChangesSince(ctx, cursor)
	if err != nil || next == cursor {
		return err
	}
	redefined, err := g.Redefinitions(ctx, cursor, next)
	if err != nil {
		return err
	}
	var resting map[catalog.ID][]catalog.Ref
	if len(redefined) > 0 {
		if resting, err = s.followedByInput(ctx, g); err != nil {
			return err
		}
	}
	changes = slices.DeleteFunc(changes, func(c catalog.Change) bool { // what one origin drops, another may still have
		return c.Field == catalog.ExistenceField && c.Column == "" && g.Has(c.Node.ID)
	})
	var notices []store.Notice
	for _, n := range newsIn(append(changes, redefined...)) {
		followed := []catalog.Ref{n.node}
		if n.isRedefinition && resting[n.node.ID] != nil {
			followed = resting[n.node.ID]
		}
		notices = append(notices, n.notices(g, followed)...)
	}
	return s.store.AddNotices(ctx, notices, map[string]string{changesMark: strconv.FormatInt(next, 10)})
}

// followedByInput returns, for each of the project's definitions, the followed nodes that are it or rest on it.
func (s *Service) followedByInput(ctx context.Context, g *catalog.Graph) (map[catalog.ID][]catalog.Ref, error) {
	followed, err := s.catalog.Followed(ctx)
	resting := map[catalog.ID][]catalog.Ref{}
	for _, id := range slices.DeleteFunc(followed, func(id catalog.ID) bool { return !g.Has(id) }) {
		lineage, err := g.Lineage(ctx, id, catalog.Walk{Upstream: MaxSteps, Nodes: catalog.MaxLimit})
		if err != nil {
			return nil, err
		}
		for i, node := range lineage.Nodes {
			if i == 0 && node.InProject {
				resting[id] = slices.Insert(resting[id], 0, node.Ref)
			} else if node.InProject {
				resting[node.ID] = append(resting[node.ID], lineage.Nodes[0].Ref)
			}
		}
	}
	return resting, err
}

// news is the changes of one sort that one import or edit made to a node.
type news struct {
	node   catalog.Ref
	editor catalog.ID
	at     time.Time
	title  string
	lines  []string
	// isRedefinition is set for what also changes the meaning of all that rests on the node.
	isRedefinition bool
}

// notices tells each follower of some nodes once, but not whoever made the change.
func (n *news) notices(g *catalog.Graph, followed []catalog.Ref) (notices []store.Notice) {
	hasHeard := map[catalog.ID]bool{n.editor: true}
	for _, node := range followed {
		followers := slices.DeleteFunc(present(g.Followers(node.ID)), func(r catalog.Ref) bool { return hasHeard[r.ID] })
		for _, follower := range followers {
			hasHeard[follower.ID] = true
		}
		if node.ID == n.node.ID {
			notices = append(notices, noticesTo(followers, node.ID, "", n.title, n.text(), n.at)...)
		} else {
			notices = append(notices, noticesTo(followers, node.ID, n.node.ID, n.title, "You follow "+inWords(node)+", which rests on it.", n.at)...)
		}
	}
	return notices
}

const newsLines = 10

func (n *news) text() string {
	if len(n.lines) > newsLines {
		return strings.Join(n.lines[:newsLines], "\n") + fmt.Sprintf("\nAnd %d more.", len(n.lines)-newsLines)
	}
	return strings.Join(n.lines, "\n")
}

func newsIn(changes []catalog.Change) (all []*news) {
	byKey := map[string]*news{}
	for _, c := range changes {
		title, line := describeChange(c)
		if title == "" {
			continue
		}
		key := fmt.Sprint(c.Node.ID, c.At.Unix(), title)
		if byKey[key] == nil {
			byKey[key] = &news{node: c.Node, at: c.At, title: title, isRedefinition: c.Field == catalog.DefinitionField && c.Origin == catalog.ProjectOrigin}
			if all = append(all, byKey[key]); c.Editor != nil {
				byKey[key].editor = c.Editor.ID
			}
		}
		if line != "" {
			byKey[key].lines = append(byKey[key].lines, line)
		}
	}
	return all
}

// describeChange gives no title for a change that leaves the node's meaning as it was. It quotes no
// definition, which can name what a follower may not see.
func describeChange(c catalog.Change) (title, line string) {
	redefined := "The definition of " + inWords(c.Node) + " has changed"
	switch isColumn := c.Column != ""; {
	case c.Field == catalog.DefinitionField:
		return redefined, ""
	case c.Field == catalog.TypeField:
		return redefined, fmt.Sprintf("Column %s was %s, and is now %s.", c.Column, c.Old, c.New)
	case c.Field == catalog.ExistenceField && isColumn && c.New != "":
		return redefined, fmt.Sprintf("Column %s is new.", c.Column)
	case c.Field == catalog.ExistenceField && isColumn:
		return redefined, fmt.Sprintf("Column %s is gone.", c.Column)
	case c.Field == catalog.ExistenceField && c.New == "":
		return "The " + inWords(c.Node) + " is gone", ""
	case c.Field == catalog.StatusField && strings.HasPrefix(c.New, string(catalog.Deprecated)):
		return "The " + inWords(c.Node) + " is deprecated", strings.TrimLeft(strings.TrimPrefix(c.New, string(catalog.Deprecated)), ":,\n ")
	}
	return "", ""
}

func inWords(node catalog.Ref) string { return string(node.Kind) + " " + node.Name }

func allOf(ctx context.Context, g *catalog.Graph, id catalog.ID, relation catalog.Relation, direction catalog.Direction) (all []catalog.Ref, _ error) {
	for {
		list, err := g.Neighbours(ctx, id, relation, direction, catalog.Page{Offset: len(all), Limit: catalog.MaxLimit})
		for _, node := range list.Nodes {
			all = append(all, node.Ref)
		}
		if errors.Is(err, catalog.ErrNotFound) {
			return all, nil
		} else if err != nil || len(list.Nodes) < catalog.MaxLimit {
			return all, err
		}
	}
}

// present returns each person once, but for those who have left.
func present(people []catalog.Ref) []catalog.Ref {
	seen := map[catalog.ID]bool{}
	return slices.DeleteFunc(people, func(r catalog.Ref) bool {
		isRepeat := seen[r.ID]
		seen[r.ID] = true
		return isRepeat || r.Left
	})
}

func noticesTo(people []catalog.Ref, node, cause catalog.ID, title, text string, at time.Time) (notices []store.Notice) {
	for _, person := range people {
		notices = append(notices, store.Notice{Person: string(person.ID), Node: string(node), Cause: string(cause), Title: title, Text: text, At: store.Moment{Time: at}})
	}
	return notices
}
