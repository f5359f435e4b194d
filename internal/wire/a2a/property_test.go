package a2a

import (
	"bytes"
	"encoding/json"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"crosswire/internal/jsondoc"
	"crosswire/internal/proptest"
)

func drawSpace(t *rapid.T) string {
	return rapid.SampledFrom([]string{"", "", " ", "\t "}).Draw(t, "space")
}

// drawJSON writes JSON in the ways that decoding and encoding again would change.
func drawJSON(t *rapid.T, depth int) string {
	kind := rapid.IntRange(0, min(3, depth+1)).Draw(t, "kind")
	switch kind {
	case 0:
		return rapid.SampledFrom([]string{"9007199254740993", "-0", "1.10", "1E+400", "null", "true", `"\u0041\/"`, `"\ud83d"`, `"<é&>"`}).Draw(t, "scalar")
	case 1:
		return string(jsondoc.Quote(rapid.String().Draw(t, "text")))
	}
	var items []string
	for _, key := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"z", "a", "kind", "url", "task_id", "taskId", "$ref", "é"}), 0, 4, rapid.ID).Draw(t, "keys") {
		item := drawSpace(t) + drawJSON(t, depth-1) + drawSpace(t)
		if kind == 3 {
			item = `"` + key + `"` + drawSpace(t) + ":" + item
		}
		items = append(items, item)
	}
	if kind == 3 {
		return "{" + strings.Join(items, ",") + "}"
	}
	return "[" + strings.Join(items, ",") + "]"
}

func drawPayload(t *rapid.T) string {
	return `{` + drawSpace(t) + `"novel":` + drawJSON(t, 3) + `,"message":{"message_id":"m","parts":[{"data":` + drawJSON(t, 3) +
		`}],"metadata":` + drawJSON(t, 2) + drawSpace(t) + `}}`
}

func TestUntouchedMessagesArriveByteForByte(t *testing.T) {
	var answer atomic.Pointer[http.HandlerFunc]
	agent := newFake(t, `{"url":"http://HOST/old","supportedInterfaces":[
		{"url":"http://HOST/rest","protocolBinding":"HTTP+JSON"},{"url":"http://HOST/rpc","protocolBinding":"JSONRPC"}]}`,
		func(w http.ResponseWriter, req *http.Request) { (*answer.Load())(w, req) })
	g := newGateway(t, agent.url)
	proptest.Check(t, func(rt *rapid.T) {
		method := rapid.SampledFrom([]string{"SendMessage", "SendStreamingMessage", "CancelTask", "message/send", "message/stream",
			"tasks/get", "ext/novel", "/message:send", "/message:stream"}).Draw(rt, "method")
		path, sent, reply := method, drawPayload(rt), drawPayload(rt)
		if method[0] != '/' {
			id := rapid.SampledFrom([]string{"1", `"1"`, "9007199254740993", `"\u0031"`}).Draw(rt, "id")
			path, sent = "", `{"params":`+sent+`,`+drawSpace(rt)+`"id":`+id+`,"method":"`+method+`","jsonrpc":"2.0","x":1.0}`
			reply = `{"id":` + id + `,"` + rapid.SampledFrom([]string{"result", "error"}).Draw(rt, "outcome") + `":` + reply + `,"jsonrpc":"2.0"}`
		}
		handler, want := says(reply), reply
		if strings.Contains(strings.ToLower(method), "stream") {
			handler, want = streams(reply), "data: "+reply+"\n\n"
		}
		answer.Store(&handler)
		if got := post(t, g.url+path, sent); got != want || agent.last(t).body != sent {
			rt.Fatalf("sent %s\nthe agent got %s\nit said %s\nthe caller got %s", sent, agent.last(t).body, want, got)
		}
	})
}

func decoded(raw []byte) (v any) {
	d := json.NewDecoder(bytes.NewReader(raw))
	d.UseNumber()
	_ = d.Decode(&v)
	return v
}

func TestConvertingThereAndBackLosesNothing(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		parts := `[{"text":"a","novel":` + drawJSON(t, 2) + `},{"raw":"AA==","filename":"f"},{"url":"u","mediaType":"m"},{"metadata":{},"data":` + drawJSON(t, 3) + `}]`
		msg := `{"role":` + strconv.Quote(rapid.SampledFrom(roles).Draw(t, "role").v10) + `,"parts":` + parts + `,"metadata":` + drawJSON(t, 2) + `}`
		status := `"contextId":"c","status":{"state":` + strconv.Quote(rapid.SampledFrom(states).Draw(t, "state").v10) + `,"message":` + msg + `}`
		original := []byte(rapid.SampledFrom([]string{
			`{"message":` + msg + `}`, `{"statusUpdate":{` + status + `}}`, `{"artifactUpdate":{"artifact":{"parts":` + parts + `}}}`,
			`{"task":{` + status + `,"history":[` + msg + `],"artifacts":[{"parts":` + parts + `}]}}`,
		}).Draw(t, "event"))
		old, err := convertEvent(jsondoc.MustParse(original), v03)
		if err != nil || !old.Get("kind").Exists() {
			t.Fatal(err, string(old.Raw()))
		}
		back, err := convertEvent(old, v10)
		if err != nil || !reflect.DeepEqual(decoded(back.Raw()), decoded(original)) {
			t.Fatalf("%s came back as %s, %v", original, back.Raw(), err)
		}
	})
}

func FuzzTranslate(f *testing.F) {
	for _, seed := range []string{
		saying("a"), `null`, `{"kind":"message","parts":[{"file":{"uri":"u","url":"v"}}]}`, `{"configs":[{"authentication":{}}]}`,
		`{"configuration":{"pushNotificationConfig":{"authentication":{"schemes":["a"]}}},"task_id":"t","id":1}`,
		`{"statusUpdate":{"taskId":"t"}}`, `{"skills":[{"security":1}],"capabilities":null,"details":[1],"data":[{}]}`,
	} {
		f.Add([]byte(seed))
	}
	relay := NewRelay(Peer{}, Options{Logins: []Login{{Bearer: true}}, Sealer: testSealer{}})
	f.Fuzz(func(t *testing.T, raw []byte) {
		v, err := jsondoc.Parse(raw, 20)
		if err != nil {
			return
		}
		for _, d := range []dialect{rpc10, rpc03, rest10} {
			if card := relay.rewriteCard(v, "http://gateway", d.version, mirroredGRPC(v, "http://gateway")); v.Kind() == jsondoc.Object && !card.Get("supportedInterfaces").Exists() {
				t.Errorf("the card has no interfaces: %s", card.Raw())
			}
			_, _ = convertNotification(v, d.version)
			other := dialect{otherVersion(d.version), bindJSONRPC}
			for op := opSend; op <= opExtendedCard; op++ {
				c := &call{op: op, from: d, body: jsondoc.MustParse([]byte(rpc("m", string(raw))))}
				_, _ = translateRequest(c, &endpoint{dialect: other, tenant: "t"})
				_, _ = translateReply(c, other, reply{body: jsondoc.MustParse([]byte(result(string(raw))))})
				_, _ = translateReply(c, other, reply{body: jsondoc.MustParse([]byte(`{"error":` + string(raw) + `}`)), failed: true})
			}
		}
	})
}
