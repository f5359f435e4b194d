package server_test

import (
	"encoding/base64"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/bridge/contract"
)

// A randomRun is one call over a bridge. It works out what was lost from the bytes
// on the two sides alone, and reads none of the bridge's tables: each piece of
// content is a unique marker, which either arrives or does not.
type randomRun struct {
	*rand.Rand
	toCaller, toPeer map[string]string // each marker, and the feature that it stands for
	lost             map[string]bool
}

func (r *randomRun) maybe() bool { return r.IntN(3) == 0 }

func (r *randomRun) mark(side map[string]string, feature string) string {
	marker := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%09d", r.IntN(1e9)))
	side[marker] = feature
	return marker
}

func (r *randomRun) compare(side map[string]string, received string) {
	for marker, feature := range side {
		if !strings.Contains(received, marker) {
			r.lost[feature] = true
		}
	}
}

func (r *randomRun) a2aParts() (parts []object) {
	for range 1 + r.IntN(2) {
		kind := r.IntN(4)
		key, marker := []string{"text", "raw", "url", "data"}[kind], r.mark(r.toCaller, []string{"text", "file-bytes", "file-links", "structured-data"}[kind])
		part := object{key: marker}
		if r.maybe() {
			part["metadata"] = object{"note": r.mark(r.toCaller, "metadata")}
		}
		if r.maybe() {
			part["filename"] = r.mark(r.toCaller, "file names")
		}
		parts = append(parts, part)
	}
	return parts
}

// fault returns an error frame, and notes a loss unless the code that the caller got means the same.
func (r *randomRun) fault(names map[int]string, same map[int]int) (frame string, judge func(jsondoc.Value) bool) {
	code := slices.Sorted(maps.Keys(names))[r.IntN(len(names))]
	return `"error":` + encode(object{"code": code, "message": r.mark(r.toCaller, "error text")}), func(reply jsondoc.Value) bool {
		if string(reply.Get("error", "code").Raw()) != strconv.Itoa(same[code]) {
			r.lost[names[code]] = true
		}
		return reply.Get("error").Exists()
	}
}

// agentFrames returns what an agent answers, and a judge of what its caller got.
func (r *randomRun) agentFrames(streams bool) (frames []string, judge func(jsondoc.Value) bool) {
	if r.IntN(5) == 0 {
		frame, judge := r.fault(map[int]string{
			-32603: "internal", -32602: "invalid-params", -32601: "method-not-found", -32001: "task-not-found", -32002: "task-not-cancelable",
			-32004: "unsupported-operation", -32005: "content-type-not-supported", -32006: "invalid-agent-response", -32008: "extension-support-required",
		}, map[int]int{-32603: -32603, -32602: -32602, -32601: -32601, -32008: -32021})
		return []string{frame}, judge
	}
	result := func(kind string, v object) {
		v["id"], v["taskId"], v["contextId"] = "t", "t", "c"
		frames = append(frames, `"result":`+encode(object{kind: v}))
	}
	status := func(state string) object {
		said := object{"messageId": strconv.Itoa(r.Int()), "role": "ROLE_AGENT", "parts": r.a2aParts()}
		return object{"state": "TASK_STATE_" + strings.ToUpper(strings.ReplaceAll(state, "-", "_")), "message": said}
	}
	var artifacts []object
	for i := range r.IntN(3) {
		artifacts = append(artifacts, object{"artifactId": strconv.Itoa(i), "parts": r.a2aParts()})
		if r.maybe() {
			artifacts[i]["name"] = r.mark(r.toCaller, "artifacts")
		}
		if i > 0 {
			r.lost["artifacts"] = true // a result has one list, so the boundary is gone
		}
	}
	state := []string{"completed", "completed", "failed", "rejected", "canceled", "input-required", "auth-required"}[r.IntN(7)]
	last := object{"status": status(state), "metadata": object{"note": r.mark(r.toCaller, "metadata")}}
	if streams {
		result("task", object{"status": object{"state": "TASK_STATE_SUBMITTED"}})
		for range r.IntN(3) {
			result("statusUpdate", object{"status": status("working")})
		}
		for _, a := range artifacts {
			if result("artifactUpdate", object{"artifact": a}); r.maybe() {
				result("artifactUpdate", object{"append": true, "artifact": object{"artifactId": a["artifactId"], "parts": r.a2aParts()}})
				r.lost["chunks"] = true // a result comes at once
			}
		}
		result("statusUpdate", last)
	} else {
		if last["artifacts"] = artifacts; r.maybe() {
			last["history"] = []object{{"messageId": "h", "role": "ROLE_AGENT", "parts": []object{{"text": r.mark(r.toCaller, "history")}}}}
		}
		result("task", last)
	}
	return frames, func(reply jsondoc.Value) bool {
		shown := reply.Get("result", "_meta", "crosswire/state").Str()
		if shown != map[string]string{"completed": "completed", "failed": "tool-error", "canceled": "cancelled", "input-required": "input_required"}[state] {
			r.lost[state] = true
		}
		return reply.Get("result").Exists() && (state == "completed") != reply.Get("result", "isError").Exists() && strings.HasSuffix(state, "required") == (shown == "input_required")
	}
}

func (r *randomRun) callAgent(w *world, agent *puppet, name string) (got []jsondoc.Value, truthful bool) {
	frames, judge := r.agentFrames(agent.streams)
	arguments := object{"message": r.mark(r.toPeer, "text")}
	if r.maybe() {
		arguments["data"] = object{"k": r.mark(r.toPeer, "structured-data")}
		arguments["files"] = []object{{"data": r.mark(r.toPeer, "file-bytes")}, {"uri": r.mark(r.toPeer, "file-links")}}
	}
	agent.frames <- frames
	got = framesOf(w.callMCP(name, "tools/call", object{"name": "send", "arguments": arguments}, object{"note": r.mark(r.toPeer, "metadata")}, http.Header{}))
	return got, judge(got[len(got)-1])
}

func (r *randomRun) serverFrames() (frames []string, judge func(jsondoc.Value) bool) {
	if r.maybe() {
		count := strconv.Itoa(1e8 + r.IntN(1e8))
		r.toCaller[count] = "numeric-progress"
		frames = append(frames, `"method":"notifications/progress","params":{"progressToken":TOKEN,"progress":`+count+`,"message":"`+r.mark(r.toCaller, "status-updates")+`"}`)
	}
	if r.IntN(5) == 0 {
		frame, judge := r.fault(map[int]string{-32603: "internal", -32602: "invalid-params", -32021: "missing-capability"}, map[int]int{-32603: -32603, -32602: -32602, -32021: -32008})
		return append(frames, frame), judge
	}
	var content []object
	for range 1 + r.IntN(3) {
		kind := r.IntN(4)
		marker := r.mark(r.toCaller, []string{"text", "file-bytes", "file-links", "file-bytes"}[kind])
		content = append(content, []object{
			{"type": "text", "text": marker}, {"type": "image", "data": marker, "mimeType": "image/png"},
			{"type": "resource_link", "uri": marker, "name": "n"}, {"type": "resource", "resource": object{"uri": "file:///a", "blob": marker}},
		}[kind])
		if r.maybe() {
			content[len(content)-1]["annotations"] = object{"lastModified": r.mark(r.toCaller, "annotations")}
		}
	}
	failed := r.maybe()
	result := object{"content": content, "isError": failed, "_meta": object{"note": r.mark(r.toCaller, "metadata")}}
	if r.maybe() {
		result["structuredContent"] = object{"k": r.mark(r.toCaller, "structured-data")}
	}
	return append(frames, `"result":`+encode(result)), func(reply jsondoc.Value) bool {
		return reply.Get("result", "statusUpdate", "status", "state").Is(map[bool]string{false: "TASK_STATE_COMPLETED", true: "TASK_STATE_FAILED"}[failed])
	}
}

func (r *randomRun) callServer(w *world, server *puppet, name string) (got []jsondoc.Value, truthful bool) {
	frames, judge := r.serverFrames()
	m := object{"messageId": "m", "role": "ROLE_USER", "parts": []object{{"data": object{"k": r.mark(r.toPeer, "structured-data")}}}}
	params := object{"message": m, "metadata": object{"note": r.mark(r.toPeer, "metadata")}}
	if r.maybe() {
		m["contextId"] = r.mark(r.toPeer, "context")
	}
	if r.maybe() {
		m["referenceTaskIds"] = []string{r.mark(r.toPeer, "task-references")}
	}
	if r.maybe() {
		m["extensions"] = []string{r.mark(r.toPeer, "extensions")}
	}
	if r.maybe() {
		params["configuration"] = object{"taskPushNotificationConfig": object{"url": w.peers[name].url, "token": r.mark(r.toPeer, "push")}}
	}
	server.frames <- frames
	_, reply := w.request(http.MethodPost, "/a2a/"+name, encode(object{"jsonrpc": "2.0", "id": 1, "method": "SendStreamingMessage", "params": params}), nil)
	got = framesOf(reply)
	return got, judge(got[len(got)-1])
}

func lossesNamedIn(frame jsondoc.Value) map[string]bool {
	named := map[string]bool{}
	for leaf := range frame.Leaves() {
		if leaf.Is("crosswire/losses") {
			for loss := range leaf.Parent().Get("crosswire/losses").Elems() {
				named[loss.Get("feature").Str()] = true
			}
		}
	}
	return named
}

func TestEveryLossIsDeclaredAndRecordedAndNoneFalsely(t *testing.T) {
	w := newWorld(t)
	w.extra = "allow_addresses: [127.0.0.1]\n"
	ways := []struct {
		name, as string
		peer     *puppet
		call     func(*randomRun, *world, *puppet, string) ([]jsondoc.Value, bool)
	}{
		{"streaming", "mcp", w.addPuppet("streaming", a2a10, true, "serve_as: [mcp]"), (*randomRun).callAgent},
		{"plain", "mcp", w.addPuppet("plain", a2a10, false, "serve_as: [mcp]"), (*randomRun).callAgent},
		{"server", "a2a", w.addPuppet("server", mcp2026, false, "serve_as: [a2a]"), (*randomRun).callServer},
	}
	w.url()
	l, seen, position := w.ledger(), map[string]bool{}, int64(0)
	for _, way := range ways {
		_, text := w.request(http.MethodGet, "/contracts/"+way.name+"/"+way.as, "", nil)
		published, err := contract.Parse([]byte(text), way.name)
		must(t, err)
		for seed := range uint64(100) {
			r := &randomRun{rand.New(rand.NewPCG(seed, 8)), map[string]string{}, map[string]string{}, map[string]bool{}}
			got, truthful := way.call(r, w, way.peer, way.name)
			var all strings.Builder
			for _, frame := range got {
				all.Write(frame.Raw())
			}
			r.compare(r.toCaller, all.String())
			r.compare(r.toPeer, <-way.peer.got)

			events, last := w.lossEvents(l, position)
			recorded := map[string]bool{}
			for _, e := range events {
				for _, loss := range e.Losses {
					recorded[loss.Feature] = slices.Contains(published.Losses, contract.Declared{Loss: loss}) && e.Action == message.Allow
				}
			}
			if named := lossesNamedIn(got[len(got)-1]); !truthful || !maps.Equal(r.lost, recorded) || !maps.Equal(r.lost, named) {
				t.Fatalf("%s, seed %d: truthful %t; lost %v; declared and in the ledger %v; in the reply %v\n%s", way.name, seed, truthful, r.lost, recorded, named, &all)
			}
			position = last
			maps.Copy(seen, r.lost)
		}
	}
	for _, feature := range []string{"artifacts", "chunks", "history", "rejected", "task-not-found", "numeric-progress", "context", "push"} {
		if !seen[feature] {
			t.Errorf("no run lost %s", feature)
		}
	}
}
