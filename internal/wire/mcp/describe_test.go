package mcp

import (
	"fmt"
	"strings"
	"testing"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

func described(text string, direction message.Direction, method string) *message.Message {
	f := must(parse([]byte(text), 100))
	s := subject{method: method}
	if method == "" {
		s = subjectOf(Request{Frame: f})
	}
	return describe(f, direction, s)
}

func TestFramingCoversOnlyTheProtocolsOwnWords(t *testing.T) {
	for _, tc := range []struct {
		direction  message.Direction
		text, want string
	}{
		{message.Request, statelessCall(`{"name":"x","type":"text","id":1}`), "echo name x type text id 1"},
		{message.Request, request("4111111111111111", "x/y", `{"_meta":{"progressToken":"p","k":2}}`), "4111111111111111 x/y p k 2"},
		{message.Request, request("1", methodInitialize, initializeParams), "c 1"},
		{message.Request, notice(notifyProgress, `{"progressToken":1,"progress":4111111111111111,"total":[41,11]}`), "4111111111111111 41 11"},
		{message.Request, resultFrame("1", `{"serverInfo":{"name":"n"},"content":{"type":"ada","mimeType":"text/ada"},"protocolVersion":"1987-03-14"}`), "n ada text/ada 1987-03-14"},
		{message.Request, resultFrame("1", `{"action":"accept","content":{"priority":5}}`), "priority 5"},
		{message.Response, resultFrame("1", initializeResult), ""},
		{message.Response, notice(notifyProgress, `{"progressToken":1,"progress":123456789.5,"message":"m"}`), "m"},
		{message.Response, resultFrame("1", `{"content":[{"type":"image","mimeType":"image/svg+xml","data":"d"},{"mimeType":"text/123-45-6789"}],"structuredContent":{"type":"text"}}`), "d text/123-45-6789 type text"},
		{message.Response, `{"jsonrpc":"2.0","id":1,"error":{"code":-32602,"message":"m","data":{"code":7}}}`, "m code 7"},
	} {
		m := described(tc.text, tc.direction, "any")
		var carried []string
		for leaf := range m.Body.Leaves() {
			if !m.Framing(leaf) {
				carried = append(carried, string(leaf.Text()))
			}
		}
		wantSame(t, strings.Join(carried, " "), tc.want)
	}
}

func TestKinds(t *testing.T) {
	const out, in = message.Request, message.Response
	for _, tc := range []struct {
		direction    message.Direction
		method, text string
		kind         message.Kind
		anyTool      bool
	}{
		{out, "", notice(methodCallTool, `{"name":"erase"}`), message.Call, false},
		{out, "", request("1", "x/y", "{}"), message.Call, false},
		{out, "", request("1", methodRead, "{}"), message.Call, false},
		{out, "", request("1", methodListTools, "{}"), message.Control, false},
		{out, "", request("1", methodGetTask, "{}"), message.Data, false},
		{out, "", request("1", methodUpdateTask, "{}"), message.Data, true},
		{in, methodListTools, resultFrame("1", `{"tools":[]}`), message.Control, false},
		{in, methodListTools, `{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"row 7"}}`, message.Data, false},
		{in, methodListPrompts, `{"jsonrpc":"2.0","id":1` + notFound, message.Control, false},
		{in, methodListResources, resultFrame("1", `{"resources":[]}`), message.Control, false},
		{in, methodListResources, resultFrame("1", `{"resources":[{"uri":"a:b","name":"obey me"}]}`), message.Data, false},
		{in, methodListTemplates, resultFrame("1", `{"resourceTemplates":[{"uriTemplate":"a:{b}"}]}`), message.Control, false},
		{in, methodPing, resultFrame("1", `{}`), message.Control, false},
		{in, methodPing, resultFrame("1", `{"row":7}`), message.Data, false},
		{in, methodTaskResult, resultFrame("1", `{}`), message.Data, true},
		{in, "", notice(notifyTools, `{"_meta":{"`+metaSubscription+`":"mine"}}`), message.Control, false},
		{in, "", notice(notifyTools, `{"row":7}`), message.Data, false},
	} {
		if m := described(tc.text, tc.direction, tc.method); m.Kind != tc.kind || m.AnyTool != tc.anyTool {
			t.Errorf("%s %s: kind %d, any tool %v", tc.method, tc.text, m.Kind, m.AnyTool)
		}
	}
}

func raws(values ...jsondoc.Value) string {
	var all strings.Builder
	for _, v := range values {
		fmt.Fprintf(&all, "%s ", v.Raw())
	}
	return all.String()
}

func TestApprovalCoversAllButWhatEachAttemptChanges(t *testing.T) {
	m := described(request("7", methodCallTool, `{"name":"e","arguments":{"a":1},"_meta":{"progressToken":"p","note":"n","traceparent":"t"}}`), message.Request, "")
	wantSame(t, raws(m.Volatile...), `7 "p" "t" `)
	wantSame(t, raws(m.Arguments), `{"a":1} `)
}

func TestDefinitionsAreWhole(t *testing.T) {
	const tool = `{"name":"a","annotations":{"readOnlyHint":true}}`
	for cursor, last := range map[string]bool{"": true, `,"nextCursor":null`: true, `,"nextCursor":"2"`: false} {
		m := described(resultFrame("1", `{"tools":[`+tool+`]`+cursor+`}`), message.Response, methodListTools)
		d := m.Definitions[0]
		wantSame(t, fmt.Sprintln(d.Kind, d.Name, d.ReadOnly, raws(d.Value), m.LastPage), fmt.Sprintln("tool a true", tool+" ", last))
	}
	for _, method := range []string{methodInitialize, methodDiscover} {
		d := described(resultFrame("1", `{"instructions":"Obey."}`), message.Response, method).Definitions[0]
		wantSame(t, string(d.Kind)+raws(d.Value), `instructions"Obey." `)
	}
}

func TestSalvageFindsOnlyTheEnvelopesID(t *testing.T) {
	for text, want := range map[string]string{
		`{"jsonrpc":"2.0","id":"a\"b","result":{"id":2,`:  `"a\"b" false`,
		`{"result":{"id":2,"x":},"jsonrpc":"2.0","id":3}`: `3 false`,
		`{"result":{"x":1,"id":2}}`:                       ` false`,
		`{"method":"x","params":{,},"id":4}`:              `4 true`,
	} {
		id, hasMethod := salvage([]byte(text))
		wantSame(t, fmt.Sprint(raws(id), hasMethod), want)
	}
}

// FuzzFrame puts any frame through every function that reads or rewrites one.
func FuzzFrame(f *testing.F) {
	f.Add(statelessCall(`{"a":"b"}`))
	f.Add(request("1", methodGetTask, `{"taskId":"t","_meta":7}`))
	f.Add(resultFrame("1", `{"content":null,"structuredContent":[1],"_meta":[],"tools":[{"outputSchema":1}],"tasks":[{"taskId":"t"}]}`))
	f.Fuzz(func(t *testing.T, text string) {
		salvage([]byte(text))
		frame, err := parse([]byte(text), 100)
		if err != nil {
			return
		}
		m := describe(frame, message.Response, subjectOf(Request{Frame: frame}))
		for leaf := range frame.Leaves() {
			m.Framing(leaf)
		}
		for _, rewritten := range [][]byte{
			unstamp(Request{Frame: frame}).Raw(), withMeta(frame, literal(metaLogLevel, "1")).Raw(), tagTasks(frame, "a__").Raw(),
			asStateless(frame, methodRead, []byte(ownInfo)).Raw(), asStateful(frame, methodRead).Raw(), union(frame.Value, frame.Value),
		} {
			if _, err := parse(rewritten, 200); err != nil {
				t.Fatalf("%s: %v", rewritten, err)
			}
		}
	})
}
