package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/internal/catalog"
)

const (
	pushLabel    = "body"
	maxPushBytes = 128 << 20
	// PushKind starts the origin of every push, so that none can pass for the project or an import.
	PushKind = "push"
)

// Push is the catalog's own format, for tools that have no extractor.
type Push struct {
	Origin  string         `json:"origin" doc:"Who is speaking, such as tableau"`
	Nodes   []catalog.Node `json:"nodes,omitempty"`
	Edges   []catalog.Edge `json:"edges,omitempty"`
	Reads   []catalog.Read `json:"reads,omitempty"`
	Remove  []catalog.ID   `json:"remove,omitempty" doc:"Nodes that the origin no longer has"`
	Replace bool           `json:"replace,omitempty" doc:"This is all that the origin has"`
	Force   bool           `json:"force,omitempty" doc:"Replace even where that removes much"`
}

// Push takes a Push as JSON, gzipped or not.
func (im *Importer) Push(ctx context.Context, body io.Reader) (*Result, error) {
	s, err := newStream(ctx, pushLabel, body, maxPushBytes)
	if err != nil {
		return nil, err
	}
	b, j, replaces := im.newBatch(ctx, Request{}), s.json(), false
	j.decoder.DisallowUnknownFields()
	err = j.within('{', func(key string) error {
		switch key {
		case "origin":
			return j.decode(&b.usualName)
		case "replace":
			return j.decode(&replaces)
		case "force":
			return j.decode(&b.request.Force)
		case "nodes":
			return readList(j, key, &b.Nodes, b.settleNode)
		case "edges":
			return readList(j, key, &b.Edges, b.settleEdge)
		case "reads":
			return readList(j, key, &b.Reads, b.settleRead)
		case "remove":
			return readList(j, key, &b.Remove, func(id *catalog.ID) error { return b.settle(id) })
		}
		return fmt.Errorf("unknown field %q; a push has origin, nodes, edges, reads, remove, replace and force", key)
	})
	if err == nil {
		err = j.end()
	}
	if name := strings.TrimSpace(b.usualName); err == nil && (name == "" || len(name) > 100) {
		err = &Fault{pushLabel, errors.New("it needs an `origin` of up to 100 letters, which says who is speaking")}
	}
	if err != nil {
		return nil, err
	}
	b.Origin, b.Precedence = Origin(PushKind, strings.TrimSpace(b.usualName)), writtenPrecedence
	return b.publish(replaces)
}

func readList[T any](j jsonStream, name string, list *[]T, settle func(*T) error) error {
	return j.within('[', func(string) error {
		var item T
		err := j.decode(&item)
		if fault, ok := errors.AsType[*Fault](err); ok {
			err = fault.Err
			fault.Err = fmt.Errorf("%s[%d]: %w", name, len(*list), err)
			return fault
		} else if err == nil {
			if err = settle(&item); err != nil {
				err = fmt.Errorf("%s[%d]: %w", name, len(*list), err)
			}
		}
		*list = append(*list, item)
		return err
	})
}

// settle gives IDs the catalog's own spelling.
func (b *batch) settle(ids ...*catalog.ID) error {
	for _, id := range ids {
		kind, key := id.Kind(), strings.TrimSpace(id.Key())
		platform, name, hasPlatform := strings.Cut(key, "/")
		switch {
		case key == "" || kind == catalog.ColumnKind || !slices.Contains(catalog.Kinds, kind):
			return fmt.Errorf("%.80q is not an id; write a kind, a colon and a name, such as dashboard:tableau/sales", *id)
		case kind == catalog.Person:
			*id = catalog.PersonID(key)
		case kind != catalog.Table:
			*id = catalog.NewID(kind, key)
		case !hasPlatform:
			*id = b.table(Home{}, key)
		case catalog.NamesFiles(platform):
			*id = catalog.TableID(platform, name)
		default:
			*id = b.table(Home{Platform: platform}, name)
		}
	}
	return nil
}

// settlePerson also takes a bare address or name.
func (b *batch) settlePerson(id *catalog.ID) error {
	if id.Kind() != catalog.Person && id.Kind() != catalog.Team {
		*id = catalog.PersonID(string(*id))
	}
	return b.settle(id)
}

func (b *batch) settleNode(node *catalog.Node) error {
	err := b.settle(&node.ID)
	for i := range node.Owners {
		err = errors.Join(err, b.settlePerson(&node.Owners[i]))
	}
	return err
}

func (b *batch) settleEdge(edge *catalog.Edge) error { return b.settle(&edge.From, &edge.To) }

func (b *batch) settleRead(read *catalog.Read) error {
	if read.At.IsZero() {
		read.At = b.Now
	}
	if read.Person != "" {
		if err := b.settlePerson(&read.Person); err != nil {
			return err
		}
	}
	return b.settle(&read.Node)
}
