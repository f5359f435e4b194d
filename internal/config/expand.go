package config

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

// variable matches $${, ${NAME}, ${NAME:-default}, or a ${ that is none of them.
var variable = regexp.MustCompile(`\$\$\{|\$\{(?:([A-Za-z_]\w*)(:-(?:[^{}]|\{\})*)?\})?`)

// expand replaces the variables in n, and reports whether all had a value.
// What a variable holds is not expanded again.
func (r *reader) expand(path string, n node) (text string, ok bool) {
	ok = true
	text = variable.ReplaceAllStringFunc(n.text, func(match string) string {
		if match == "$${" {
			return "${"
		}
		parts := variable.FindStringSubmatch(match)
		name, fallback := parts[1], parts[2]
		if name == "" {
			ok = false
			r.reject(path, n.line, mistake("has a malformed variable", "write ${NAME} or ${NAME:-default}, or $${ for a literal ${"))
			return ""
		}
		value, set := r.getenv(name)
		switch {
		case value == "" && fallback != "":
			return fallback[len(":-"):]
		case set:
			return value
		case r.canSkip(path):
			r.unusable[path] = true
		default:
			r.reject(path, n.line, mistake(fmt.Sprintf("needs the variable %s, which is not set", name),
				fmt.Sprintf("set it, or give a default with ${%s:-…}", name)))
		}
		ok = false
		return ""
	})
	return text, ok
}

func (r *reader) env(name string) string {
	value, _ := r.getenv(name)
	return value
}

// expandHome replaces a leading ~, as a shell does.
func (r *reader) expandHome(s string) (string, *Error) {
	rest, ok := strings.CutPrefix(s, "~")
	if !ok || rest != "" && !os.IsPathSeparator(rest[0]) {
		return s, nil
	}
	name := "HOME"
	if runtime.GOOS == "windows" {
		name = "USERPROFILE"
	}
	if r.env(name) == "" {
		return "", mistake("starts with ~, but "+name+" is not set", "write the full path")
	}
	return r.env(name) + rest, nil
}

// filePath makes s absolute, starting at the file.
func (r *reader) filePath(s string) (string, *Error) {
	if s == "" {
		return "", mistake("is empty", "give a path, or remove the key")
	}
	s, err := r.expandHome(s)
	if err != nil || filepath.IsAbs(s) {
		return filepath.Clean(s), err
	}
	return filepath.Join(r.dir, s), nil
}
