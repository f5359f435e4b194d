package rewrite

import (
	"slices"

	"crosswire/internal/detect/personal"
	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// LoosenSchemas returns the edits that take out of each tool's output schema what a
// masked value could break. Clients refuse a result that does not fit its schema.
func LoosenSchemas(definitions []message.Definition, types []personal.Type) (edits []jsondoc.Edit) {
	for _, d := range definitions {
		edits = loosen(edits, d.Output, types)
	}
	return edits
}

func loosen(edits []jsondoc.Edit, schema jsondoc.Value, types []personal.Type) []jsondoc.Edit {
	for each := range schema.Elems() {
		edits = loosen(edits, each, types)
	}
	for key, value := range schema.Members() {
		switch key.Str() {
		case "format", "pattern", "minLength", "maxLength", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum",
			"multipleOf", "uniqueItems", "propertyNames", "not":
			edits = append(edits, jsondoc.Remove(value))
		case "enum", "const":
			if t, _ := personal.TypeOfName(schema.Key().Str()); slices.Contains(types, t) || len(personal.Find(value.Raw(), types...)) > 0 {
				edits = append(edits, jsondoc.Remove(value))
			}
		case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas":
			for _, inner := range value.Members() {
				edits = loosen(edits, inner, types)
			}
		case "oneOf": // loosened choices may overlap
			if edits = loosen(edits, value, types); !schema.Get("anyOf").Exists() {
				edits = append(edits, jsondoc.Replace(key, []byte(`"anyOf"`)))
			}
		case "items", "prefixItems", "additionalItems", "additionalProperties", "contains", "allOf", "anyOf", "then", "else":
			edits = loosen(edits, value, types)
		}
	}
	return edits
}
