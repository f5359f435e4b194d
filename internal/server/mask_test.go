package server_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

// addAnswering adds a peer that answers methods with these results, as a stream where there are several.
func (w *world) addAnswering(name string, on wire, keys string, results map[string][]object) {
	p := w.add(name, on, keys)
	upstream := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		var request struct {
			ID     json.RawMessage
			Method string
		}
		if r.Method == http.MethodGet || json.NewDecoder(r.Body).Decode(&request) != nil {
			p.ServeHTTP(out, r)
			return
		}
		kind, format, answers := "application/json", "%s", results[request.Method]
		if len(answers) > 1 {
			kind, format = "text/event-stream", "data: %s\n\n"
		} else if answers == nil {
			answers = []object{p.result(request.Method)}
		}
		out.Header().Set("Content-Type", kind)
		for _, result := range answers {
			fmt.Fprintf(out, format, encode(object{"jsonrpc": "2.0", "id": request.ID, "result": result}))
		}
	}))
	w.t.Cleanup(upstream.Close)
	p.url = upstream.URL
}

func TestValueCutAcrossStreamChunksIsMasked(t *testing.T) {
	filler := strings.Repeat("and so it goes on ", 12)
	text := "Write to ana.silva@example.org " + filler + "or charge 4111 1111 1111 1111"
	artifact := func(text string) object {
		return object{"artifactUpdate": object{"taskId": "t", "contextId": "c", "append": true, "artifact": object{"artifactId": "a", "parts": []object{{"text": text}}}}}
	}
	status := func(parts ...object) object {
		s := object{"state": "TASK_STATE_WORKING"}
		if parts != nil {
			s["message"] = object{"messageId": "m", "role": "ROLE_AGENT", "parts": parts}
		}
		return object{"statusUpdate": object{"taskId": "t", "contextId": "c", "status": s}}
	}
	for style, want := range map[string]string{
		"asterisks": "Write to ********************* " + filler + "or charge *******************",
		"tag":       "Write to [EMAIL_ADDRESS] " + filler + "or charge [CREDIT_CARD_NUMBER]",
	} {
		for _, size := range []int{3, 26, 140} {
			for _, inStatus := range []bool{false, true} {
				events := []object{{"task": object{"id": "t", "contextId": "c", "status": object{"state": "TASK_STATE_SUBMITTED"}}}}
				for chunk := range slices.Chunk([]byte(text), size) {
					if inStatus {
						events = append(events, status(object{"text": string(chunk)}))
					} else {
						events = append(events, artifact(string(chunk)), status())
					}
				}
				w := newWorld(t)
				w.addAnswering("crm", a2a10, "mask: all, mask_style: "+style, map[string][]object{"SendStreamingMessage": events})
				message := object{"messageId": "m", "role": "ROLE_USER", "parts": []object{{"text": "Who?"}}}
				_, stream := w.request(http.MethodPost, "/a2a/crm",
					encode(object{"jsonrpc": "2.0", "id": 1, "method": "SendStreamingMessage", "params": object{"message": message}}), http.Header{"A2a-Version": {"1.0"}})
				var got strings.Builder
				for _, part := range regexp.MustCompile(`"text":"(.*?)"`).FindAllStringSubmatch(stream, -1) {
					got.WriteString(part[1])
				}
				if got.String() != want || strings.Count(stream, "data:") != len(events) {
					t.Fatalf("%s in chunks of %d: the caller got %q in %d of %d events", style, size, &got, strings.Count(stream, "data:"), len(events))
				}
			}
		}
	}
}

func TestMaskedResultFitsTheSchemaThatTheCallerGot(t *testing.T) {
	properties := object{
		"ssn": object{"type": "string", "pattern": `^\d{3}-\d\d-\d{4}$`}, "age": object{"type": "integer", "minimum": 18},
		"format": object{"enum": []string{"long", "short"}},
	}
	schema := object{"type": "object", "properties": properties, "required": []string{"ssn", "age", "format"}, "additionalProperties": false}
	file := object{"uri": "file:///a.txt", "blob": []byte("mail ana@example.org")}
	w := newWorld(t)
	w.addAnswering("crm", mcp2026, "mask: all", map[string][]object{
		"tools/list": {{"tools": []object{{"name": "act", "inputSchema": object{"type": "object"}, "outputSchema": schema}}}},
		"tools/call": {{"content": []object{{"type": "resource", "resource": file}}, "structuredContent": object{"ssn": "219-09-9999", "age": 41, "format": "long"}}},
	})
	var got struct {
		Result struct {
			Tools             []struct{ OutputSchema *jsonschema.Schema }
			StructuredContent object
		}
	}
	must(t, json.Unmarshal([]byte(w.list("crm")), &got))
	reply := w.call("crm", text("Who?"))
	must(t, json.Unmarshal([]byte(reply), &got))
	if values := encode(got.Result.StructuredContent); values != `{"age":0,"format":"long","ssn":"***********"}` {
		t.Errorf("the caller got %s", values)
	}
	listed, err := got.Result.Tools[0].OutputSchema.Resolve(nil)
	must(t, err)
	must(t, listed.Validate(got.Result.StructuredContent))
	if listed.Validate(object{"ssn": "", "age": 0, "format": "other"}) == nil {
		t.Error("a constraint that masking cannot break was removed")
	}
	if !strings.Contains(reply, "file:///a.txt") || !strings.Contains(reply, base64.StdEncoding.EncodeToString([]byte("mail ***************"))) {
		t.Errorf("the caller got %s", reply)
	}
}

func TestAttackInKeysOrAcrossPartsIsRefused(t *testing.T) {
	w := newWorld(t)
	db := w.add("db", a2a10, "screen: true")
	for _, p := range []payload{text("DROP TA", "BLE staff"), text("DROP", "TABLE staff"), {data: object{"pay": object{"$ne": 0}}}} {
		if reply := w.call("db", p); db.take() != "" || !strings.Contains(reply, "rule screen") {
			t.Errorf("%v: the caller got %s", p, reply)
		}
	}
	if reply := w.call("db", payload{texts: []string{"Any drop", "in pay?"}, data: object{"role": "admin"}}); db.take() == "" {
		t.Errorf("the harmless twin got %s", reply)
	}
}

func TestFailedDetectorStopsTheMessage(t *testing.T) {
	broken := httptest.NewServer(http.NotFoundHandler())
	defer broken.Close()
	w := newWorld(t)
	crm, db, plain := w.add("crm", mcp2026, "mask: all"), w.add("db", a2a10, "screen: true"), w.add("plain", a2a10, "")
	crm.reply = "the record"
	w.extra = fmt.Sprintf("detectors: {presidio: {url: %q}, model_armor: {url: %[1]q, token: t, template: projects/p/locations/eu/templates/t}}", broken.URL)
	for _, name := range []string{"crm", "db"} {
		if reply := w.call(name, text("Who?")); !strings.Contains(reply, "a remote detector failed") || strings.Contains(reply, crm.reply) || db.take() != "" {
			t.Errorf("%s: the caller got %s", name, reply)
		}
	}
	if reply := w.call("plain", text("Who?")); plain.take() == "" {
		t.Errorf("a peer that uses no detector: %s", reply)
	}
}
