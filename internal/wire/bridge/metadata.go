package bridge

import (
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/bridge/contract"
	"crosswire/internal/wire/bridge/semantics"
)

// The keys that a front adds to metadata.
const (
	LossesKey   = contract.LossesKey
	ContractKey = "crosswire/contract"

	memberPrefix = "crosswire/member."
)

// JSON encodes a value of the program's own types. Raw values stay as they were
// written, and maps are sorted, so that a repeated call is the same call.
func JSON(v any) jsontext.Value {
	raw, err := json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))
	if err != nil {
		panic(err)
	}
	return raw
}

// Metadata returns the members of the objects as one object, or nil if there are
// none. It leaves out a bridge's own keys, and those that skip, if not nil, accepts.
// Of two members with one key, the later stands.
func Metadata(skip func(key string) bool, objects ...jsondoc.Value) jsontext.Value {
	members := map[string]jsontext.Value{}
	for _, object := range objects {
		for key, value := range object.Members() {
			if name := key.Str(); name != LossesKey && name != ContractKey && (skip == nil || !skip(name)) {
				members[name] = value.Raw()
			}
		}
	}
	if len(members) == 0 {
		return nil
	}
	return JSON(members)
}

// Undefined returns an object of the members of v that are not null and not among the
// defined keys. Passed to Metadata, they are either carried or recorded as lost, and
// never dropped in silence.
func Undefined(v jsondoc.Value, defined ...string) jsondoc.Value {
	members := map[string]jsontext.Value{}
	for key, value := range v.Members() {
		if value.Kind() != jsondoc.Null && !slices.ContainsFunc(defined, key.Is) {
			members[memberPrefix+key.Str()] = value.Raw()
		}
	}
	if len(members) == 0 {
		return jsondoc.Value{}
	}
	return jsondoc.MustParse(JSON(members))
}

// Dropped returns what is lost of an object that is read member by member. Known lists,
// with spaces between, the keys that are carried or are only the protocol's plumbing.
// Details lists the other keys that the protocol defines. An empty member is no loss.
func Dropped(v jsondoc.Value, known, details string) (lost []semantics.Feature) {
	for key, value := range v.Members() {
		listed := func(keys string) bool { return slices.ContainsFunc(strings.Fields(keys), key.Is) }
		switch {
		case isEmpty(value), key.Is(LossesKey), key.Is(ContractKey), listed(known):
		case listed(details):
			lost = Join(lost, semantics.Details)
		default:
			lost = Join(lost, semantics.UndefinedMembers)
		}
	}
	return lost
}

func isEmpty(v jsondoc.Value) bool {
	for range v.Members() {
		return false
	}
	for range v.Elems() {
		return false
	}
	return v.Kind() == jsondoc.Null || v.Kind() == jsondoc.Object || v.Kind() == jsondoc.Array || v.Is("")
}

// With returns metadata, which may be nil, with one more member.
func With(metadata jsontext.Value, key string, value any) jsontext.Value {
	members := map[string]jsontext.Value{}
	if metadata != nil {
		for name, member := range jsondoc.MustParse(metadata).Members() {
			members[name.Str()] = member.Raw()
		}
	}
	members[key] = JSON(value)
	return JSON(members)
}

// WithLosses returns metadata with the losses, if there are any, under LossesKey.
func WithLosses(metadata jsontext.Value, losses []message.Loss) jsontext.Value {
	if len(losses) == 0 {
		return metadata
	}
	return With(metadata, LossesKey, losses)
}

var possibleLosses = sync.OnceValue(func() map[message.Loss]bool {
	possible := map[message.Loss]bool{}
	for _, from := range semantics.Models() {
		for _, to := range semantics.Models() {
			for _, d := range contract.Between(from, to).Losses {
				possible[d.Loss] = true
			}
		}
	}
	return possible
})

// ReadLosses reads the list that a peer gave under LossesKey. It believes only
// what some bridge declares, so that a peer cannot write into the ledger.
func ReadLosses(list jsondoc.Value) (losses []message.Loss) {
	for item := range list.Elems() {
		if loss := contract.ReadLoss(item); possibleLosses()[loss] {
			losses = Join(losses, loss)
		}
	}
	return losses
}

// Join returns a new list of the items of both, each once.
func Join[T comparable](list []T, more ...T) (all []T) {
	for _, item := range slices.Concat(list, more) {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}

// Words returns the text and the JSON in parts, one to a line.
func Words(parts []Part) string {
	var lines []string
	for _, p := range parts {
		if p.Kind == Text || p.Kind == Data {
			lines = append(lines, p.Text+string(p.Data))
		}
	}
	return strings.Join(lines, "\n")
}
