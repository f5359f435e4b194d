package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Load reads and checks a file. Its mistakes are returned together, as joined
// values of type *Error in the order of their lines.
func Load(path string, getenv func(string) (string, bool)) (*Config, error) {
	return (&reader{file: path, getenv: getenv}).load()
}

// LoadState is Load for commands that need no secrets. Outside state, a value
// that names an unset variable is skipped, so the result is not fit to serve from.
func LoadState(path string, getenv func(string) (string, bool)) (*Config, error) {
	return (&reader{file: path, getenv: getenv, stateOnly: true}).load()
}

// Parse is Load for the text of the file at path. If path is "", relative
// paths start at the working directory.
func Parse(text []byte, path string, getenv func(string) (string, bool)) (*Config, error) {
	return (&reader{file: path, getenv: getenv}).parse(text)
}

// ParseState is LoadState for the text of the file at path.
func ParseState(text []byte, path string, getenv func(string) (string, bool)) (*Config, error) {
	return (&reader{file: path, getenv: getenv, stateOnly: true}).parse(text)
}

// Default returns the configuration that applies without a file.
func Default(getenv func(string) (string, bool)) (*Config, error) {
	return Parse(nil, "", getenv)
}

// A reader holds what is known about one file while it is read.
type reader struct {
	file      string
	getenv    func(string) (string, bool)
	stateOnly bool
	alone     string // the one server to read, or ""

	dir      string // where relative paths start
	anchors  map[string]node
	lines    map[string]int  // of each key that has a value, by its dotted path
	unusable map[string]bool // paths whose value is wrong or unknown
	mistakes []Error
	garbled  bool // the YAML does not say what was meant, so its values are not checked
}

func (r *reader) load() (*Config, error) {
	text, err := os.ReadFile(r.file)
	if err != nil {
		return nil, fmt.Errorf("read config: %w", err)
	}
	return r.parse(text)
}

// open parses the file's YAML. It reports false after a syntax error.
func (r *reader) open(text []byte) (root node, ok bool, err error) {
	if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err != nil {
		return node{}, false, fmt.Errorf("read %q: %w", r.file, err)
	}
	r.anchors, r.lines, r.unusable = map[string]node{}, map[string]int{}, map[string]bool{}
	// The parser miscounts lines that end in CRLF, and text pasted from a web
	// page has no-break spaces where spaces were meant.
	root, ok = r.parseYAML(strings.NewReplacer("\r\n", "\n", "\u00a0", " ").Replace(string(text)))
	return root, ok, nil
}

func (r *reader) parse(text []byte) (*Config, error) {
	root, ok, err := r.open(text)
	if err != nil {
		return nil, err
	}
	if r.dir, err = filepath.Abs(filepath.Dir(r.file)); err != nil {
		return nil, fmt.Errorf("locate config %q: %w", r.file, err)
	}
	c := &Config{}
	if r.file != "" {
		c.Path = filepath.Join(r.dir, filepath.Base(r.file))
	}
	if ok {
		if r.alone != "" {
			root = r.withoutOtherPeers(root)
		}
		configKind().read(r, "", root, c)
		r.check(c)
		if !r.has("state") {
			c.State = r.defaultState(runtime.GOOS)
		}
		r.settleState(c)
	}
	if len(r.mistakes) > 0 {
		return nil, r.joinMistakes()
	}
	return c, nil
}

func (r *reader) joinMistakes() error {
	slices.SortStableFunc(r.mistakes, func(a, b Error) int { return cmp.Compare(a.Line, b.Line) })
	var errs []error
	for _, e := range slices.Compact(r.mistakes) {
		errs = append(errs, &e)
	}
	return errors.Join(errs...)
}

func (r *reader) report(line int, problem, hint string) {
	r.mistakes = append(r.mistakes, Error{File: r.file, Line: line, Problem: problem, Hint: hint})
}

// reject reports the value at path, and keeps later checks from doing so again.
func (r *reader) reject(path string, line int, e *Error) {
	r.unusable[path] = true
	r.report(line, cmp.Or(path, "the file")+" "+e.Problem, e.Hint)
}

// has reports whether the file gives a value at path.
func (r *reader) has(path string) bool { return r.lines[path] > 0 }
