package a2a

import "crosswire/internal/jsondoc"

// A word is a key or an enum value as each version spells it.
type word struct{ v10, v03 string }

var (
	roles  = []word{{"ROLE_USER", "user"}, {"ROLE_AGENT", "agent"}}
	states = []word{
		{"TASK_STATE_SUBMITTED", "submitted"}, {"TASK_STATE_WORKING", "working"},
		{"TASK_STATE_COMPLETED", "completed"}, {"TASK_STATE_FAILED", "failed"},
		{"TASK_STATE_CANCELED", "canceled"}, {"TASK_STATE_REJECTED", "rejected"},
		{"TASK_STATE_INPUT_REQUIRED", "input-required"}, {"TASK_STATE_AUTH_REQUIRED", "auth-required"},
		{"TASK_STATE_UNSPECIFIED", "unknown"},
	}
	// eventKinds pairs 1.0's wrapping key with 0.3's "kind".
	eventKinds = []word{{"task", "task"}, {"message", "message"}, {"statusUpdate", "status-update"}, {"artifactUpdate", "artifact-update"}}
)

func wordIn(words []word, v jsondoc.Value) (word, bool) {
	for _, w := range words {
		if v.Is(w.v10) || v.Is(w.v03) {
			return w, true
		}
	}
	return word{}, false
}

func (w word) in(version string) string {
	if version == v03 {
		return w.v03
	}
	return w.v10
}

func otherVersion(version string) string { return word{v03, v10}.in(version) }
