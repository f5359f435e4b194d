package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"crosswire/internal/message"
)

func anyScalar() schema { return typed("string", "number", "boolean") }

func plainText() kind[string] {
	return scalar(anyScalar(), func(_ *reader, s string) (string, *Error) { return s, nil })
}

// verbatim is text in which no variable is expanded.
func verbatim() kind[string] {
	return kind[string]{anyScalar(), func(r *reader, path string, n node, into *string) {
		if *into = strings.TrimSpace(n.text); r.isSingle(path, n) && *into == "" {
			r.reject(path, n.line, mistake("is empty", "give it a value"))
		}
	}}
}

func path() kind[string] { return scalar(typed("string"), (*reader).filePath) }

func boolean() kind[bool] {
	return scalar(orVariable(typed("boolean")), func(_ *reader, s string) (bool, *Error) {
		switch strings.ToLower(strings.TrimSpace(s)) {
		case "true", "yes", "on", "1":
			return true, nil
		case "false", "no", "off", "0":
			return false, nil
		}
		return false, mistake("must be true or false", "yes, no, on and off also work")
	})
}

func enum[T ~string](plural string, choices ...T) kind[T] {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return scalar(orVariable(schema{"enum": names}), func(_ *reader, s string) (T, *Error) {
		name := strings.ToLower(strings.TrimSpace(s))
		if !slices.Contains(names, name) {
			return "", mistake(fmt.Sprintf("cannot be %q", keyWord(s)), suggest(name, plural, names))
		}
		return T(name), nil
	})
}

func labels() kind[message.Labels] {
	names := message.AllLabels.Names()
	list := listOf(scalar(orVariable(schema{"enum": names}), func(_ *reader, s string) (set message.Labels, _ *Error) {
		for name := range strings.FieldsSeq(strings.ReplaceAll(s, ",", " ")) {
			label, ok := message.LabelNamed(strings.ToLower(name))
			if !ok {
				return 0, mistake(fmt.Sprintf("has the unknown label %q", keyWord(name)), suggest(name, "labels", names))
			}
			set |= label
		}
		return set, nil
	}))
	return kind[message.Labels]{list.schema, func(r *reader, path string, n node, into *message.Labels) {
		var sets []message.Labels
		list.read(r, path, n, &sets)
		for _, set := range sets {
			*into |= set
		}
	}}
}

func command() kind[[]string] {
	words := listOf(scalar(anyScalar(), (*reader).expandHome))
	return kind[[]string]{words.schema, func(r *reader, path string, n node, into *[]string) {
		const hint = "list the program and each argument, as in command: [npx, -y, some-server]"
		if n.shape == single && strings.ContainsFunc(n.text, unicode.IsSpace) {
			r.reject(path, n.line, mistake("is one string with spaces, and no shell will split it", hint))
			return
		}
		words.read(r, path, n, into)
		switch argv := *into; {
		case r.unusable[path+"[0]"]:
		case len(argv) == 0 || argv[0] == "":
			r.reject(path, n.line, mistake("names no program", hint))
		case strings.ContainsAny(argv[0], "/"+string(os.PathSeparator)) && !filepath.IsAbs(argv[0]):
			argv[0] = filepath.Join(r.dir, argv[0])
		}
	}}
}

const tokenHint = `give each caller a secret of its own, as in token: "${BOT_TOKEN}"`

func parseToken(_ *reader, s string) (string, *Error) {
	switch s = strings.TrimSpace(s); {
	case s == "":
		return "", mistake("is empty", tokenHint)
	case strings.ContainsFunc(s, func(c rune) bool { return c <= ' ' || c > '~' }):
		return "", mistake("holds a space or a character that a bearer token cannot", "write the token alone, without the word Bearer")
	}
	return s, nil
}

func parseHeaderValue(_ *reader, s string) (string, *Error) {
	s = strings.TrimSpace(s)
	if strings.ContainsFunc(s, func(c rune) bool { return unicode.IsControl(c) && c != '\t' }) {
		return "", mistake("holds a line break or a control character", "a header is one line of text")
	}
	return s, nil
}
