package mcp

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"crosswire/internal/jsondoc"
	"crosswire/internal/transport"
	"crosswire/internal/wire/jsonrpc"
)

const (
	maxRetired = 1024
	// lostReplyGrace is how long a call waits for a readable reply, after an unreadable
	// one that can only have been meant for it.
	lostReplyGrace = time.Second
)

// A call is a request in flight on a link.
type call struct {
	subject
	client Client
	done   chan outcome // takes the first outcome

	createsTask bool          // its reply may be a new task's handle
	removed     chan struct{} // made when somebody waits for the call's end

	id, token       []byte // as the client wrote them
	wireID          []byte
	key, tokenKey   string
	order           int
	ended           bool
	retired, silent bool
	suspicions      []*suspicion

	exchange  atomic.Pointer[transport.Exchange] // of the caller that waits
	arguments atomic.Pointer[jsondoc.Value]      // nil once it has ended, so that a retired call is small
}

type outcome struct {
	reply jsonrpc.Frame
	err   error
}

func (c *call) finish(o outcome) {
	select {
	case c.done <- o:
	default:
	}
}

// A suspicion is an unreadable reply and the calls that it may have answered.
type suspicion struct {
	suspects map[*call]bool
	cause    error
}

// A callTable holds a link's calls by the ids and tokens that the server knows.
type callTable struct {
	mu      sync.Mutex
	ids     idTable[*call]
	tokens  idTable[*call]
	retired []*call // ended, but the server may still use their id or token
	count   int
}

// add enters req, and returns it with the id and the progress token to send.
func (t *callTable) add(req Request, client Client) (*call, jsonrpc.Frame) {
	c := &call{subject: subjectOf(req), client: client, done: make(chan outcome, 1), id: slices.Clone(req.ID().Raw())}
	c.createsTask = c.method == methodCallTool && isStateless(req.Frame) || req.Params().Get("task").Exists()
	c.arguments.Store(new(arguments(req.Frame, c.method)))
	var tokenEdit jsondoc.Edit
	token := meta(req.Frame).Get(metaProgress)
	t.mu.Lock()
	t.count++
	c.order = t.count
	c.key, c.wireID = t.ids.add(jsondoc.MustParse(c.id), c)
	if token.Kind() == jsondoc.String || token.Kind() == jsondoc.Number {
		var raw []byte
		c.token = slices.Clone(token.Raw())
		c.tokenKey, raw = t.tokens.add(token, c)
		tokenEdit = put(token.Parent(), metaProgress, raw)
	}
	t.mu.Unlock()
	return c, edit(req.Frame, put(req.Value, "id", c.wireID), tokenEdit)
}

// remove ends c. If the server may still speak of it, its id and token stay
// reserved, so that a late frame cannot reach another call.
func (t *callTable) remove(c *call) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c.ended = true
	c.arguments.Store(nil)
	if c.removed != nil {
		close(c.removed)
	}
	for _, s := range c.suspicions {
		delete(s.suspects, c)
		s.settle()
	}
	c.suspicions = nil
	if c.retired {
		if t.retired = append(t.retired, c); len(t.retired) <= maxRetired {
			return
		}
		c, t.retired = t.retired[0], t.retired[1:]
	}
	delete(t.ids.entries, c.key)
	delete(t.tokens.entries, c.tokenKey)
}

// retire keeps c's id and token reserved after it ends. If silent is set, what
// the server still sends about c is dropped.
func (t *callTable) retire(c *call, silent bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c.retired, c.silent = true, silent
}

func (t *callTable) byID(id jsondoc.Value) (c *call, silent bool) { return t.find(&t.ids, id) }

func (t *callTable) byToken(token jsondoc.Value) (c *call, silent bool) {
	return t.find(&t.tokens, token)
}

func (t *callTable) find(table *idTable[*call], id jsondoc.Value) (c *call, silent bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c = table.entries[idKey(id)]
	return c, c != nil && c.silent
}

// likeliest guesses which call a server's log entry or question belongs to, when the
// transport does not say. It takes the newest call whose method may need input (see
// mayAsk), or else the newest of any.
func (t *callTable) likeliest() *call {
	t.mu.Lock()
	defer t.mu.Unlock()
	var best *call
	for _, c := range t.ids.entries {
		switch {
		case c.ended || c.method == methodListen:
		case best == nil, mayAsk(c.method) && !mayAsk(best.method),
			mayAsk(c.method) == mayAsk(best.method) && c.order > best.order:
			best = c
		}
	}
	return best
}

// creating returns, for each call that may yet create a task, a channel that is
// closed when it ends.
func (t *callTable) creating() (ends []chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, c := range t.ids.entries {
		if c.createsTask && !c.ended {
			if c.removed == nil {
				c.removed = make(chan struct{})
			}
			ends = append(ends, c.removed)
		}
	}
	return ends
}

// suspect records a reply that cannot be matched to a call. It may have been meant for
// any call now in flight, so once all but one of those have ended, the last one fails
// with cause and does not wait for ever.
func (t *callTable) suspect(cause error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := &suspicion{suspects: map[*call]bool{}, cause: cause}
	for _, c := range t.ids.entries {
		if !c.ended && c.method != methodListen && len(c.suspicions) < maxRetired {
			s.suspects[c] = true
			c.suspicions = append(c.suspicions, s)
		}
	}
	s.settle()
}

// settle fails the remaining suspects once the unreadable replies account for all of
// them: each is a suspect for at least as many replies as there are suspects left.
func (s *suspicion) settle() {
	for c := range s.suspects {
		if len(c.suspicions) < len(s.suspects) {
			return
		}
	}
	for c := range s.suspects {
		time.AfterFunc(lostReplyGrace, func() { c.finish(outcome{err: s.cause}) })
	}
	clear(s.suspects)
}
