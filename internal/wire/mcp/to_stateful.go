package mcp

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"sync"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/jsonrpc"
)

// toStateful is the Conn by which stateless clients use a stateful server. It
// holds a session on their behalf.
type toStateful struct {
	relay  *Relay
	caller message.Caller
	client Client
	life   context.Context
	end    context.CancelFunc
	turn   turn           // held while a session is opened or set up
	stray  chan *question // asked outside any call that could carry them

	mu        sync.Mutex
	sessions  []*heldSession // the last is in use
	parked    map[string]*exchange
	listeners map[*listener]jsondoc.Value // with the filter that each was granted
}

// A heldSession is a stateful session that the relay has opened for itself.
type heldSession struct {
	conn     Conn
	hello    jsondoc.Value
	declared jsondoc.Value // the client's capabilities

	// The turn guards these.
	level       int // index in logLevels; its length until one is set
	subscribers map[string]int
}

func newToStateful(r *Relay, caller message.Caller, client Client) *toStateful {
	t := &toStateful{
		relay: r, caller: caller, client: client, turn: newTurn(), stray: make(chan *question),
		parked: map[string]*exchange{}, listeners: map[*listener]jsondoc.Value{},
	}
	t.life, t.end = context.WithCancel(context.Background())
	return t
}

func (t *toStateful) current() *heldSession {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.sessions) == 0 {
		return &heldSession{}
	}
	return t.sessions[len(t.sessions)-1]
}

// open shakes hands on conn, in the name of the client that sent req.
func (t *toStateful) open(ctx context.Context, conn Conn, req jsonrpc.Frame) (*heldSession, error) {
	declared := union(jsondoc.MustParse(portable(meta(req).Get(metaCapabilities))), t.current().declared)
	clientInfo := meta(req).Get(metaClientInfo).Raw()
	if clientInfo == nil {
		clientInfo = []byte(ownInfo)
	}
	hello, err := shakeHands(ctx, conn, declared, clientInfo)
	if err != nil {
		return nil, err
	}
	s := &heldSession{conn: conn, hello: hello, declared: jsondoc.MustParse(declared), level: len(logLevels), subscribers: map[string]int{}}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sessions = append(t.sessions, s)
	return s, t.life.Err()
}

// covers reports whether the server was told of every kind of question that the
// sender of req can answer.
func (s *heldSession) covers(req jsonrpc.Frame) bool {
	return !slices.ContainsFunc([]string{"sampling", "elicitation", "roots"}, func(kind string) bool {
		return meta(req).Get(metaCapabilities, kind).Exists() && !s.declared.Get(kind).Exists()
	})
}

// session returns a session in which the server knows the capabilities that req
// declares. They are fixed for a session's life, so a request that declares a further
// one opens a new session. That happens at most three times: for sampling, elicitation
// and roots.
func (t *toStateful) session(ctx context.Context, req jsonrpc.Frame) (*heldSession, error) {
	level := slices.Index(logLevels, meta(req).Get(metaLogLevel).Str())
	if s := t.current(); s.covers(req) && level < 0 {
		return s, nil
	}
	if err := t.turn.take(ctx); err != nil {
		return nil, err
	}
	defer t.turn.give()
	s := t.current()
	if !s.covers(req) {
		conn := newSupervisor(t.relay, t.caller, t.unasked())
		var err error
		if s, err = t.open(ctx, conn, req); err != nil {
			conn.Close()
			return nil, err
		}
	}
	if level >= 0 && level < s.level && s.hello.Get("capabilities", "logging").Exists() {
		// Without its logs, the request is still worth making.
		if _, err := s.conn.Call(ctx, ownRequest(methodSetLevel, object(text("level", logLevels[level])))); err == nil {
			s.level = level
		}
	}
	return s, nil
}

// checkStateless refuses a stateless request that the relay itself cannot serve.
func checkStateless(req jsonrpc.Frame) error {
	switch version := meta(req).Get(metaVersion).Str(); {
	case version != firstStateless:
		return unsupportedVersion(version)
	case meta(req).Get(metaCapabilities).Kind() != jsondoc.Object:
		return jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "invalid params: _meta lacks %q", metaCapabilities)
	}
	switch req.Method() {
	case methodInitialize, methodSetLevel, methodSubscribe, methodUnsubscribe:
		return jsonrpc.Errorf(jsonrpc.CodeMethodNotFound, "%s is not part of revision %s", req.Method(), firstStateless)
	}
	return nil
}

// Call implements Conn.
func (t *toStateful) Call(ctx context.Context, req Request) (jsonrpc.Frame, error) {
	if err := cmp.Or(checkStateless(req.Frame), t.relay.mirrors.check(req)); err != nil {
		t.relay.Fault(ctx, t.caller, err)
		return jsonrpc.Frame{}, err
	}
	s, err := t.session(ctx, req.Frame)
	if err != nil {
		return jsonrpc.Frame{}, err
	}
	var reply jsonrpc.Frame
	switch method := req.Method(); {
	case method == methodDiscover:
		reply = newResult(req.Frame, field{"supportedVersions", versionList()},
			field{"capabilities", portable(s.hello.Get("capabilities"))}, field{"instructions", s.hello.Get("instructions").Raw()})
	case method == methodListen:
		return t.listen(ctx, s, req)
	case mayAsk(method):
		reply, err = t.converse(ctx, s, req)
	default:
		reply, err = t.callPlainly(ctx, s, req)
	}
	if req.wantsError(err) {
		return jsonrpc.Frame{}, err
	} else if err != nil {
		reply = failure(req.ID().Raw(), err)
	}
	return asStateless(withID(reply, req.ID().Raw()), req.Method(), s.hello.Get("serverInfo").Raw()), nil
}

// unstamp removes from a request what only the stateless era defines.
func unstamp(req Request) Request {
	own := meta(req.Frame)
	var edits []jsondoc.Edit
	others := false
	for key, value := range own.Members() {
		if slices.ContainsFunc([]string{metaVersion, metaCapabilities, metaClientInfo, metaLogLevel}, key.Is) {
			edits = append(edits, jsondoc.Remove(value))
		} else {
			others = true
		}
	}
	if !others {
		edits = []jsondoc.Edit{jsondoc.Remove(own)}
	}
	req.Version, req.Mirrored = "", false
	req.Headers = slices.DeleteFunc(slices.Clone(req.Headers), isParamHeader)
	return req.with(append(edits, jsondoc.Remove(req.Params().Get("inputResponses")), jsondoc.Remove(req.Params().Get("requestState")))...)
}

// asStateless adds to a response what the stateless era requires.
func asStateless(reply jsonrpc.Frame, method string, server []byte) jsonrpc.Frame {
	if errorCode(reply) == codeResourceMissing {
		return edit(reply, put(reply.Err(), "code", []byte(strconv.Itoa(jsonrpc.CodeInvalidParams))))
	}
	result := reply.Result()
	if result.Kind() != jsondoc.Object {
		return reply
	}
	edits := putIn(result, []string{"_meta"}, field{metaServerInfo, server})
	if !result.Get("resultType").Is("input_required") {
		edits = append(edits, put(result, "resultType", []byte(`"complete"`)))
		switch method {
		case methodDiscover, methodListTools, methodListPrompts, methodListResources, methodListTemplates, methodRead:
			edits = append(edits, putIn(result, nil, uncached()...)...)
		}
	}
	return edit(reply, edits...)
}

// uncached is the cache hint for a result whose server gave none.
func uncached() []field { return []field{literal("ttlMs", "0"), text("cacheScope", "private")} }

// Notify implements Conn.
func (t *toStateful) Notify(ctx context.Context, req Request) error {
	return t.current().conn.Notify(ctx, unstamp(req))
}

// Close implements Conn.
func (t *toStateful) Close() {
	t.end()
	t.mu.Lock()
	var conns []Conn
	for _, s := range t.sessions {
		conns = append(conns, s.conn)
	}
	t.mu.Unlock()
	closeAll(conns)
}
