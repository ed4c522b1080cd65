package expr

import "fmt"

// Limits on an expression from somebody who cannot edit the project. An engine cannot be interrupted
// while it plans a query or builds one batch of texts, so time alone does not bound those.
const (
	MaxDepth     = 64
	MaxTextBytes = 64 << 10
	// nameBytes stands for the length of a column's values.
	nameBytes = 100
)

// CheckBounds refuses an expression that nests too deeply, is slow to plan, or could build very long texts.
func CheckBounds(node Node) error {
	if copied(node, 1) > maxCopied {
		return &Error{node.Offset(), "the expression is too complex", "nest fewer divisions, CASEs and calls of nullif, ln and split_part"}
	}
	_, err := textBytes(node, 0)
	return err
}

// textBytes returns about how long a node's value can be as text.
func textBytes(node Node, depth int) (int, error) {
	if depth > MaxDepth {
		return 0, &Error{node.Offset(), "the expression nests too deeply", fmt.Sprintf("the limit is %d levels", MaxDepth)}
	}
	size := nameBytes
	switch node := node.(type) {
	case *Literal:
		size = len(node.Text)
	case *Call:
		sizes, sum := make([]int, len(node.Args)), 0
		for i, arg := range node.Args {
			var err error
			if sizes[i], err = textBytes(arg, depth+1); err != nil {
				return 0, err
			}
			size, sum = max(size, sizes[i]), sum+sizes[i]
		}
		switch {
		case node.Function == "||", node.Function == "concat":
			size = max(size, sum)
		case node.Function == "replace" && len(sizes) == 3:
			replaced := 1
			if literal, ok := node.Args[1].(*Literal); ok {
				replaced = max(len(literal.Text), 1)
			}
			size = max(sizes[0], sizes[0]*sizes[2]/replaced)
		}
	}
	if size > MaxTextBytes {
		return 0, &Error{node.Offset(), "this could make a very long text", fmt.Sprintf("the limit is %d bytes", MaxTextBytes)}
	}
	return size, nil
}
