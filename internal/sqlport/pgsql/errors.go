package pgsql

import "fmt"

// State is a SQLSTATE.
type State string

// The states.
const (
	ProtocolViolation  State = "08P01"
	NotSupported       State = "0A000"
	TooManyValues      State = "21000"
	DataFault          State = "22000"
	OutOfRange         State = "22003"
	BadTime            State = "22007"
	BadEncoding        State = "22021"
	BadParameter       State = "22023"
	BadText            State = "22P02"
	BadBinary          State = "22P03"
	ReadOnly           State = "25006"
	NoTransaction      State = "25P01"
	FailedTransaction  State = "25P02"
	UndefinedStatement State = "26000"
	BadAuthorization   State = "28000"
	BadPassword        State = "28P01"
	UndefinedPortal    State = "34000"
	Forbidden          State = "42501"
	Syntax             State = "42601"
	AmbiguousColumn    State = "42702"
	UndefinedColumn    State = "42703"
	UndefinedObject    State = "42704"
	Grouping           State = "42803"
	TypeMismatch       State = "42804"
	UndefinedFunction  State = "42883"
	UndefinedTable     State = "42P01"
	UndefinedParameter State = "42P02"
	DuplicatePortal    State = "42P03"
	DuplicateStatement State = "42P05"
	Busy               State = "53000"
	TooManyConnections State = "53300"
	OverLimit          State = "54000"
	TooComplex         State = "54001"
	Cancelled          State = "57014"
	Shutdown           State = "57P01"
	IdleTooLong        State = "57P05"
	Internal           State = "XX000"
)

// Error is a failure as a client is told of it. Many tools show only the message, so the fix is part of it.
type Error struct {
	State   State
	Message string
	// Position counts the bytes of the statement's text from 1. At 0 there is none.
	Position int
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an Error with no position.
func Errorf(state State, format string, args ...any) *Error {
	return &Error{State: state, Message: fmt.Sprintf(format, args...)}
}

// At places the error at one of the parser's locations, unless it has a place.
func (e *Error) At(location int32) *Error {
	if e.Position == 0 {
		e.Position = int(location) + 1
	}
	return e
}
