package a2a

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

func echoes(w http.ResponseWriter, req *http.Request) {
	body, _ := io.ReadAll(req.Body)
	says(result(string(jsondoc.MustParse(body).Get("params").Raw())))(w, req)
}

func TestIDsComeBackExactlyAsSent(t *testing.T) {
	for _, card := range []string{card10, card03, cardREST} {
		g := newGateway(t, newFake(t, card, says(result(`{"id":"t"}`))).url)
		for _, id := range []string{`"1"`, `1`, `9007199254740993`} {
			wantIn(t, post(t, g.url, `{"jsonrpc":"2.0","id":`+id+`,"method":"GetTask","params":{"id":"t"}}`), `"2.0","id":`+id+`,`)
		}
	}
}

func TestCallersWithOneIDGetTheirOwnReplies(t *testing.T) {
	var both, done sync.WaitGroup
	both.Add(2)
	g := newGateway(t, newFake(t, card10, func(w http.ResponseWriter, req *http.Request) {
		both.Done()
		both.Wait()
		echoes(w, req)
	}).url)
	for _, name := range []string{"ann", "bob"} {
		done.Go(func() { wantIn(t, post(t, g.url, rpc("SendMessage", saying(name)), "X-Caller", name), name) })
	}
	done.Wait()
}

func TestBigIntegersAndUnknownFieldsSurviveMaskingAndTranslation(t *testing.T) {
	const kept = `{"n":9007199254740993,"$ref":"#/definitions/a","kind":"x","task_id":[]}`
	for _, card := range []string{card10, card03} {
		agent := newFake(t, card, func(w http.ResponseWriter, req *http.Request) {
			body, _ := io.ReadAll(req.Body)
			params := jsondoc.MustParse(body).Get("params")
			if card == card03 {
				params = params.Get("message")
			}
			says(result(string(params.Raw())))(w, req)
		})
		g := newGateway(t, agent.url)
		g.edit = func(m *message.Message) jsondoc.Value {
			return mustEdit(m.Body, []jsondoc.Edit{jsondoc.Replace(m.Arguments.Get("metadata", "ssn"), []byte(`"***"`))})
		}
		got := post(t, g.url, rpc("SendMessage", `{"message":{"novel":`+kept+`,"metadata":{"ssn":"private"},"parts":[{"data":`+kept+`},{"hologram":1e400}]}}`))
		for _, body := range []string{agent.last(t).body, got} {
			wantIn(t, body, `"novel":`+kept, `"data":`+kept, `{"hologram":1e400}`, `"ssn":"***"`)
		}
	}
}

func TestLargeMessagesArriveWhole(t *testing.T) {
	large := saying(strings.Repeat("x", 5<<20))
	if got := post(t, newGateway(t, newFake(t, card10, echoes).url).url, rpc("SendMessage", large)); got != result(large) {
		t.Errorf("got %d bytes, want %d", len(got), len(result(large)))
	}
}

func TestEventsArriveAsTheyAreSentAndCancellingReachesTheAgent(t *testing.T) {
	next, cancelled := make(chan string), make(chan bool)
	g := newGateway(t, newFake(t, card10, func(w http.ResponseWriter, req *http.Request) {
		streams(result(saying("first")))(w, req)
		for {
			select {
			case text := <-next:
				streams(result(saying(text)))(w, req)
			case <-req.Context().Done():
				close(cancelled)
				return
			}
		}
	}).url)
	resp, err := http.Post(g.url+"/message:stream", "application/json", strings.NewReader(saying("go")))
	check(t, err)
	lines := bufio.NewReader(resp.Body)
	for i, text := range []string{"first", "second", "third"} {
		if i > 0 {
			next <- text
		}
		line, _ := lines.ReadString('\n')
		wantIn(t, line, "data: "+saying(text))
		_, _ = lines.ReadString('\n')
	}
	check(t, resp.Body.Close())
	<-cancelled
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// The clock is synctest's, so no real time passes.
func TestSlowAgentIsWaitedForAndItsStreamKeptAlive(t *testing.T) {
	for mediaType, want := range map[string]string{"application/json": result("7"), "text/event-stream": ":\n\n:\n\n:\n\ndata: " + result("7")} {
		synctest.Test(t, func(t *testing.T) {
			client := &http.Client{Transport: roundTripper(func(req *http.Request) (*http.Response, error) {
				if req.Method == http.MethodGet {
					return &http.Response{StatusCode: http.StatusNotFound, Body: http.NoBody}, nil
				}
				body, w := io.Pipe()
				time.AfterFunc(45*time.Second, func() {
					_, _ = io.WriteString(w, strings.TrimLeft(want, ":\n")+"\n\n")
					_ = w.CloseWithError(req.Context().Err())
				})
				return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {mediaType}}, Body: body}, nil
			})}
			w := httptest.NewRecorder()
			NewRelay(Peer{Name: "tick", URL: "http://agent.example", Client: client}, Options{Gate: new(testGate)}).
				Serve(w, httptest.NewRequest(http.MethodPost, "/a2a/tick", strings.NewReader(rpc("SendStreamingMessage", "{}"))), message.Caller{}, "")
			wantIn(t, w.Body.String(), want)
		})
	}
}

func smallLimits(_ *Peer, o *Options) { o.Limits = message.Limits{MessageBytes: 2000, JSONDepth: 20} }

func TestAgentFailuresAreNamedAndRecoveredFrom(t *testing.T) {
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, secret, code) }
	}
	dies := func(after http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, req *http.Request) {
			after(w, req)
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		}
	}
	for _, c := range []struct {
		want   string
		answer http.HandlerFunc
	}{
		{"closed too early", dies(says(`{"jsonrpc":`))},
		{"broke off its stream", dies(streams(result(saying("a"))))},
		{"cannot be reached", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
		{"malformed JSON", says("<html>" + secret)},
		{"malformed JSON", streams(secret)},
		{"the text is empty", says("")},
		{"duplicate key", says(result(`{"a":1,"a":2}`))},
		{"limits.message_size", says(result(saying(strings.Repeat("x", 3000))))},
		{"limits.message_size", streams(result(saying(strings.Repeat("x", 3000))))},
		{"agents.tick.headers", status(http.StatusUnauthorized)},
		{"HTTP status 503", status(http.StatusServiceUnavailable)},
	} {
		for _, card := range []string{card10, cardREST} {
			var healed atomic.Bool
			agent := newFake(t, card, func(w http.ResponseWriter, req *http.Request) {
				if healed.Load() {
					says(result(`{"id":"healed"}`))(w, req)
				} else {
					c.answer(w, req)
				}
			})
			g := newGateway(t, agent.url, smallLimits)
			got := post(t, g.url, rpc("SendStreamingMessage", saying("a")))
			wantIn(t, got, `"id":1,"error":{"code":-32603`, `agent \"tick\"`, c.want)
			wantNotIn(t, got, "127.0.0.1", secret)
			_, faults := g.seen()
			wantIn(t, fmt.Sprint(len(faults), faults), "1 [", c.want)

			healed.Store(true)
			agent.setCard(strings.Replace(card, "HOST", "HOST/moved", 1))
			wantIn(t, post(t, g.url, rpc("GetTask", `{"id":"t"}`)), "healed")
			wantIn(t, agent.last(t).uri, "/moved/")
		}
	}
}

func TestBadInputIsNamedAndReachesNoAgent(t *testing.T) {
	agent := newFake(t, cardREST, says("{}"))
	g := newGateway(t, agent.url, smallLimits)
	cases := []struct{ path, body, want string }{
		{"", `{"jsonrpc":`, "-32700"},
		{"", `[]`, "batches"},
		{"", result("1"), `no \"method\"`},
		{"", rpc("SendMessage", `{"a":1,"a":2}`), "duplicate key"},
		{"", rpc("SendMessage", strings.Repeat("[", 30)+strings.Repeat("]", 30)), "nested more than 20"},
		{"", rpc("SendMessage", saying(strings.Repeat("x", 3000))), "limits.message_size"},
		{"", rpc("SendMessage", `[1]`), "must be an object"},
		{"", rpc("SendMessage", `{"Configuration":{}}`), "letter case"},
		{"", rpc("SendMessage", `{"configuration":{"taskPushNotificationConfig":{"URL":"x"}}}`), "letter case"},
		{"", rpc("SendMessage", `{"message":{"taſkId":"x"}}`), "letter case"},
		{"", rpc("SendMessage", `{"message":{"taskId":"a","task_id":"b"}}`), "two spellings"},
		{"", rpc("tasks/send", `{}`), "A2A 0.1"},
		{"", rpc("Novel", `{}`), "-32601"},
		{"", rpc("GetTask", `{"id":"../extendedAgentCard"}`), "cannot stand in the path"},
		{"", rpc("GetTask", `{"id":"t:subscribe"}`), "cannot stand in the path"},
		{"?A2A-Version=2.0", rpc("GetTask", `{"id":"t"}`), "-32009"},
		{"/message:send", `{"message":`, "PARSE_ERROR"},
		{"/message:send", `[]`, "JSON object"},
		{"/tasks/t:cancel", `{"ID":"other"}`, "letter case"},
	}
	for _, c := range cases {
		wantIn(t, post(t, g.url+c.path, c.body), c.want)
	}
	if _, faults := g.seen(); len(faults) != len(cases) || len(agent.requests()) > 0 {
		t.Errorf("%d faults for %d cases; the agent got %v", len(faults), len(cases), agent.requests())
	}
	wantIn(t, post(t, g.url, rpc("SendMessage", `{"metadata":{"URL":1,"url":2},"message":{"task_id":"t"}}`)), `"result"`)
}

func TestNothingLeavesWhenTheGateCannotDecide(t *testing.T) {
	agent := newFake(t, "", says(result("1")))
	g := newGateway(t, agent.url)
	g.err = &message.Undecided{Reason: "the ledger is full"}
	wantIn(t, post(t, g.url, rpc("SendMessage", "{}")), "-32603", "the ledger is full")
	if len(agent.requests()) > 0 {
		t.Error("the agent was called")
	}
}

func TestCloseEndsAStreamWithAnError(t *testing.T) {
	relay := make(chan *Relay, 1)
	g := newGateway(t, newFake(t, card10, func(w http.ResponseWriter, req *http.Request) {
		streams()(w, req)
		_ = (<-relay).Close()
		<-req.Context().Done()
	}).url)
	relay <- g.relay
	wantIn(t, post(t, g.url, rpc("SubscribeToTask", `{"id":"t"}`)), "the gateway is stopping")
}

func TestAnAgentsChallengeSaysHowToGiveItCredentials(t *testing.T) {
	agent := newFake(t, card10, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	wantIn(t, post(t, newGateway(t, agent.url).url, rpc("GetTask", `{"id":"t"}`)), "crosswire login tick", "agents.tick.headers", "sign_requests")
}
