package check

import (
	"bytes"
	"crypto/sha256"
	"math"
	"slices"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// A shape says which of the arrays in a value are sets. Below a nil shape there are
// none, so a default, a const, an example and any unknown member keep their order.
type shape struct {
	set     bool
	elems   *shape
	members map[string]*shape
	others  *shape // of the members that are not named
}

func (s *shape) with(member *shape, names ...string) *shape {
	if s.members == nil {
		s.members = map[string]*shape{}
	}
	for _, name := range names {
		s.members[name] = member
	}
	return s
}

func having(member *shape, names ...string) *shape { return new(shape).with(member, names...) }

func setOf(elems *shape) *shape { return &shape{set: true, elems: elems} }

func mapOf(values *shape) *shape { return &shape{others: values} }

// schemaShape is that of a JSON Schema, from draft 4 to 2020-12.
func schemaShape() *shape {
	schema := new(shape)
	schema.elems = schema // a tuple: prefixItems, or items in the older drafts
	schema.with(setOf(nil), "required", "enum", "type").
		with(setOf(schema), "anyOf", "oneOf", "allOf").
		with(mapOf(setOf(nil)), "dependentRequired").
		with(mapOf(schema), "properties", "patternProperties", "dependentSchemas", "$defs", "definitions").
		with(schema, "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "additionalProperties",
			"unevaluatedProperties", "propertyNames", "not", "if", "then", "else", "contentSchema")
	// Each of "dependencies" is either a set of names or a schema.
	return schema.with(mapOf(&shape{set: true, members: schema.members}), "dependencies")
}

// cardShape is that of an A2A card, an ACP manifest and an ANP description. Interfaces
// are listed by preference and parameters by position, so neither is a set.
func cardShape() *shape {
	set, schema := setOf(nil), schemaShape()
	secured := func(s *shape) *shape {
		return s.with(setOf(mapOf(set)), "security").
			with(setOf(having(mapOf(having(set, "list")), "schemes")), "securityRequirements", "security_requirements")
	}
	skill := secured(having(set, "tags", "inputModes", "outputModes", "input_modes", "output_modes"))
	descriptor := having(schema, "schema")
	method := having(&shape{elems: descriptor}, "params").with(descriptor, "result").with(set, "tags", "errors")
	openRPC := having(setOf(method), "methods").with(having(mapOf(schema), "schemas").with(mapOf(descriptor), "contentDescriptors"), "components")
	return secured(having(setOf(skill), "skills")).
		with(set, "defaultInputModes", "defaultOutputModes", "default_input_modes", "default_output_modes", "input_content_types", "output_content_types").
		with(having(set, "extensions"), "capabilities").
		with(having(set, "tags", "domains", "capabilities", "natural_languages"), "metadata").
		with(&shape{elems: having(openRPC, "content")}, "interfaces")
}

var definitionShapes = map[message.DefinitionKind]*shape{
	message.ToolDefinition: having(schemaShape(), "inputSchema", "outputSchema"),
	message.Card:           cardShape(),
}

// sameButForOrder returns the digests of those stored versions that differ from a
// definition only in the order of its sets. All the bodies are canonical JSON.
func sameButForOrder(kind message.DefinitionKind, body []byte, stored map[string][]byte) (digests []string) {
	sum := func(body []byte) []byte {
		v, _ := jsondoc.Parse(body, math.MaxInt) // an unreadable version matches nothing
		return definitionShapes[kind].sum(v)
	}
	for digest, version := range stored {
		if len(version) == len(body) && bytes.Equal(sum(version), sum(body)) {
			digests = append(digests, digest)
		}
	}
	slices.Sort(digests)
	return digests
}

// sum returns a hash of v that does not depend on the order of its sets.
func (s *shape) sum(v jsondoc.Value) []byte {
	var parts [][]byte
	switch {
	case s != nil && v.Kind() == jsondoc.Object:
		parts = append(parts, []byte("{"))
		for key, value := range v.Members() {
			member, named := s.members[key.Str()]
			if !named {
				member = s.others
			}
			parts = append(parts, s.sum(key), member.sum(value))
		}
	case s != nil && v.Kind() == jsondoc.Array:
		parts = append(parts, []byte("["))
		for elem := range v.Elems() {
			parts = append(parts, s.elems.sum(elem))
		}
		if s.set {
			slices.SortFunc(parts[1:], bytes.Compare)
		}
	default:
		parts = [][]byte{[]byte("="), v.Raw()}
	}
	sum := sha256.Sum256(bytes.Join(parts, nil))
	return sum[:]
}
