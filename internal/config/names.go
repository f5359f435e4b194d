package config

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	namePattern   = regexp.MustCompile(`^[A-Za-z0-9_.-]+$`)
	headerPattern = regexp.MustCompile("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$") // RFC 9110, section 5.6.2
)

// CheckName returns an *Error if name cannot be that of a peer or a caller.
func CheckName(name string) error {
	if e := checkName(name); e != nil {
		return mistake(fmt.Sprintf("the name %q %s", name, e.Problem), e.Hint)
	}
	return nil
}

func checkName(name string) *Error {
	switch {
	case !namePattern.MatchString(name) || strings.Trim(name, ".") == "":
		return mistake("cannot stand in a route", "use letters, digits, _ . and -")
	case strings.Contains(name+"_", "__"):
		return mistake("holds __ or ends in _", "__ separates a peer's name from its tools' names")
	}
	return nil
}

func checkHeaderName(name string) *Error {
	if !headerPattern.MatchString(name) {
		return mistake("a header cannot have", "write Name: value, with a space after the colon")
	}
	return nil
}

func checkEnvName(name string) *Error {
	if name == "" || strings.ContainsAny(name, "=: \x00") {
		return mistake("a variable cannot have", "write NAME: value, with a space after the colon")
	}
	return nil
}

func checkToolName(name string) *Error {
	if name == "" {
		return mistake("is not that of a tool", `write its name, or a pattern such as "delete_*"`)
	}
	return nil
}
