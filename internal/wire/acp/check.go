package acp

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"crosswire/internal/jsondoc"
	"crosswire/internal/wire/jsonrpc"
)

var uuid = regexp.MustCompile(`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)

// IsUUID reports whether an id has the form that ACP demands of runs and sessions.
func IsUUID(id string) bool { return uuid.MatchString(id) }

// checkRequest refuses a body that the gateway and an agent could read differently.
func checkRequest(r *Request) error {
	body, session := r.Body, r.Body.Get("session")
	name := jsonrpc.Shadowed(body, "agent_name", "input", "mode", "session", "session_id", "run_id", "await_resume") +
		jsonrpc.Shadowed(session, "id", "history", "state")
	switch {
	case body.Kind() != jsondoc.Object:
		return Invalid("the body must be a JSON object")
	case name != "":
		return Invalid("a key differs from %q only in letter case", name)
	case !absent(body.Get("mode")) && !slices.ContainsFunc(modes, body.Get("mode").Is):
		return Invalid("mode must be sync, async or stream")
	case r.Op == ResumeRun:
		return checkResume(r)
	case body.Get("agent_name").Str() == "":
		return Invalid("agent_name must name an agent")
	case !areMessages(body.Get("input")):
		return Invalid("input must be a list of messages, each with a list of parts")
	case !absent(body.Get("run_id")):
		return Invalid("a new run cannot have a run_id")
	}
	return checkSession(body.Get("session_id"), session)
}

func checkResume(r *Request) error {
	switch id := r.Body.Get("run_id"); {
	case r.Body.Get("await_resume").Kind() != jsondoc.Object:
		return Invalid("await_resume must be an object")
	case !absent(id) && !strings.EqualFold(id.Str(), r.ID):
		return Invalid("run_id differs from the one in the path")
	case !absent(r.Body.Get("session")) || !absent(r.Body.Get("session_id")) || !absent(r.Body.Get("agent_name")):
		return Invalid("a run keeps its agent and its session when it is resumed")
	}
	return nil
}

func checkSession(id, session jsondoc.Value) error {
	inner, history := session.Get("id"), session.Get("history")
	switch {
	case !absent(id) && !uuid.MatchString(id.Str()), !absent(session) && !uuid.MatchString(inner.Str()):
		return Invalid("a session's id must be a UUID")
	case !absent(id) && !absent(session) && !strings.EqualFold(id.Str(), inner.Str()):
		return Invalid("session_id differs from session.id")
	case !absent(history) && history.Kind() != jsondoc.Array:
		return Invalid("session.history must be a list of URLs")
	}
	return nil
}

func areMessages(list jsondoc.Value) bool {
	for m := range list.Elems() {
		if m.Get("parts").Kind() != jsondoc.Array {
			return false
		}
		for part := range m.Get("parts").Elems() {
			if part.Kind() != jsondoc.Object {
				return false
			}
		}
	}
	return list.Kind() == jsondoc.Array
}

func checkRun(run jsondoc.Value) error {
	switch {
	case run.Get("run_id").Str() == "":
		return errors.New("a run without a run_id")
	case !slices.ContainsFunc(statuses, run.Get("status").Is):
		return errors.New("a run without a status that ACP defines")
	case !absent(run.Get("output")) && !areMessages(run.Get("output")):
		return errors.New("a run whose output is not a list of messages")
	}
	return nil
}

// checkEvent validates a stream event. It accepts a type that ACP does not define,
// unless the type claims to be a run's.
func checkEvent(event jsondoc.Value) error {
	kind, run := event.Get("type").Str(), event.Get("run")
	switch status, isRun := strings.CutPrefix(kind, "run."); {
	case kind == "":
		return errors.New("an event without a type")
	case kind == "error" && !isError(event.Get("error")):
		return errors.New("an error event without a code and a message")
	case kind == "message.part" && event.Get("part").Kind() != jsondoc.Object:
		return errors.New("a message.part event without a part")
	case isRun && !run.Get("status").Is(status):
		return errors.New("an event whose type is not its run's status")
	case !absent(run):
		return checkRun(run)
	}
	return nil
}

func isError(v jsondoc.Value) bool {
	return v.Get("code").Str() != "" && v.Get("message").Kind() == jsondoc.String
}

// endsStream reports whether nothing can follow an event unless the caller acts.
func endsStream(event jsondoc.Value) bool {
	status := event.Get("run", "status")
	return event.Get("type").Is("error") || status.Exists() && !slices.ContainsFunc(moving, status.Is)
}
