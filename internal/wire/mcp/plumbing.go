package mcp

import (
	"regexp"
	"slices"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/jsonrpc"
)

const metaCodexTurn = "x-codex-turn-metadata"

const uuidPattern = `[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`

var (
	// callMeta lists the keys of _meta by which clients number a call, or its turn.
	callMeta = []string{"claudecode/toolUseId", "vscode.requestId", "callId", "itemId", "windowId", metaCodexTurn}
	// threadMeta lists those that say who in a conversation makes it.
	threadMeta = []string{"sessionId", "threadId"}

	anyID         = regexp.MustCompile(`^[\w.:-]{1,128}$`)
	plumbingShape = newPlumbingShape()
)

// newPlumbingShape returns the shape of what clients' own code adds to a request. A value
// of another form than theirs is searched like any other.
func newPlumbingShape() *shape {
	like := func(pattern string) *shape {
		form := regexp.MustCompile(`^(` + pattern + `)$`)
		return &shape{fixed: func(v jsondoc.Value) bool { return form.Match(v.Text()) }}
	}
	uuid, word := like(uuidPattern+`(:\d{1,6})?`), like(`[a-z0-9]{1,12}([._-][a-z0-9]{1,12}){0,4}`)
	call := like(`(call|fc|ctc|toolu(_bdrk|_vrtx)?)_[A-Za-z0-9]{16,64}|` + uuidPattern)
	turn := fields("auto_review_enabled node_repl_auto_review_required node_repl_disabled", keys{
		"session_id": uuid, "thread_id": uuid, "turn_id": uuid, "forked_from_thread_id": uuid, "parent_thread_id": uuid,
		"turn_started_at_unix_ms": like(`1\d{12}|2\d{12}`), "model": word, "reasoning_effort": word, "thread_source": word,
		"turn_trigger": word, "sandbox": word, "sandbox_mode": word, "codex_version": word,
	})
	return fields("", keys{"params": fields("", keys{"_meta": fields("", keys{
		"claudecode/toolUseId": call, "vscode.requestId": uuid, "callId": call, "itemId": call,
		"sessionId": uuid, "threadId": uuid, "windowId": uuid, metaCodexTurn: turn,
	})})})
}

// describePlumbing tells the gate of the ids that a client adds to each request, so that
// they neither match a private value, nor fill the flow, nor make a repeat another call.
func describePlumbing(m *message.Message, f jsonrpc.Frame) {
	found := false
	for key, value := range meta(f).Members() {
		if slices.ContainsFunc(callMeta, key.Is) || slices.ContainsFunc(threadMeta, key.Is) {
			found, m.Volatile = true, append(m.Volatile, idsIn(value)...)
		}
	}
	if protocols := m.Framing; found {
		bulk := f.Get("params", "arguments")
		m.Framing = func(leaf jsondoc.Value) bool {
			return protocols(leaf) || !bulk.Contains(leaf) && plumbingShape.frames(leaf)
		}
	}
}

// idsIn returns v if it is an id, a number or a flag, or else its members that are. Other
// text stays under an approval.
func idsIn(v jsondoc.Value) (ids []jsondoc.Value) {
	isID := func(v jsondoc.Value) bool {
		return v.Kind() != jsondoc.Object && v.Kind() != jsondoc.Array && (v.Kind() != jsondoc.String || anyID.Match(v.Text()))
	}
	if isID(v) {
		return append(ids, v)
	}
	for _, member := range v.Members() {
		if isID(member) {
			ids = append(ids, member)
		}
	}
	return ids
}

// withoutWorkspaces removes Codex's account of the project's path, remotes and commit.
// If it were searched, every call would be stopped once the flow had read one of them.
// If it passed unsearched, a model that can edit a remote could hide anything there.
func withoutWorkspaces(req Request) Request {
	if v := meta(req.Frame).Get(metaCodexTurn, "workspaces"); v.Exists() {
		return req.with(jsondoc.Remove(v))
	}
	return req
}
