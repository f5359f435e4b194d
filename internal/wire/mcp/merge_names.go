package mcp

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"

	"crosswire/internal/jsondoc"
	"crosswire/internal/wire/jsonrpc"
)

// Model providers accept tool names that match ^[A-Za-z0-9_-]{1,64}$.
const (
	maxName     = 64
	maxPeerPart = 40
	separator   = "__"
	hashDigits  = 8
)

var (
	unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_-]`)
	respelled    = regexp.MustCompile(`-[0-9a-f]{8}$`)
)

// namePrefix returns what a peer's merged names start with. The separator stands
// only at its end, so no server can choose a name that falls under another's.
func namePrefix(peer string) string {
	if len(peer) > maxPeerPart || unsafeInName.MatchString(peer) || strings.Contains(peer+"_", separator) {
		peer = strings.ReplaceAll(respell(peer, maxPeerPart), "_", "-")
	}
	return peer + separator
}

// respell returns a safe name of at most size bytes that stands only for name.
func respell(name string, size int) string {
	sum := sha256.Sum256([]byte(name))
	safe := unsafeInName.ReplaceAllString(name, "_")
	return safe[:min(len(safe), size-hashDigits-1)] + "-" + hex.EncodeToString(sum[:hashDigits/2])
}

// alias returns what follows the prefix in a merged name. The lock is held.
func (m *member) alias(name string) string {
	alias := name
	if room := maxName - len(m.prefix); len(name) > room || unsafeInName.MatchString(name) {
		alias = respell(name, room)
	}
	if respelled.MatchString(alias) && len(m.aliases) < maxLinks {
		m.aliases[alias] = name
	}
	return alias
}

func (m *member) original(alias string) (name string, known bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if name, known = m.aliases[alias]; known {
		return name, true
	}
	return alias, false
}

// taskIDs returns the places where a frame names a server's task. Task ids get
// their server's prefix, so that a task is found again after any restart.
func taskIDs(f jsonrpc.Frame, question bool) []jsondoc.Value {
	body := f.Params()
	if f.IsResponse() {
		body = f.Result()
	}
	ids := []jsondoc.Value{body.Get("_meta", metaRelatedTask, "taskId")}
	if question {
		return ids // any other task in a question or its answer is the client's own
	}
	ids = append(ids, body.Get("taskId"), body.Get("task", "taskId"))
	for task := range body.Get("tasks").Elems() {
		ids = append(ids, task.Get("taskId"))
	}
	for id := range body.Get("notifications", "taskIds").Elems() {
		ids = append(ids, id)
	}
	return ids
}

func rename(f jsonrpc.Frame, ids []jsondoc.Value, change func(string) string) jsonrpc.Frame {
	var edits []jsondoc.Edit
	for _, id := range ids {
		if id.Kind() == jsondoc.String {
			edits = append(edits, jsondoc.Replace(id, jsondoc.Quote(change(id.Str()))))
		}
	}
	return edit(f, edits...)
}

// tagTasks prefixes the task ids in a server's frame.
func tagTasks(f jsonrpc.Frame, prefix string) jsonrpc.Frame {
	return rename(f, taskIDs(f, f.IsRequest()), func(id string) string { return prefix + id })
}

// untagTasks undoes tagTasks in a client's frame.
func untagTasks(f jsonrpc.Frame, prefix string) jsonrpc.Frame {
	return rename(f, taskIDs(f, f.IsResponse()), func(id string) string { return strings.TrimPrefix(id, prefix) })
}

// tagging is the Client that a member's server sees.
type tagging struct {
	client Client
	prefix string
}

func (t tagging) Notify(f jsonrpc.Frame) { t.client.Notify(tagTasks(f, t.prefix)) }

func (t tagging) Ask(ctx context.Context, f jsonrpc.Frame) (jsonrpc.Frame, error) {
	answer, err := t.client.Ask(ctx, tagTasks(f, t.prefix))
	return untagTasks(answer, t.prefix), err
}
