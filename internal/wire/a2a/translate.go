package a2a

import (
	"bytes"
	"cmp"

	"crosswire/internal/jsondoc"
	"crosswire/internal/wire/jsonrpc"
)

// translateRequest returns c's body in the dialect of the endpoint. It is the caller's
// own body if the dialects match and no tenant must be set.
func translateRequest(c *call, to *endpoint) (jsondoc.Value, error) {
	if c.op == opUnknown || c.from == to.dialect && to.tenant == "" {
		return c.body, nil
	}
	params, err := translateParams(c, to)
	if err != nil {
		return params, jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "the parameters cannot be translated for the agent: %v", err)
	}
	switch {
	case !to.framed():
		return jsondoc.MustParse(params.Raw()), nil
	case !c.from.framed():
		return jsonrpc.NewRequest([]byte("1"), c.op.name(to.version), params.Raw()).Value, nil
	}
	return c.body.With(
		jsondoc.Set(c.body, "method", jsondoc.Quote(c.op.name(to.version))),
		jsondoc.Set(c.body, "params", params.Raw()))
}

func translateParams(c *call, to *endpoint) (params jsondoc.Value, err error) {
	if params = c.from.params(c.body); !given(params) {
		params = jsondoc.MustParse([]byte("{}"))
	}
	if params, err = params.With(camelCased(params, nil)...); err != nil {
		return params, err
	}
	if c.from.version != to.version {
		if params, err = convertParams(c.op, params, to.version); err != nil {
			return params, err
		}
	}
	if to.tenant == "" || to.version == v03 {
		return params, nil
	}
	return params.With(jsondoc.Set(params, "tenant", jsondoc.Quote(to.tenant)))
}

// translateReply returns a reply in the caller's dialect and with its id.
func translateReply(c *call, from dialect, rep reply) (reply, error) {
	var err error
	if from.version != c.from.version {
		rep.headers = headersIn(c.from.version, rep.headers)
	}
	switch {
	case from == c.from || c.op == opUnknown:
	case rep.failed && (from.framed() || c.from.framed()):
		translated := c.errorReply(errorIn(from, rep))
		translated.headers = rep.headers
		translated.event = rep.event && c.from.framed() || c.op.streams() && c.from == rpc03
		return translated, nil
	case rep.failed: // REST and gRPC share a form
	default:
		rep.status, rep.event = 0, c.op.streams()
		if rep.body, err = translateResult(c, from, rep.body); err != nil {
			return rep, err
		}
	}
	// Some agents round a large id, or answer 1 with "1".
	if c.id.Exists() && !bytes.Equal(rep.body.Get("id").Raw(), c.id.Raw()) {
		rep.body, err = rep.body.With(jsondoc.Set(rep.body, "id", c.id.Raw()))
	}
	return rep, err
}

func translateResult(c *call, from dialect, body jsondoc.Value) (jsondoc.Value, error) {
	result := from.result(body)
	if c.op == opDeletePush && !given(result) {
		result = jsondoc.MustParse([]byte("{}"))
	}
	result, err := result.With(camelCased(result, nil)...)
	if err == nil && from.version != c.from.version {
		result, err = convertResult(c.op, result, c.from.version)
	}
	switch {
	case err != nil:
		return result, err
	case from.framed() && c.from.framed():
		return body.With(jsondoc.Set(body, "result", result.Raw()))
	}
	return c.wrap(result.Raw()), nil
}

// errorIn reads the error in a failed reply. It goes by the error's reason if there is
// one, since the status differs between revisions of 1.0.
func errorIn(from dialect, rep reply) *jsonrpc.Error {
	e := rep.body.Get("error")
	text := cmp.Or(e.Get("message").Str(), e.Str())
	if from.framed() {
		code, _ := e.Get("code").Int()
		return &jsonrpc.Error{Code: cmp.Or(int(code), jsonrpc.CodeInternal), Message: text, Data: e.Get("data").Raw()}
	}
	reason := reasonIn(e.Get("details"))
	kind, ok := kindWhere(func(k errorKind) bool { return k.reason == reason })
	if !ok {
		kind, ok = kindWhere(func(k errorKind) bool { return e.Get("status").Is(k.status) })
	}
	if !ok {
		kind, _ = kindWhere(func(k errorKind) bool { return k.http == rep.status })
	}
	return &jsonrpc.Error{Code: kind.code, Message: text, Data: e.Get("details").Raw()}
}

// camelCased adds the edits that give every fixed key its usual spelling.
func camelCased(v jsondoc.Value, edits []jsondoc.Edit) []jsondoc.Edit {
	for elem := range v.Elems() {
		edits = camelCased(elem, edits)
	}
	for key, member := range v.Members() {
		name := fixedKeys[string(key.Text())]
		if name == "" || freeForm(name) {
			continue
		}
		if !key.Is(name) {
			edits = append(edits, jsondoc.Replace(key, jsondoc.Quote(name)))
		}
		edits = camelCased(member, edits)
	}
	return edits
}
