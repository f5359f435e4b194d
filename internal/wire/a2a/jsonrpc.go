package a2a

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"

	"crosswire/internal/transport"
	"crosswire/internal/wire/jsonrpc"
)

// These methods of version 0.1 can set a webhook, which would not be relayed.
var retiredMethods = []string{"tasks/send", "tasks/sendSubscribe", "tasks/pushNotification/set"}

// A method's name is recorded in events, so an extension's must look like a name.
var plainMethod = regexp.MustCompile(`^[A-Za-z][A-Za-z/._-]{0,62}[0-9]?$`)

// decodeJSONRPC fills in c as far as the request can be read.
func (r *Relay) decodeJSONRPC(c *call, req *http.Request) error {
	c.from = rpc03
	if askedVersion(req) != v03 {
		c.from = rpc10
	}
	if req.Method != http.MethodPost {
		return jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "a JSON-RPC request must use POST")
	}
	raw, err := transport.ReadRequest(req, r.opts.Limits.MessageBytes)
	if err != nil {
		return jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "%v", err)
	}
	frame, err := jsonrpc.Parse(raw, r.opts.Limits.JSONDepth)
	c.body, c.id = frame.Value, frame.ID()
	switch {
	case err != nil:
		return err
	case frame.IsResponse():
		return jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, `the request has no "method"`)
	case slices.Contains(retiredMethods, frame.Method()):
		return jsonrpc.Errorf(jsonrpc.CodeMethodNotFound, "this method belongs to A2A 0.1; use 1.0 or 0.3")
	}
	// The versions share no method name, and some clients omit the header.
	op, version := operationNamed(frame.Method())
	c.op, c.method, c.from.version = op, "unknown", cmp.Or(version, c.from.version)
	if plainMethod.MatchString(frame.Method()) {
		c.method = frame.Method()
	}
	return c.readHeaders(req.Header, req.URL.Query())
}
