package expr

// maxRepeated bounds the terms that an engine adds to an expression by writing arguments out more than once.
// Nesting doubles them each time: thirty ln( would take all of its memory before it read a row.
const maxRepeated = 20_000

// copies returns how often DuckDB writes out an argument of a call, as it is printed.
func copies(call *Call, arg int) int {
	switch function := call.Function; {
	case function == "split_part", arg == 0 && (function == "nullif" || function == "ln" || function == "between"), arg == 1 && (function == "/" || function == "%"):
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
