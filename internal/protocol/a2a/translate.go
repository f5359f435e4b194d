package a2a

import (
	"bytes"

	"crosswire/internal/jsondoc"
	"crosswire/internal/protocol/jsonrpc"
)

func translateRequest(c *call, to *endpoint) (jsondoc.Value, error) {
	if c.from != to.dialect && c.op != opUnknown {
		return jsondoc.Value{}, jsonrpc.Errorf(codeVersion, "the agent does not speak A2A %s over JSON-RPC", c.from.version)
	}
	return c.body, nil
}

func translateReply(c *call, _ dialect, rep reply) (reply, error) {
	var err error
	if !bytes.Equal(rep.body.Get("id").Raw(), c.rawID()) {
		rep.body, err = rep.body.With(jsondoc.Set(rep.body, "id", c.rawID()))
	}
	return rep, err
}
