package cli

import (
	"fmt"
	"math"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"crosswire/internal/jsondoc"
)

// A change is one place where two JSON texts differ. A missing side is empty.
type change struct {
	Path string         `json:"path"`
	Old  jsontext.Value `json:"old,omitzero"`
	New  jsontext.Value `json:"new,omitzero"`
}

// difference compares two canonical texts. One that is absent counts as missing.
func difference(before, after []byte) (changes []change) {
	var compare func(path string, before, after jsondoc.Value)
	compare = func(path string, before, after jsondoc.Value) {
		switch {
		case string(before.Raw()) == string(after.Raw()):
		case before.Kind() != jsondoc.Object || after.Kind() != jsondoc.Object:
			changes = append(changes, change{strings.TrimPrefix(path, "."), before.Raw(), after.Raw()})
		default:
			for key, member := range before.Members() {
				compare(path+"."+key.Str(), member, after.Get(key.Str()))
			}
			for key, member := range after.Members() {
				if !before.Get(key.Str()).Exists() {
					compare(path+"."+key.Str(), jsondoc.Value{}, member)
				}
			}
		}
	}
	old, _ := jsondoc.Parse(before, math.MaxInt)
	current, _ := jsondoc.Parse(after, math.MaxInt)
	compare("", old, current)
	return changes
}

func (a *app) printChanges(changes []change) {
	side := func(colour int, sign, path string, value jsontext.Value) {
		if path != "" {
			path += ": "
		}
		if value != nil {
			fmt.Fprintln(a.stdout, a.paint(colour, printable(fmt.Sprintf("  %s %s%s", sign, path, value))))
		}
	}
	for _, c := range changes {
		side(red, "-", c.Path, c.Old)
		side(green, "+", c.Path, c.New)
	}
}
