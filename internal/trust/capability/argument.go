package capability

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// An Argument is one value that an argument may have. Several for one tool and
// path are alternatives.
type Argument struct {
	// Tool, if set, is the only tool concerned, and must be given the argument.
	// Otherwise every call that has the argument is concerned.
	Tool string `json:"tool,omitempty"`
	Path string `json:"path"` // keys joined by dots; lists are looked into
	// Value may hold one *, which stands for a run of letters, digits and
	// "._+-". If it is empty, the argument may be absent or empty.
	Value string `json:"value"`
}

// ParseArgument reads "[TOOL:]PATH=VALUE".
func ParseArgument(text string) (a Argument, err error) {
	target, value, ok := strings.Cut(text, "=")
	if tool, path, scoped := strings.Cut(target, ":"); scoped {
		a.Tool, target = tool, path
	}
	a.Path, a.Value = target, value
	if !ok || slices.Contains(strings.Split(a.Path, "."), "") {
		return a, errors.New("write [TOOL:]NAME=VALUE, as in send_mail:to=boss@example.com")
	}
	if strings.Count(value, "*") > 1 {
		return a, errors.New("a value may hold one *")
	}
	return a, nil
}

func (a Argument) String() string {
	return strings.TrimPrefix(a.Tool+":", ":") + a.Path + "=" + a.Value
}

func (a Argument) concerns(m *message.Message) bool {
	return a.Tool == "" || isNamed(a.Tool, m.Peer, cmp.Or(m.Tool, agentTool))
}

// admits reports whether value matches a.Value. A * matches only letters, digits and
// "._+-", and never "..", so it cannot take in a second address, a host or a parent
// folder.
func (a Argument) admits(value string) bool {
	prefix, suffix, wild := strings.Cut(a.Value, "*")
	if !wild {
		return value == a.Value
	}
	run, starts := strings.CutPrefix(value, prefix)
	run, ends := strings.CutSuffix(run, suffix)
	return starts && ends && !strings.Contains(run, "..") && !strings.ContainsFunc(run, func(r rune) bool {
		return !strings.ContainsRune("._+-0123456789", r) && (r|0x20 < 'a' || r|0x20 > 'z')
	})
}

func (l *Limits) argumentRefusal(m *message.Message) string {
	alternatives := map[[2]string][]Argument{}
	var order [][2]string
	for _, a := range l.Args {
		if key := [2]string{a.Tool, a.Path}; a.concerns(m) {
			if alternatives[key] == nil {
				order = append(order, key)
			}
			alternatives[key] = append(alternatives[key], a)
		}
	}
	for _, key := range order {
		admitted := func(value string) bool {
			return slices.ContainsFunc(alternatives[key], func(a Argument) bool { return a.admits(value) })
		}
		given, ok := false, true
		eachValue(m.Arguments, key[1], func(v jsondoc.Value) {
			given = true
			switch v.Kind() {
			case jsondoc.String:
				ok = ok && admitted(v.Str())
			case jsondoc.Object:
				ok = false
			default:
				ok = ok && admitted(string(v.Raw()))
			}
		})
		if !ok || !given && key[0] != "" && !admitted("") {
			return fmt.Sprintf("the token does not allow this value of the argument %q", key[1])
		}
	}
	return ""
}

// eachValue visits what stands at path, apart from nulls. Keys match in any
// letter case, as some servers read them. A value that stands in the path's way
// is visited too: a server might find the rest of the path inside its text.
func eachValue(v jsondoc.Value, path string, visit func(jsondoc.Value)) {
	switch kind := v.Kind(); {
	case kind == jsondoc.Missing || kind == jsondoc.Null:
	case kind == jsondoc.Array:
		for elem := range v.Elems() {
			eachValue(elem, path, visit)
		}
	case kind != jsondoc.Object || path == "":
		visit(v)
	default:
		step, rest, _ := strings.Cut(path, ".")
		for key, member := range v.Members() {
			if name := key.Str(); strings.EqualFold(name, step) {
				eachValue(member, rest, visit)
			} else if strings.EqualFold(name, path) {
				eachValue(member, "", visit)
			}
		}
	}
}
