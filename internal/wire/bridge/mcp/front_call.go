package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/bridge"
	"crosswire/internal/wire/bridge/semantics"
)

const (
	answerSchema = `{"type":"object","required":["message"],"properties":{"message":{"type":"string","title":"Your answer"}}}`
	pollInterval = 500 * time.Millisecond
)

func (q *request) callTool(ctx context.Context) (object, error) {
	t, err := q.send(ctx)
	if err != nil {
		if f := bridge.AsFault(err); f.Refused || f.Busy {
			return object{"content": []block{textBlock(f.Message)}, "isError": true}, nil
		}
		return nil, err
	}
	switch phase := t.Meaning.Phase(); {
	case q.takesTasks() && !phase.Terminal():
		result := q.writeTask(t, t.ID+"@"+strconv.FormatInt(time.Now().Unix(), 10))
		result["resultType"] = "task"
		return result, nil
	case q.elicits(t):
		// The state needs no seal: the task's owner is checked when it is used.
		state := bridge.WithLosses(bridge.With(nil, metaTask, t.ID), t.Losses)
		return object{"resultType": "input_required", "inputRequests": inputRequests(t), "requestState": string(state), "_meta": taskMeta(t)}, nil
	}
	return q.writeResult(t)
}

// send takes a call to the agent, or in a later round the client's answer.
func (q *request) send(ctx context.Context) (bridge.Task, error) {
	req, err := q.readCall(ctx)
	if err != nil {
		return bridge.Task{}, err
	}
	var earlier []message.Loss
	if given := q.params.Get("requestState"); given.Exists() {
		state, _ := jsondoc.Parse(given.Text(), q.limits.JSONDepth) // one that is not JSON names no task
		req = bridge.Request{Task: state.Get(metaTask).Str(), Parts: readAnswer(q.params)}
		if earlier = bridge.ReadLosses(state.Get(bridge.LossesKey)); req.Task == "" {
			return bridge.Task{}, q.bridge.Raise(semantics.InvalidInput, "requestState is not one that this server gave")
		}
		q.declined = req.Parts == nil
	}
	var t bridge.Task
	if req.Detach, req.Blocking = q.takesTasks(), !q.takesTasks(); q.declined {
		t, err = q.bridge.Get(ctx, q.caller, req.Task)
	} else {
		t, err = q.bridge.Send(ctx, q.caller, req, q.progress())
	}
	t.Losses = bridge.Join(earlier, t.Losses...)
	return t, err
}

// readAnswer returns the answer that a client's user gave, or nil if there is none.
func readAnswer(params jsondoc.Value) []bridge.Part {
	for _, answer := range params.Get("inputResponses").Members() {
		if text := answer.Get("content", "message"); answer.Get("action").Is("accept") && text.Str() != "" {
			return []bridge.Part{{Text: text.Str()}}
		}
	}
	return nil
}

// progress returns the Watcher that sends progress notifications, or nil if the client
// has not asked for them.
func (q *request) progress() bridge.Watcher {
	token, count := q.params.Get("_meta", metaProgress), 0
	if !token.Exists() || q.takesTasks() {
		return nil
	}
	return func(e bridge.Event) error {
		count++
		return q.out.Notify("notifications/progress", object{
			metaProgress: jsontext.Value(token.Raw()), "progress": count,
			"message": cmp.Or(bridge.Words(e.Status), e.State), "_meta": statusMeta(e.Task),
		})
	}
}

func (q *request) takesTasks() bool {
	return !q.declined && q.params.Get("_meta", metaCapabilities, "extensions", tasksExtension).Exists()
}

// elicits reports whether t's question can be put in a form. MCP forbids a form
// that asks for a credential, and a form cannot show a file.
func (q *request) elicits(t bridge.Task) bool {
	able := q.params.Get("_meta", metaCapabilities, "elicitation")
	return able.Exists() && (able.Get("form").Exists() || !able.Get("url").Exists()) && !q.declined && t.Meaning == semantics.NeedsInput &&
		!slices.ContainsFunc(t.Status, func(p bridge.Part) bool { return p.Kind == bridge.Bytes || p.Kind == bridge.Link })
}

// inputRequests gives each question of a task a key of its own, as a client that
// polls answers a key only once.
func inputRequests(t bridge.Task) object {
	question := cmp.Or(bridge.Words(t.Status), "The agent needs more input.")
	key := sha256.Sum256([]byte(t.Stamp + question))
	params := object{"message": question, "requestedSchema": jsontext.Value(answerSchema), "_meta": statusMeta(t)}
	return object{fmt.Sprintf("answer-%x", key[:4]): object{"method": "elicitation/create", "params": params}}
}

func taskMeta(t bridge.Task) jsontext.Value {
	meta := ownMeta(parsed(t.Metadata))
	if string(meta) != string(bridge.Metadata(nil, parsed(t.Metadata))) { // an agent may not speak for the protocol
		meta = bridge.With(nil, "crosswire/metadata", t.Metadata)
	}
	if t.ID != "" {
		meta = bridge.With(meta, metaTask, t.ID)
	}
	return bridge.WithLosses(bridge.With(meta, metaState, t.State), t.Losses)
}

// statusMeta is for a message that has room only for a status's words.
func statusMeta(t bridge.Task) jsontext.Value {
	if slices.ContainsFunc(t.Status, func(p bridge.Part) bool { return p.Kind != bridge.Text || p.Metadata != nil || p.Name != "" }) {
		return bridge.With(taskMeta(t), metaContent, writeBlocks(t.Status))
	}
	return taskMeta(t)
}

// writeResult returns a task as a tool's result. Only success lacks isError, so
// that no client takes an unfinished task for a finished one.
func (q *request) writeResult(t bridge.Task) (object, error) {
	if t.Meaning == semantics.Errored {
		f := q.bridge.Raise(semantics.Internal, "%s", bridge.Words(t.Status))
		f.Task, f.Losses = t.ID, t.Losses
		return nil, f
	}
	var parts []bridge.Part
	for _, a := range t.Artifacts {
		parts = append(parts, a.Parts...)
	}
	if t.Meaning == semantics.Succeeded {
		parts = append(parts, t.Status...)
	} else {
		parts = slices.Concat(t.Status, parts)
	}
	result := object{"content": writeBlocks(parts), "_meta": taskMeta(t)}
	if structured := structure(parts); structured != nil {
		result["structuredContent"] = structured
	}
	if t.Meaning == semantics.Succeeded {
		return result, nil
	}
	note := fmt.Sprintf("The agent's task did not succeed: it ended as %s.", t.Meaning)
	if !t.Meaning.Phase().Terminal() {
		note = unfinished(t)
		result["structuredContent"] = object{"task": t.ID, "state": t.State, "text": note + "\n" + bridge.Words(parts)}
	}
	result["content"], result["isError"] = append(writeBlocks(parts), textBlock(note)), true
	return result, nil
}

func unfinished(t bridge.Task) string {
	need := "more input"
	if t.Meaning == semantics.NeedsAuth {
		need = "authorization"
	}
	return fmt.Sprintf("The task has not finished (%s): the agent needs %s. To go on, call this tool again with your answer as message, and task %q.", t.State, need, t.ID)
}

// structure returns the structuredContent for parts, if any is data. It repeats
// their text, because some clients show a model nothing else.
func structure(parts []bridge.Part) any {
	var data []jsontext.Value
	var words []bridge.Part
	for _, p := range parts {
		switch p.Kind {
		case bridge.Data:
			data = append(data, p.Data)
		case bridge.Text:
			words = append(words, p)
		}
	}
	switch {
	case data == nil:
		return nil
	case len(data) == 1 && words == nil && data[0].Kind() == '{':
		return data[0]
	}
	return object{"text": bridge.Words(words), "data": data}
}

// splitHandle reads the id of an MCP task, which holds the time when it was made.
func splitHandle(handle string) (task string, made time.Time) {
	if i := strings.LastIndexByte(handle, '@'); i >= 0 {
		if seconds, err := strconv.ParseUint(handle[i+1:], 10, 33); err == nil {
			return handle[:i], time.Unix(int64(seconds), 0)
		}
	}
	return handle, time.Now()
}

// writeTask returns a task as the tasks extension has it.
func (q *request) writeTask(t bridge.Task, handle string) object {
	_, made := splitHandle(handle)
	result := object{
		"taskId": handle, "status": t.State, "createdAt": made.UTC().Format(time.RFC3339), "lastUpdatedAt": time.Now().UTC().Format(time.RFC3339),
		"ttlMs": nil, "pollIntervalMs": pollInterval.Milliseconds(), "statusMessage": bridge.Words(t.Status), "_meta": statusMeta(t),
	}
	if t.Meaning.Phase() == semantics.Paused && !q.elicits(t) {
		result["statusMessage"] = bridge.Words(t.Status) + "\n" + unfinished(t)
	}
	return result
}

func (q *request) task() string {
	task, _ := splitHandle(q.params.Get("taskId").Str())
	return task
}

func (q *request) getTask(ctx context.Context) (object, error) {
	t, err := q.bridge.Get(ctx, q.caller, q.task())
	if err != nil {
		return nil, err
	}
	result := q.writeTask(t, q.params.Get("taskId").Str())
	switch phase := t.Meaning.Phase(); {
	case q.elicits(t):
		result["inputRequests"] = inputRequests(t)
	case phase == semantics.Paused:
		result["inputRequests"] = object{}
	case phase.Terminal() && t.Meaning != semantics.Cancelled:
		if outcome, err := q.writeResult(t); err != nil {
			result["error"] = object{"code": bridge.AsFault(err).Code, "message": err.Error()}
		} else {
			result["status"], result["result"] = "completed", outcome // also with isError, in this revision
		}
	}
	return result, nil
}

// updateTask cancels a task whose question is declined, or its client would poll for ever.
func (q *request) updateTask(ctx context.Context) (object, error) {
	req := bridge.Request{Task: q.task(), Parts: readAnswer(q.params), Detach: true}
	switch {
	case req.Task == "" || bridge.Metadata(nil, q.params.Get("inputResponses")) == nil:
		return nil, q.bridge.Raise(semantics.InvalidInput, "tasks/update needs taskId and inputResponses")
	case req.Parts == nil:
		return q.cancelTask(ctx)
	}
	t, err := q.bridge.Send(ctx, q.caller, req, nil)
	return object{"_meta": taskMeta(t)}, err
}

func (q *request) cancelTask(ctx context.Context) (object, error) {
	t, err := q.bridge.Cancel(ctx, q.caller, q.task())
	return object{"_meta": taskMeta(t)}, err
}
