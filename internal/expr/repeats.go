package expr

// maxRepeated bounds the terms that an engine adds to an expression by writing arguments out more than once.
// Nesting doubles them each time: thirty ln( would take all of its memory before it read a row.
const maxRepeated = 20_000

// maxCopied is the tighter bound that CheckBounds sets on the same terms.
const maxCopied = 2000

// copies returns how often DuckDB writes out an argument of a call, as it is printed.
func copies(call *Call, arg int) int {
	switch function := call.Function; {
	case function == "^":
		return 2 + arg
	case function == "split_part", arg == 0 && (function == "nullif" || function == "sqrt" || function == "ln" || function == "between"), arg == 1 && (function == "/" || function == "%"):
		return 2
	case function == "case of" && arg == 0:
		return len(call.Args)/2 - 1
	}
	return 1
}

// terms counts those of an expression as it was written, and as an engine writes it out.
func terms(node Node) (written, repeated float64) {
	written, repeated = 1, 1
	if call, ok := node.(*Call); ok {
		for i, arg := range call.Args {
			own, all := terms(arg)
			written, repeated = written+own, repeated+all*float64(copies(call, i))
		}
	}
	return written, repeated
}

func tooComplex(node Node) *Error {
	return &Error{node.Offset(), "the expression is too complex", "nest fewer functions"}
}

// copied counts the nodes that an engine repeats as it writes out NULLIF and its like as CASE. Nesting
// those doubles the work of planning at each level. It stops counting past the limit.
func copied(node Node, written int) (count int) {
	call, ok := node.(*Call)
	if count = written - 1; !ok {
		return count
	}
	for i := 0; i < len(call.Args) && count <= maxCopied; i++ {
		times := written * copies(call, i)
		if times > maxCopied {
			return maxCopied + 1
		}
		count += copied(call.Args[i], times)
	}
	return count
}
