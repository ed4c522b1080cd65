package expr

import (
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/noctua-metrics/noctua/internal/dialect"
)

// A letter such as ü can be saved whole, or as a u and a mark. Literals are printed whole. Stored text can be
// either, so an expression that spells such a letter reads its columns whole too. The others pay nothing.

func hasAccents(node Node) bool {
	switch node := node.(type) {
	case *Literal:
		return norm.NFC.String(node.Text) != node.Text || norm.NFD.String(node.Text) != node.Text
	case *Call:
		return slices.ContainsFunc(node.Args, hasAccents)
	}
	return false
}

// composing returns a scope whose texts have their letters whole.
func composing(d *dialect.Dialect, scope Scope) Scope {
	return func(name *Name) (Value, error) {
		stored, err := scope(name)
		if err != nil || stored.Type != Text {
			return stored, err
		}
		return Value{Type: Text, Inputs: stored.Inputs, Read: func(t Type) (string, error) {
			if t == Text {
				sql, err := stored.As(t)
				return d.Compose.Of(sql), err
			} else if stored.Read != nil {
				return stored.Read(t)
			}
			return "", nil
		}}, nil
	}
}
