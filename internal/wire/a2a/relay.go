// Package a2a relays the Agent2Agent protocol. A binding decodes a request into
// a call, which is translated for one of the agent's interfaces, passed through
// the gate and sent; each reply takes the same steps back.
//
// A binding is a transport: JSON-RPC, REST or gRPC. A dialect is one version over one
// binding. A hook is the URL that an agent gets in the place of a caller's webhook.
//
// It distrusts callers and agents alike, and every URL that either supplies. It cannot
// see a file that a part names by URL, nor what an agent sends outside the gateway.
package a2a

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"

	"crosswire/internal/message"
	"crosswire/internal/transport"
	"crosswire/internal/trust/keys"
	"crosswire/internal/wire/cookies"
)

// A Peer is an agent behind the gateway.
type Peer struct {
	Name    string
	URL     string            // the agent's card is at this URL or below it
	Headers map[string]string // sent to the configured host only
	Client  *http.Client      // for the configured host

	Owners message.Owners // nil turns ownership off
	Shared bool           // there may be more than one caller
	Masked bool           // its replies are masked, so its streams need a lookahead
	// CardKeys, if there are any, hold the key that must sign its cards.
	CardKeys []keys.Key
}

// Options holds what all relays share.
type Options struct {
	Gate    message.Gate
	Limits  message.Limits
	Log     *slog.Logger
	Guarded *http.Client // for URLs that an agent or a caller supplies; it refuses internal addresses
	Sealer  Sealer

	// Logins lists the ways in which callers may authenticate, for cards.
	Logins []Login
	// Signers returns the keys that sign a card which names origin. Nil signs none.
	Signers func(origin string) []keys.Key

	// PublicURL is the origin at which agents reach the gateway. Without it they
	// are given the local address of the caller's connection.
	PublicURL string
	// HasCaller reports whether a caller still exists. The hooks of one that does
	// not are refused, since its labels are no longer known. Nil accepts all.
	HasCaller func(name string) bool
}

// A Sealer encrypts and authenticates under a key that survives a restart.
type Sealer interface {
	Seal(purpose string, plain []byte) []byte
	Open(purpose string, sealed []byte) ([]byte, error)
}

// A Relay serves one agent to any number of callers at once.
type Relay struct {
	peer    Peer
	opts    Options
	clients map[clientKind]*http.Client
	cookies cookies.Jars
	listing atomic.Pointer[listing] // nil when the card must be read again
	closed  context.Context
	stop    context.CancelFunc
}

type clientKind struct{ configured, grpc bool }

// NewRelay returns a relay for p. It does not contact the agent.
func NewRelay(p Peer, o Options) *Relay {
	o.Limits = cmp.Or(o.Limits, message.DefaultLimits())
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	p.Client = cmp.Or(p.Client, transport.NewClient())
	if o.Guarded == nil {
		o.Guarded, _ = transport.NewGuardedClient(transport.Guard{}) // it fails only on an invalid allow list
	}
	r := &Relay{peer: p, opts: o, clients: map[clientKind]*http.Client{
		{configured: true}:             p.Client,
		{configured: true, grpc: true}: overHTTP2(p.Client),
		{}:                             o.Guarded,
		{grpc: true}:                   overHTTP2(o.Guarded),
	}}
	r.closed, r.stop = context.WithCancel(context.Background())
	return r
}

// Close ends the calls and streams in progress, each with an error.
func (r *Relay) Close() error {
	r.stop()
	for kind, client := range r.clients {
		if kind.grpc { // the relay made only these clients, and must not close the others
			client.CloseIdleConnections()
		}
	}
	return nil
}

// untilClosed returns a context that also ends when the relay is closed.
func (r *Relay) untilClosed(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	detach := context.AfterFunc(r.closed, cancel)
	return ctx, func() { detach(); cancel() }
}

// Serve answers a request for /a2a/NAME or a path below it. The origin is the
// gateway's public "scheme://host:port".
func (r *Relay) Serve(w http.ResponseWriter, req *http.Request, caller message.Caller, origin string) {
	ctx, cancel := r.untilClosed(req.Context())
	defer cancel()
	_, below, _ := strings.Cut(strings.TrimPrefix(req.URL.EscapedPath(), "/a2a/"), "/")
	below = "/" + strings.Trim(below, "/")

	c := &call{caller: caller, origin: origin, hookOrigin: r.opts.hookOrigin(req), from: rest10}
	out := &httpResponder{w: w, call: c}
	defer out.finish()
	op, params := findRoute(req.Method, below)
	switch reads := req.Method == http.MethodGet || req.Method == http.MethodHead; {
	case reads && below == "/"+v10+cardPath: // for strict clients that send no version
		r.serveCard(ctx, c, out, req, v10, true)
	case reads && (below == cardPath || below == oldCardPath || below == "/"):
		r.serveCard(ctx, c, out, req, askedVersion(req), false)
	case below == "/":
		r.answer(ctx, c, out, r.decodeJSONRPC(c, req))
	case op != opUnknown:
		out.mediaType = answerType(req.Header)
		r.answer(ctx, c, out, r.decodeREST(c, req, op, params))
	default:
		_ = out.write(statusReply(http.StatusNotFound, "NOT_FOUND", "A2A 1.0 defines no such method and path", nil))
	}
}

// Info is what an agent's card says about it.
type Info struct {
	Name, Version string
	Interfaces    []string // as in "JSONRPC 1.0"
	Skills        []string
}

// Probe reads the agent's card, which passes the gate like any other.
func (r *Relay) Probe(ctx context.Context, caller message.Caller) (Info, error) {
	l, err := r.readCard(ctx, caller)
	if err != nil {
		return Info{}, err
	}
	if !l.card.Exists() {
		return Info{}, r.noCard()
	}
	info := Info{Name: l.card.Get("name").Str(), Version: l.card.Get("version").Str()}
	for _, e := range l.endpoints {
		info.Interfaces = append(info.Interfaces, e.binding+" "+e.version)
	}
	for skill := range l.card.Get("skills").Elems() {
		info.Skills = append(info.Skills, cmp.Or(skill.Get("id").Str(), skill.Get("name").Str()))
	}
	_, err = r.choose(l, rpc10, opSend)
	return info, err
}
