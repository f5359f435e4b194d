package acp

import (
	"slices"
	"strings"
	"time"

	"crosswire/internal/jsondoc"
	"crosswire/internal/transport"
)

var (
	// Below a free key everything is its sender's own.
	freeKeys  = strings.Fields("metadata data generic content")
	fixedKeys = slices.Concat(freeKeys, strings.Fields(`agent_name input mode session session_id id history state run_id await_resume
		await_request type message role parts part created_at completed_at finished_at name content_type content_encoding content_url
		status output error code run events`))

	fixedValues = map[string][]string{
		"mode": modes, "status": statuses, "role": {"user", "agent"}, "content_encoding": {"plain", "base64"},
		"code": {ServerError, InvalidInput, NotFound},
		"type": strings.Fields(`message error generic message.created message.part message.completed
			run.created run.in-progress run.awaiting run.completed run.failed run.cancelled`),
	}
)

// maxFixedDepth is how deep the protocol's own words go: to a key of a part, in the
// run of a listed event.
const maxFixedDepth = 9

// framing returns the test for ACP's own words, in the places where it puts them.
func framing(agent string) func(jsondoc.Value) bool {
	return func(leaf jsondoc.Value) bool {
		var fixed bool
		switch key := leaf.Key().Str(); {
		case leaf.IsKey():
			fixed = slices.ContainsFunc(fixedKeys, leaf.Is)
		case key == "content_type":
			fixed = transport.IsCommonMediaType(leaf.Str())
		case key == "created_at" || key == "completed_at" || key == "finished_at":
			_, err := time.Parse(time.RFC3339, leaf.Str())
			fixed = err == nil && len(leaf.Text()) <= len(time.RFC3339Nano)
		default:
			fixed = slices.ContainsFunc(fixedValues[key], leaf.Is) || key == "role" && leaf.Is("agent/"+agent)
		}
		return fixed && isFixedPlace(leaf.Parent())
	}
}

func isFixedPlace(v jsondoc.Value) bool {
	for range maxFixedDepth {
		if !v.Parent().Exists() {
			return true
		}
		if key := v.Key(); key.Exists() && !slices.ContainsFunc(fixedKeys[len(freeKeys):], key.Is) {
			return false
		}
		v = v.Parent()
	}
	return false
}

func holdsID(key string) bool {
	return slices.Contains([]string{"agent_name", "run_id", "session_id", "id", "history", "state"}, key)
}
