package lab

import (
	"fmt"
)

// An Error is a failure that the user can act on. Any other error from this
// package means that the lab could not do its work.
type Error struct {
	Err   error
	Cause Cause
	Hint  string // the remedy, or ""
}

// A Cause says what kind of failure an Error is.
type Cause int

// The causes.
const (
	Unfinished  Cause = iota // the work could not be done
	BadInput                 // a flag, file or folder is wrong
	CheckFailed              // the work was done, and its result is not what it must be
)

func (e *Error) Error() string { return e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// badInput returns nil if err is nil.
func badInput(err error, hint string) error {
	if err == nil {
		return nil
	}
	return &Error{err, BadInput, hint}
}

func checkFailed(format string, args ...any) error {
	return &Error{fmt.Errorf(format, args...), CheckFailed, ""}
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
