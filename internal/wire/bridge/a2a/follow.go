package a2a

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"crosswire/internal/jsondoc"
	"crosswire/internal/wire/bridge"
	"crosswire/internal/wire/bridge/semantics"
)

// A follower puts a task together from an agent's results and events.
type follower struct {
	back     *Back
	watch    bridge.Watcher
	detach   bool
	answered bool // the next snapshot may still show the pause that was answered

	task     bridge.Task
	whole    bool            // a snapshot has been seen
	metadata jsondoc.Value   // of the task so far
	places   map[string]int  // of the artifacts, by id
	heard    map[string]bool // the ids of status messages
	chunked  map[string]bool // the ids of artifacts that came in pieces
	size     int
}

func (f *follower) phase() semantics.Phase {
	state, ok := f.back.model.State(f.task.State)
	if !ok {
		return semantics.Running
	}
	return state.Meaning.Phase()
}

func (f *follower) running() bool { return f.phase() == semantics.Running }

// take reads one result of a send, and reports whether the wait is over.
func (f *follower) take(result jsondoc.Value) (bool, error) {
	f.noteMetadata(undefined(result, "task message statusUpdate status_update artifactUpdate artifact_update"))
	switch status, chunk := member(result, "statusUpdate"), member(result, "artifactUpdate"); {
	case result.Get("task").Exists():
		return f.takeTask(result.Get("task"))
	case status.Exists():
		f.answered = false
		return f.takeStatus(status, member(status, "taskId"))
	case chunk.Exists():
		return false, f.takeChunk(chunk)
	case result.Get("message").Exists():
		return true, f.takeMessage(result.Get("message"))
	}
	return false, f.back.malformed(errors.New("it is neither a task, a message nor an event"))
}

// note reads the ids and the metadata, which every kind of result has.
func (f *follower) note(v, id jsondoc.Value) {
	f.task.ID, f.task.Context = cmp.Or(f.task.ID, id.Str()), cmp.Or(f.task.Context, member(v, "contextId").Str())
	f.noteMetadata(v.Get("metadata"))
	f.noteMetadata(undefined(v, resultKeys))
}

func (f *follower) noteMetadata(metadata jsondoc.Value) {
	for _, loss := range bridge.ReadLosses(metadata.Get(bridge.LossesKey)) {
		if !slices.Contains(f.task.Losses, loss) {
			f.task.Losses = append(f.task.Losses, loss)
		}
	}
	if metadata.Kind() != jsondoc.Object {
		return
	}
	if f.task.Metadata = bridge.Metadata(nil, f.metadata, metadata); f.task.Metadata != nil {
		f.metadata = jsondoc.MustParse(f.task.Metadata)
	}
}

// takeMessage reads a direct answer. One that arrives for a task which is paused,
// or still runs, does not end it.
func (f *follower) takeMessage(v jsondoc.Value) error {
	parts, err := readParts(v.Get("parts"))
	if err == nil && len(parts) == 0 {
		err = errors.New("its message has no parts")
	}
	if err != nil {
		return f.back.malformed(err)
	}
	if f.note(v, member(v, "taskId")); f.task.State != "" {
		f.task.Status = parts
		return nil
	}
	f.task.State, f.whole = "completed", true
	f.put(bridge.Artifact{ID: member(v, "messageId").Str(), Parts: parts}, false)
	return nil
}

func (f *follower) takeTask(v jsondoc.Value) (bool, error) {
	f.whole = true
	for item := range v.Get("artifacts").Elems() {
		a, err := readArtifact(item)
		if err != nil {
			return false, f.back.malformed(err)
		}
		a.ID = cmp.Or(a.ID, fmt.Sprint(len(f.task.Artifacts)))
		f.put(a, false)
	}
	enough, err := f.takeStatus(v, v.Get("id"))
	if f.unheard(v.Get("history")) && !slices.Contains(f.task.Uses, semantics.History) {
		f.task.Uses = append(f.task.Uses, semantics.History)
	}
	if f.answered && f.phase() == semantics.Paused {
		enough = false
	}
	f.answered = false
	return enough, err
}

// unheard reports whether the history holds a message of the agent's, after the
// caller's last one, that was never seen as a status.
func (f *follower) unheard(history jsondoc.Value) (found bool) {
	for said := range history.Elems() {
		found = said.Get("role").Is(roleAgent) && (found || !f.heard[member(said, "messageId").Str()])
	}
	return found && !f.answered
}

func (f *follower) takeStatus(v, id jsondoc.Value) (bool, error) {
	status, before := v.Get("status"), f.task
	said := status.Get("message")
	parts, err := readParts(said.Get("parts"))
	f.note(v, id)
	f.noteMetadata(said.Get("metadata"))
	f.noteMetadata(undefined(said, messageKeys))
	f.noteMetadata(undefined(status, "state message timestamp"))
	f.task.State, f.task.Status = readState(status), parts
	f.task.Stamp = member(said, "messageId").Str() + status.Get("timestamp").Str()
	switch _, known := f.back.model.State(f.task.State); {
	case err != nil:
		return false, f.back.malformed(err)
	case !known || f.task.ID == "":
		return false, f.back.malformed(errors.New("its task lacks an id or a state that A2A defines"))
	}
	if f.heard == nil {
		f.heard = map[string]bool{}
	}
	f.heard[member(said, "messageId").Str()] = true
	if !f.running() || f.detach {
		return true, nil
	}
	if before.State == f.task.State && before.Stamp == f.task.Stamp && bridge.Words(before.Status) == bridge.Words(parts) {
		return false, nil // a poll that found nothing new
	}
	return false, f.watch(f.event(parts))
}

func (f *follower) event(status []bridge.Part) bridge.Event {
	t := f.task
	if !f.running() || t.State == "" {
		t.State = "working"
	}
	t.Status, t.Artifacts, t.Uses = status, nil, nil
	return bridge.Event{Task: t}
}

func (f *follower) takeChunk(v jsondoc.Value) error {
	a, err := readArtifact(v.Get("artifact"))
	if err != nil {
		return f.back.malformed(err)
	}
	if f.size += len(v.Get("artifact", "parts").Raw()); f.size > f.back.limits.MessageBytes {
		return bridge.Faultf(semantics.BadReply, "agent %q sent artifacts of more than %d bytes in all (limits.message_size)", f.back.name, f.back.limits.MessageBytes)
	}
	f.note(v, member(v, "taskId"))
	e := f.event(nil)
	e.Chunk, e.Last = &a, member(v, "lastChunk").Kind() == jsondoc.True
	e.Append = f.put(a, v.Get("append").Kind() == jsondoc.True)
	return f.watch(e)
}

// put stores an artifact, and reports whether it was added to an earlier one.
func (f *follower) put(a bridge.Artifact, more bool) bool {
	i, known := f.places[a.ID]
	switch a.Parts = slices.Clip(a.Parts); {
	case !known:
		if f.places == nil {
			f.places, f.chunked = map[string]int{}, map[string]bool{}
		}
		f.places[a.ID], f.task.Artifacts = len(f.task.Artifacts), append(f.task.Artifacts, a)
	case more:
		f.task.Artifacts[i].Parts = append(f.task.Artifacts[i].Parts, a.Parts...)
		f.chunked[a.ID] = true
	default:
		f.task.Artifacts[i] = a
	}
	return known && more
}

func (f *follower) result() bridge.Task { return f.withArtifacts(f.task.Artifacts) }

// withArtifacts returns the task with those artifacts. Text that came in chunks
// is joined, as its reader would have seen it.
func (f *follower) withArtifacts(artifacts []bridge.Artifact) bridge.Task {
	t := f.task
	t.Artifacts = artifacts
	for i, a := range artifacts {
		if f.chunked[a.ID] {
			t.Artifacts[i].Parts = joinText(a.Parts)
		}
	}
	return t
}

func joinText(parts []bridge.Part) (joined []bridge.Part) {
	for len(parts) > 0 {
		first, n := parts[0], 1
		var text strings.Builder
		text.WriteString(first.Text)
		for ; n < len(parts) && continues(first, parts[n]); n++ {
			text.WriteString(parts[n].Text)
		}
		first.Text = text.String()
		joined, parts = append(joined, first), parts[n:]
	}
	return joined
}

func continues(first, next bridge.Part) bool {
	return first.Kind == bridge.Text && next.Kind == bridge.Text && next.Name == first.Name && next.MediaType == first.MediaType && next.Metadata == nil
}
