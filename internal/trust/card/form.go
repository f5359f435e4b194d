package card

import (
	"bytes"
	"errors"
	"maps"
	"slices"

	a2apb "github.com/a2aproject/a2a-go/v2/a2apb/v1"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"crosswire/internal/jsondoc"
)

// A form is one canonical encoding of a card, the bytes that a signature covers. The
// SDKs do not agree on it, so a card may have several.
type form struct {
	payload  []byte
	unsigned []string // the members that it leaves out although they say something
}

// formsOf returns a card's distinct forms, the fullest first.
func formsOf(card jsondoc.Value) ([]form, error) {
	var whole map[string]any
	if card.Kind() != jsondoc.Object {
		return nil, errors.New("is not a JSON object")
	}
	if json.Unmarshal(card.Raw(), &whole, jsontext.AllowInvalidUTF8(true)) != nil {
		return nil, errors.New("has a number or a key that RFC 8785 cannot represent")
	}
	delete(whole, "signatures")

	unknown := omissions{}
	defined := unknown.message(whole, new(a2apb.AgentCard).ProtoReflect().Descriptor(), "")
	pruned, _ := prune(defined).(map[string]any)
	schemeless, unseen := maps.Clone(pruned), maps.Clone(unknown)
	unseen.add("securitySchemes", schemeless["securitySchemes"])
	delete(schemeless, "securitySchemes")

	var forms []form
	for _, each := range []struct {
		members map[string]any
		omitted omissions
	}{
		{whole, nil},       // the Go SDK
		{defined, unknown}, // the specification
		{pruned, unknown},  // the Python SDK, and the JS SDK on plain JSON
		// The JS SDK decodes its own card type a second time, which loses the schemes.
		{schemeless, unseen},
	} {
		payload, err := canonical(each.members)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(forms, func(f form) bool { return bytes.Equal(f.payload, payload) }) {
			forms = append(forms, form{payload, slices.Sorted(maps.Keys(each.omitted))})
		}
	}
	return forms, nil
}

func canonical(members map[string]any) ([]byte, error) {
	raw, err := json.Marshal(members)
	if err != nil {
		return nil, err
	}
	text := jsontext.Value(raw)
	err = text.Canonicalize()
	return text, err
}

// omissions collects the names of what a form leaves out.
type omissions map[string]bool

func (o omissions) add(path string, v any) {
	if prune(v) != nil {
		o[path] = true
	}
}

// message keeps the members that A2A 1.0 defines, under their camelCase names.
// Those with a default value stay only if they are required or have presence.
func (o omissions) message(members map[string]any, d protoreflect.MessageDescriptor, path string) map[string]any {
	kept := map[string]any{}
	for key, v := range members {
		field := d.Fields().ByJSONName(key)
		if snake := d.Fields().ByName(protoreflect.Name(key)); field == nil && snake != nil && members[snake.JSONName()] == nil {
			field = snake
		}
		if field == nil {
			o.add(path+key, v)
			continue
		}
		v = o.field(v, field, path+key)
		if v != nil && (!isDefault(v) || field.HasPresence() || isRequired(field)) {
			kept[field.JSONName()] = v
		}
	}
	return kept
}

// field applies message to the messages inside a field's value. A value of the wrong
// type is kept as it is: no SDK signs such a card, but Sign's signature must still
// cover it.
func (o omissions) field(v any, field protoreflect.FieldDescriptor, path string) any {
	switch v := v.(type) {
	case []any:
		kept := make([]any, len(v))
		for i, elem := range v {
			kept[i] = o.field(elem, field, path)
		}
		return kept
	case map[string]any:
		switch d := field.Message(); {
		case field.IsMap():
			kept := map[string]any{}
			for key, member := range v {
				kept[key] = o.field(member, field.MapValue(), path+".*")
			}
			return kept
		case d != nil && d.FullName() != "google.protobuf.Struct":
			return o.message(v, d, path+".")
		}
	}
	return v
}

func isRequired(field protoreflect.FieldDescriptor) bool {
	behaviours, _ := proto.GetExtension(field.Options(), annotations.E_FieldBehavior).([]annotations.FieldBehavior)
	return slices.Contains(behaviours, annotations.FieldBehavior_REQUIRED)
}

func isDefault(v any) bool {
	switch v := v.(type) {
	case []any:
		return len(v) == 0
	case map[string]any:
		return len(v) == 0
	}
	return v == "" || v == false
}

// prune drops nulls and empty strings, and the lists and objects that hold
// nothing else. It returns nil if nothing is left.
func prune(v any) any {
	switch v := v.(type) {
	case []any:
		var kept []any
		for _, elem := range v {
			if elem = prune(elem); elem != nil {
				kept = append(kept, elem)
			}
		}
		if len(kept) > 0 {
			return kept
		}
	case map[string]any:
		kept := map[string]any{}
		for key, member := range v {
			if member = prune(member); member != nil {
				kept[key] = member
			}
		}
		if len(kept) > 0 {
			return kept
		}
	default:
		if v != "" {
			return v
		}
	}
	return nil
}
