package a2a

import (
	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// roleOf is the message.Content.Role of every message, in either version.
func roleOf(leaf jsondoc.Value) message.Role {
	switch string(leaf.Key().Text()) {
	case "text":
		// A data part is not prose, because it must still fit its schema.
		if leaf.Kind() == jsondoc.String && !message.Under(leaf, "data") {
			return message.Prose
		}
	case "id", "taskId", "contextId", "messageId", "artifactId", "nextPageToken", "uri", "url":
		if !inPayload(leaf) {
			return message.Handle
		}
	case "raw", "bytes":
		if !inPayload(leaf) {
			return message.File
		}
	}
	return message.Field
}

// inPayload reports whether v lies where the sender chooses the keys.
func inPayload(v jsondoc.Value) bool { return message.Under(v, "data", "metadata") }
