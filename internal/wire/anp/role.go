package anp

import (
	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// roleOf is the message.Content.Role of every message. ANP defines nothing inside
// a result, so the request's id is its only handle, and it has no files. A result
// is prose if it is one string, or where it calls a string "text".
func roleOf(leaf jsondoc.Value) message.Role {
	key, topmost := leaf.Key(), !leaf.Parent().Parent().Exists()
	switch {
	case topmost && key.Is("id"):
		return message.Handle
	case leaf.Kind() != jsondoc.String:
	case topmost && key.Is("result"), key.Is("text") && !message.Under(leaf, "data"):
		return message.Prose
	}
	return message.Field
}
