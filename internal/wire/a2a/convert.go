package a2a

import (
	"errors"
	"slices"
	"strconv"

	"crosswire/internal/jsondoc"
)

// A converter collects the edits that turn one version's JSON into the other's.
// What it does not know, it leaves as it is.
type converter struct {
	to    string // a version
	edits []jsondoc.Edit
}

func (t *converter) set(object jsondoc.Value, key string, raw []byte) {
	t.edits = append(t.edits, jsondoc.Set(object, key, raw))
}

func (t *converter) remove(v jsondoc.Value) { t.edits = append(t.edits, jsondoc.Remove(v)) }

func (t *converter) rename(v jsondoc.Value, key string) {
	t.edits = append(t.edits, jsondoc.Replace(v.Key(), jsondoc.Quote(key)))
}

// fill sets a member that the receiver requires and the sender may leave out.
func (t *converter) fill(object jsondoc.Value, key, raw string) {
	if !given(object.Get(key)) {
		t.set(object, key, []byte(raw))
	}
}

// translate replaces an enum value.
func (t *converter) translate(v jsondoc.Value, words []word) {
	if w, ok := wordIn(words, v); ok {
		t.edits = append(t.edits, jsondoc.Replace(v, jsondoc.Quote(w.in(t.to))))
	}
}

// tag gives an object the "kind" that 0.3 requires and 1.0 does not know.
func (t *converter) tag(object jsondoc.Value, kind string) {
	if t.to == v03 {
		t.set(object, "kind", jsondoc.Quote(kind))
	} else {
		t.remove(object.Get("kind"))
	}
}

func convertParams(op operation, params jsondoc.Value, to string) (jsondoc.Value, error) {
	t := &converter{to: to}
	if op == opCreatePush {
		return jsondoc.Parse(convertTaskPush(params, to), jsondoc.DefaultDepth)
	}
	if to == v03 {
		t.remove(params.Get("tenant"))
	} else if !op.sends() && op != opCancelTask {
		t.remove(params.Get("metadata")) // 1.0 has no place for it, and strict parsers refuse it
	}
	switch op {
	case opSend, opStream:
		t.message(params.Get("message"))
		t.configuration(params.Get("configuration"))
	case opListTasks:
		t.translate(params.Get("status"), states)
	case opGetPush, opListPush, opDeletePush:
		for _, key := range []word{{"taskId", "id"}, {"id", "pushNotificationConfigId"}} {
			t.rename(params.Get(key.in(otherVersion(to))), key.in(to))
		}
	default:
	}
	return params.With(t.edits...)
}

func convertResult(op operation, result jsondoc.Value, to string) (jsondoc.Value, error) {
	t := &converter{to: to}
	switch op {
	case opSend, opStream, opSubscribe:
		return convertEvent(result, to)
	case opCreatePush, opGetPush, opListPush, opDeletePush:
		return jsondoc.Parse(convertPushResult(op, result, to), jsondoc.DefaultDepth)
	case opListTasks:
		for task := range result.Get("tasks").Elems() {
			t.task(task)
		}
	default:
		t.task(result)
	}
	return result.With(t.edits...)
}

// convertEvent converts a task, a message or an update, which 1.0 wraps in an
// object and 0.3 tags.
func convertEvent(v jsondoc.Value, to string) (jsondoc.Value, error) {
	kind, event := untag(v)
	if to == v03 {
		kind, event = unwrap(v)
	}
	t := &converter{to: to}
	switch kind.v10 {
	case "task":
		t.task(event)
	case "message":
		t.message(event)
	case "statusUpdate":
		t.statusUpdate(event)
	case "artifactUpdate":
		t.tag(event, kind.v03)
		t.parts(event.Get("artifact"))
	default:
		return v, errors.New("it is not a task, a message or an update")
	}
	event, err := event.With(t.edits...)
	if err != nil || to == v03 {
		return event, err
	}
	return jsondoc.MustParse(object{}.raw(kind.v10, event.Raw()).bytes()), nil
}

// unwrap returns the event in 1.0's wrapper and its kind, or zero values.
func unwrap(v jsondoc.Value) (word, jsondoc.Value) {
	for _, kind := range eventKinds {
		if event := field(v, kind.v10); event.Kind() == jsondoc.Object {
			return kind, event
		}
	}
	return word{}, jsondoc.Value{}
}

// untag returns an event of 0.3 and its kind, which some agents leave out of a task.
func untag(v jsondoc.Value) (word, jsondoc.Value) {
	kind, tagged := wordIn(eventKinds, v.Get("kind"))
	if !tagged && v.Get("id").Exists() && v.Get("status").Exists() {
		kind = word{"task", "task"}
	}
	return kind, v
}

func (t *converter) configuration(c jsondoc.Value) {
	key := word{"taskPushNotificationConfig", "pushNotificationConfig"}
	if push := c.Get(key.in(otherVersion(t.to))); push.Kind() == jsondoc.Object {
		t.remove(push)
		t.set(c, key.in(t.to), pushMembers(push, t.to).bytes())
	}
	if t.to == v03 {
		t.remove(c.Get("returnImmediately"))
		t.set(c, "blocking", strconv.AppendBool(nil, c.Get("returnImmediately").Kind() != jsondoc.True))
		return
	}
	t.remove(c.Get("blocking"))
	if c.Get("blocking").Kind() == jsondoc.False {
		t.set(c, "returnImmediately", []byte("true"))
	}
}

func (t *converter) task(task jsondoc.Value) {
	t.tag(task, "task")
	if t.to == v03 {
		t.fill(task, "contextId", `""`)
	}
	t.status(task.Get("status"))
	for artifact := range task.Get("artifacts").Elems() {
		t.parts(artifact)
	}
	for m := range task.Get("history").Elems() {
		t.message(m)
	}
}

func (t *converter) status(status jsondoc.Value) {
	t.translate(status.Get("state"), states)
	if t.to == v03 {
		t.fill(status, "state", `"unknown"`)
	}
	t.message(status.Get("message"))
}

func (t *converter) statusUpdate(update jsondoc.Value) {
	t.tag(update, "status-update")
	t.status(update.Get("status"))
	if t.to == v10 {
		t.remove(update.Get("final"))
		return
	}
	state, _ := wordIn(states, update.Get("status", "state"))
	final := slices.Contains([]string{"completed", "failed", "canceled", "rejected", "input-required"}, state.v03)
	t.set(update, "final", strconv.AppendBool(nil, final))
}

func (t *converter) message(m jsondoc.Value) {
	t.tag(m, "message")
	t.translate(m.Get("role"), roles)
	t.parts(m)
}
