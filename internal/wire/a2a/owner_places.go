package a2a

import (
	"cmp"
	"slices"
	"strings"

	"crosswire/internal/jsondoc"
)

// places lists where a message names tasks and contexts.
type places struct {
	tasks, contexts []jsondoc.Value
}

// find adds the ids at or below v, in either spelling and wherever they stand,
// since an agent may read more places than its version has.
func (p *places) find(v jsondoc.Value) {
	for elem := range v.Elems() {
		p.find(elem)
	}
	for key, member := range v.Members() {
		switch name := foldedKeys[fold(key.Str())]; {
		case name == "referenceTaskIds" && member.Kind() == jsondoc.Array:
			for id := range member.Elems() {
				p.tasks = appendID(p.tasks, id)
			}
		case name == "taskId" || name == "referenceTaskIds":
			p.tasks = appendID(p.tasks, member)
		case name == "contextId":
			p.contexts = appendID(p.contexts, member)
		case !freeForm(name) && name != "parts":
			p.find(member)
		}
	}
}

func appendID(ids []jsondoc.Value, id jsondoc.Value) []jsondoc.Value {
	if !given(id) || id.Is("") {
		return ids
	}
	return append(ids, id)
}

// holdsID reports whether the gateway may swap what stands under a key.
func holdsID(key string) bool {
	return slices.Contains([]string{"id", "taskId", "contextId", "referenceTaskIds", "pushNotificationConfigId", "pageToken", "nextPageToken"}, fixedKeys[key])
}

func (op operation) configuresPush() bool { return op >= opCreatePush && op <= opDeletePush }

// taskKey returns the parameter that names the task which a call is about, or
// "" if the call needs none.
func (c *call) taskKey() string {
	switch c.op {
	case opGetTask, opCancelTask, opSubscribe:
		return "id"
	case opCreatePush:
		return "taskId"
	case opGetPush, opListPush, opDeletePush:
		return word{"taskId", "id"}.in(c.from.version)
	case opUnknown:
		if strings.Contains(strings.ToLower(c.method), "task") && c.from.params(c.body).Get("id").Exists() {
			return "id"
		}
	default:
	}
	return ""
}

// places returns the ids in a call's parameters.
func (c *call) places() (p places) {
	params := c.from.params(c.body)
	if c.taskKey() == "id" {
		p.tasks = appendID(p.tasks, params.Get("id"))
	}
	p.find(params)
	return p
}

// namedTasks returns the tasks that a call names, as its caller knows them.
func (c *call) namedTasks() (ids []string) {
	params := c.from.params(c.body)
	for _, id := range c.places().tasks {
		ids = append(ids, id.Str())
	}
	// A list, or a message that starts a new task, is not about a task that it merely
	// mentions. The empty id keeps a token that is limited to that task from allowing the
	// call.
	about := c.taskKey() != "" && field(params, c.taskKey()).Str() != "" ||
		c.op.sends() && field(params.Get("message"), "taskId").Str() != ""
	if !about && len(ids) > 0 {
		ids = append(ids, "")
	}
	return ids
}

// configID returns the push config's own id in a call's parameters.
func (c *call) configID() jsondoc.Value {
	params := c.from.params(c.body)
	switch {
	case !c.op.configuresPush():
		return jsondoc.Value{}
	case c.from.version == v10:
		return params.Get("id")
	}
	return cmp.Or(field(params, "pushNotificationConfigId"), field(params, "pushNotificationConfig").Get("id"))
}

// subjectOf returns the ids of the task and the context that an event, a task or
// a message is about, in any version.
func subjectOf(v jsondoc.Value) (task, context jsondoc.Value) {
	kind, event := unwrap(v)
	if kind == (word{}) {
		kind, event = untag(v)
	}
	if task = field(event, "taskId"); kind.v10 == "task" {
		task = event.Get("id")
	}
	return task, field(event, "contextId")
}
