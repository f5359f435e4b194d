package mcp

import (
	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// roleOf is the message.Content.Role of every frame.
func roleOf(leaf jsondoc.Value) message.Role {
	switch string(leaf.Key().Text()) {
	case "text":
		// Structured results are not prose, because they must still fit their schema.
		if leaf.Kind() == jsondoc.String && !message.Under(leaf, "structuredContent", "data") {
			return message.Prose
		}
	case "id", "taskId", "requestId", "progressToken", "requestState", "nextCursor", "uri", "uriTemplate", "url":
		if !inPayload(leaf) {
			return message.Handle
		}
	case "blob":
		if !inPayload(leaf) {
			return message.File
		}
	case "data": // of an image or a sound, unlike that of an error or a log entry
		if block := leaf.Parent(); block.Get("mimeType").Exists() && !inPayload(block) {
			return message.File
		}
	}
	return message.Field
}

// inPayload reports whether v lies where the sender chooses the keys.
func inPayload(v jsondoc.Value) bool {
	return message.Under(v, "structuredContent", "data", "metadata", "arguments")
}
