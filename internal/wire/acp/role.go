package acp

import (
	"strings"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// roleOf is the message.Content.Role of every message.
func roleOf(leaf jsondoc.Value) message.Role {
	prose := false
	switch string(leaf.Key().Text()) {
	case "id", "run_id", "session_id", "content_url":
		if !inPayload(leaf) {
			return message.Handle
		}
	case "content":
		part := leaf.Parent()
		encoded := part.Get("content_encoding").Is("base64")
		if encoded && !inPayload(leaf) {
			return message.File
		}
		if prose = !encoded && isPart(part); prose && !isText(part) && !inPayload(leaf) {
			return message.Document
		}
		prose = prose && isText(part)
	case "text": // where agents put their words in a generic event or a trajectory
		prose = true
	}
	if prose && leaf.Kind() == jsondoc.String && !message.Under(leaf, "data") {
		return message.Prose
	}
	return message.Field
}

func isPart(v jsondoc.Value) bool { return v.Key().Is("part") || v.Parent().Key().Is("parts") }

func isText(part jsondoc.Value) bool {
	mediaType := part.Get("content_type").Str()
	return mediaType == "" || strings.HasPrefix(mediaType, "text/")
}

// inPayload reports whether v lies where the sender chooses the keys.
func inPayload(v jsondoc.Value) bool { return message.Under(v, "data", "metadata", "generic") }
