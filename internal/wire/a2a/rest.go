package a2a

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"crosswire/internal/jsondoc"
	"crosswire/internal/transport"
	"crosswire/internal/wire/jsonrpc"
)

const restMediaType = "application/a2a+json"

// A route is an operation in the REST binding. "{name}" in its path stands for
// a parameter.
type route struct {
	op           operation
	method, path string
}

// The first route of an operation is the one that is sent. The specification's
// prose and its proto disagree on how to subscribe.
var routes = []route{
	{opSend, http.MethodPost, "message:send"},
	{opStream, http.MethodPost, "message:stream"},
	{opCancelTask, http.MethodPost, "tasks/{id}:cancel"},
	{opSubscribe, http.MethodPost, "tasks/{id}:subscribe"},
	{opSubscribe, http.MethodGet, "tasks/{id}:subscribe"},
	{opGetTask, http.MethodGet, "tasks/{id}"},
	{opListTasks, http.MethodGet, "tasks"},
	{opCreatePush, http.MethodPost, "tasks/{taskId}/pushNotificationConfigs"},
	{opListPush, http.MethodGet, "tasks/{taskId}/pushNotificationConfigs"},
	{opGetPush, http.MethodGet, "tasks/{taskId}/pushNotificationConfigs/{id}"},
	{opDeletePush, http.MethodDelete, "tasks/{taskId}/pushNotificationConfigs/{id}"},
	{opExtendedCard, http.MethodGet, "extendedAgentCard"},
}

var queryParams = []string{"contextId", "status", "statusTimestampAfter", "pageSize", "pageToken", "historyLength", "includeArtifacts"}

// A param is a parameter that travels in the URL.
type param struct{ name, value string }

// variable splits a path segment such as "{id}:cancel".
func variable(segment string) (name, suffix string, ok bool) {
	return strings.Cut(strings.TrimPrefix(segment, "{"), "}")
}

func match(pattern string, segments []string) ([]param, bool) {
	wants := strings.Split(pattern, "/")
	if len(wants) != len(segments) {
		return nil, false
	}
	var params []param
	for i, want := range wants {
		segment, err := url.PathUnescape(segments[i])
		name, suffix, isVariable := variable(want)
		value, ends := strings.CutSuffix(segment, suffix)
		switch {
		case err == nil && isVariable && ends && value != "":
			params = append(params, param{name, value})
		case segment != want:
			return nil, false
		}
	}
	return params, true
}

func findRoute(method, path string) (operation, []param) {
	segments := strings.Split(path[1:], "/")
	for _, prefix := range []string{"", "{tenant}/"} {
		for _, rt := range routes {
			if params, ok := match(prefix+rt.path, segments); ok && rt.method == method {
				return rt.op, params
			}
		}
	}
	return opUnknown, nil
}

// decodeREST gathers the parameters from the path, the query and the body.
func (r *Relay) decodeREST(c *call, req *http.Request, op operation, params []param) error {
	c.from, c.op = rest10, op
	query := req.URL.Query()
	for _, name := range queryParams {
		for spelling := range query {
			if fixedKeys[spelling] == name && req.Method != http.MethodPost {
				params = append(params, param{name, query.Get(spelling)})
				query.Del(spelling)
			}
		}
	}
	if err := c.readHeaders(req.Header, query); err != nil {
		return err
	}
	body, err := r.readRESTBody(req)
	if err != nil {
		return err
	}
	var edits []jsondoc.Edit
	for _, p := range params {
		if old := field(body, p.name); !old.Is(p.value) {
			edits = append(edits, jsondoc.Set(body, cmp.Or(old.Key().Str(), p.name), p.json()))
		}
	}
	if c.body, err = body.With(edits...); err != nil {
		return jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "a query parameter is given in two spellings")
	}
	return nil
}

func (r *Relay) readRESTBody(req *http.Request) (jsondoc.Value, error) {
	raw, err := transport.ReadRequest(req, r.opts.Limits.MessageBytes)
	switch {
	case err != nil:
		return jsondoc.Value{}, jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "%v", err)
	case len(bytes.TrimSpace(raw)) == 0 || req.Method != http.MethodPost:
		raw = []byte("{}")
	}
	body, err := jsondoc.Parse(raw, r.opts.Limits.JSONDepth)
	switch {
	case err != nil:
		return body, jsonrpc.Errorf(jsonrpc.CodeParse, "%v", err)
	case body.Kind() != jsondoc.Object:
		return body, jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "the body must be a JSON object")
	}
	return body, nil
}

// json returns a URL parameter as the JSON type that A2A gives it. A value that does
// not fit the type stays a string, for the agent to refuse.
func (p param) json() []byte {
	switch p.name {
	case "pageSize", "historyLength":
		if n, err := strconv.ParseInt(p.value, 10, 64); err == nil {
			return strconv.AppendInt(nil, n, 10)
		}
	case "includeArtifacts":
		if b, err := strconv.ParseBool(p.value); err == nil {
			return strconv.AppendBool(nil, b)
		}
	}
	return jsondoc.Quote(p.value)
}

// newRESTRequest spreads an operation's parameters over a request.
func newRESTRequest(ctx context.Context, base *url.URL, op operation, params jsondoc.Value) (*http.Request, error) {
	rt := routes[slices.IndexFunc(routes, func(rt route) bool { return rt.op == op })]
	if params.Get("tenant").Str() != "" {
		rt.path = "{tenant}/" + rt.path
	}
	segments := strings.Split(rt.path, "/")
	for i, segment := range segments {
		if name, suffix, ok := variable(segment); ok {
			value := field(params, name).Str()
			if !fitsPath(value) {
				return nil, jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "%q is missing, or cannot stand in the path of a URL", name)
			}
			segments[i] = url.PathEscape(value) + suffix
		}
	}
	u := base.JoinPath(segments...)
	if rt.method == http.MethodPost {
		return newRequest(ctx, rt.method, u, params.Raw())
	}
	query := u.Query()
	for _, name := range queryParams {
		if v := field(params, name); given(v) && !v.Is("") {
			query.Set(name, cmp.Or(v.Str(), string(v.Raw())))
		}
	}
	u.RawQuery = query.Encode()
	return newRequest(ctx, rt.method, u, nil)
}

// fitsPath reports whether a value cannot turn its route into another. Escaping
// is not enough, since many servers unescape a path before they route it.
func fitsPath(value string) bool {
	return strings.Trim(value, ".") != "" && !strings.ContainsAny(value, `/\`) &&
		!strings.HasSuffix(value, ":subscribe") && !strings.HasSuffix(value, ":cancel")
}

// answerType returns the media type that a REST caller asked for.
func answerType(header http.Header) string {
	accept := header.Get("Accept")
	if strings.Contains(accept, restMediaType) || transport.MediaType(header) == restMediaType && !strings.Contains(accept, "application/json") {
		return restMediaType
	}
	return "application/json"
}
