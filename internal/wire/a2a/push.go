package a2a

import (
	"context"
	"crypto/sha256"
	"net"
	"net/http"
	"net/url"
	"strings"

	"crosswire/internal/jsondoc"
	"crosswire/internal/transport"
	"crosswire/internal/wire/jsonrpc"
)

// A hook is what a push URL given to an agent holds, sealed. Agents store these
// URLs, so the format has a version, which is part of the seal's purpose.
type hook struct {
	Target  string `json:"u"`
	Caller  string `json:"c"`
	Flow    string `json:"f"`
	Version string `json:"v"` // of A2A, as the caller speaks it
	// Secrets holds digests of the token and credentials that the caller gave
	// the agent to send back.
	Secrets [][]byte `json:"s,omitempty"`
	Grant   string   `json:"g,omitempty"` // of the delegate that set it

	// The rest is set if ownership is on.
	ID     string `json:"i,omitempty"`
	Task   string `json:"t,omitempty"` // as the caller knows it; "" if it was yet to be made
	Config string `json:"k,omitempty"` // the config's id, if the caller chose one
	Tenant string `json:"n,omitempty"`
	Set    int64  `json:"w,omitempty"` // in Unix microseconds
}

func (r *Relay) hookPurpose() string { return "a2a hook 1 " + r.peer.Name }
func (r *Relay) hookPath() string    { return "/hooks/" + url.PathEscape(r.peer.Name) + "/" }

// hookOrigin returns the origin at which agents reach the gateway's hooks. It does not
// use the request's Host: a caller chooses that, and could have the agent post
// straight to any address.
func (o Options) hookOrigin(req *http.Request) string {
	local, _ := req.Context().Value(http.LocalAddrContextKey).(net.Addr)
	switch {
	case o.PublicURL != "" || local == nil:
		return o.PublicURL
	case req.TLS != nil:
		return "https://" + local.String()
	}
	return "http://" + local.String()
}

func digest(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:16]
}

// pushConfigs returns the objects that may hold a push URL, in the parameters or
// the result of an operation. It looks wherever any version puts one, since an
// agent may accept more than the version that it was called in.
func pushConfigs(op operation, v jsondoc.Value) []jsondoc.Value {
	var holders, configs []jsondoc.Value
	switch op {
	case opSend, opStream:
		holders = append(holders, field(v, "configuration"))
	case opCreatePush, opGetPush:
		holders = append(holders, v)
	case opListPush:
		for _, list := range []jsondoc.Value{v, v.Get("configs")} {
			for config := range list.Elems() {
				holders = append(holders, config)
			}
		}
	default:
	}
	for _, h := range holders {
		for _, config := range []jsondoc.Value{h, field(h, "taskPushNotificationConfig"), field(h, "pushNotificationConfig"), field(h, "config")} {
			if config.Get("url").Str() != "" {
				configs = append(configs, config)
			}
		}
	}
	return configs
}

// sealHooks puts the gateway in the place of each webhook in a request. It runs
// after the gate, which must see the real target, and must see it before its
// name is looked up: a DNS query leaves too.
func (r *Relay) sealHooks(ctx context.Context, c *call, to dialect, body jsondoc.Value) (jsondoc.Value, error) {
	var edits []jsondoc.Edit
	for _, config := range pushConfigs(c.op, to.params(body)) {
		h := hook{Target: config.Get("url").Str(), Caller: c.caller.Name, Flow: c.caller.Flow, Grant: c.caller.Grant, Version: c.from.version}
		if err := r.checkTarget(ctx, h.Target); err != nil {
			return body, err
		}
		for _, secret := range []string{config.Get("token").Str(), config.Get("authentication", "credentials").Str()} {
			if secret != "" {
				h.Secrets = append(h.Secrets, digest(secret))
			}
		}
		c.ownership.tie(&h, config)
		sealed, err := r.seal(r.hookPurpose(), h)
		if err != nil {
			return body, err
		}
		edits = append(edits, jsondoc.Set(config, "url", jsondoc.Quote(c.hookOrigin+r.hookPath()+sealed)))
	}
	return body.With(edits...)
}

func (r *Relay) checkTarget(ctx context.Context, target string) error {
	u, err := url.Parse(target)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "the push notification URL must be an absolute http or https URL")
	}
	if err := transport.CheckURL(ctx, r.opts.Guarded, u); err != nil {
		return jsonrpc.Errorf(jsonrpc.CodeRefused, "Crosswire refused this push notification URL: %v. Nothing was sent.", err)
	}
	return nil
}

// openHook reads the hook in a URL or a path.
func (r *Relay) openHook(address string) (h hook, ok bool) {
	_, text, _ := strings.Cut(address, r.hookPath())
	ok = r.unseal(r.hookPurpose(), text, &h)
	return h, ok
}

// revealHooks gives a caller its own webhooks back. Those of others stay sealed.
func (r *Relay) revealHooks(c *call, body jsondoc.Value) jsondoc.Value {
	var edits []jsondoc.Edit
	for _, config := range pushConfigs(c.op, c.from.result(body)) {
		if h, ok := r.openHook(config.Get("url").Str()); ok && h.Caller == c.caller.Name {
			edits = append(edits, jsondoc.Set(config, "url", jsondoc.Quote(h.Target)))
		}
	}
	return mustEdit(body, edits)
}
