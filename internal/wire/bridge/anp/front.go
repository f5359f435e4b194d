package anp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/bridge"
	"crosswire/internal/wire/bridge/semantics"
	"crosswire/internal/wire/jsonrpc"
)

// A Front is the anp.Agent for a peer of another protocol. A skill with a schema
// is a method. One more method takes a message, or the answer to a paused task.
type Front struct {
	bridge *bridge.Bridge
	typed  bool // the peer's skills have schemas
	send   string
}

// NewFront returns the Front for a bridge to ANP.
func NewFront(b *bridge.Bridge) *Front {
	if slices.Contains(b.Contract.Keeps, semantics.Schemas) {
		return &Front{b, true, "crosswire.send"} // the peer may have a send of its own
	}
	return &Front{b, false, "send"}
}

// Close implements bridge.Front.
func (f *Front) Close() error { return nil }

// Describe implements anp.Agent.
func (f *Front) Describe(ctx context.Context, caller message.Caller, origin string) (jsondoc.Value, error) {
	d, err := f.bridge.Describe(ctx, caller)
	if err != nil {
		return jsondoc.Value{}, asRPC(err)
	}
	name, methods := cmp.Or(d.Name, f.bridge.Peer), []object{}
	about := "Answers the question of a paused task."
	if f.typed {
		for _, skill := range d.Skills {
			methods = append(methods, methodOf(skill))
		}
	} else {
		about = cmp.Or(d.Prose(), name)
	}
	methods = append(methods, methodOf(bridge.Skill{ID: f.send, About: about, Input: jsontext.Value(`{"required":["message"],"properties":{
		"message":{"type":["string","object"],"description":"What to tell the agent."},
		"task":{"type":"string","description":"To answer a paused task: the data.task of the error that told of it."}}}`)}))
	description := bridge.JSON(object{
		"protocolType": "ANP", "protocolVersion": "1.0.0", "type": "AgentDescription", "name": name, "description": cmp.Or(d.About, name),
		bridge.ContractKey: origin + f.bridge.ContractPath(),
		"interfaces": []object{{"type": "StructuredInterface", "protocol": "openrpc", "content": object{
			"openrpc": "1.3.2", "info": object{"title": name, "version": cmp.Or(d.Version, "1")}, "methods": methods,
		}}},
	})
	return jsondoc.MustParse(bridge.WithLosses(description, d.Losses)), nil
}

func methodOf(skill bridge.Skill) object {
	input, _ := jsondoc.Parse(skill.Input, jsondoc.DefaultDepth) // no schema has no properties
	output, _ := jsondoc.Parse(skill.Output, jsondoc.DefaultDepth)
	params := []object{}
	for name, schema := range input.Get("properties").Members() {
		required := slices.ContainsFunc(slices.Collect(input.Get("required").Elems()), func(v jsondoc.Value) bool { return v.Is(name.Str()) })
		params = append(params, object{"name": name.Str(), "required": required, "schema": withDefinitions(schema.Raw(), input)})
	}
	properties := object{"text": object{"type": "string"}, "data": object{}}
	if output.Exists() {
		properties["data"] = skill.Output
	}
	return object{
		"name": skill.ID, "description": cmp.Or(skill.About, skill.Name, skill.ID), "paramStructure": "by-name", "params": params,
		"result": object{"name": "result", "schema": withDefinitions(bridge.JSON(object{"type": "object", "properties": properties}), output)},
	}
}

// withDefinitions copies root's definitions into a schema that was taken out of root,
// so that its references still resolve.
func withDefinitions(schema jsontext.Value, root jsondoc.Value) jsontext.Value {
	for _, key := range []string{"$defs", "definitions"} {
		if defined := root.Get(key); defined.Exists() && schema.Kind() == '{' {
			schema = bridge.With(schema, key, jsontext.Value(defined.Raw()))
		}
	}
	return schema
}

// Call implements anp.Agent. Only a task that has succeeded becomes a result.
func (f *Front) Call(ctx context.Context, caller message.Caller, request jsonrpc.Frame) (jsonrpc.Frame, error) {
	req, err := f.read(request)
	if err != nil {
		return jsonrpc.Frame{}, asRPC(err)
	}
	t, err := f.bridge.Send(ctx, caller, req, nil)
	if err != nil {
		return jsonrpc.Frame{}, asRPC(err)
	}
	text, content := contentOf(t)
	if t.Meaning.Phase() == semantics.Success {
		return jsonrpc.NewResult(request.ID().Raw(), content), nil
	}
	return jsonrpc.Frame{}, &jsonrpc.Error{
		Code: f.bridge.Raise(semantics.Internal, "").Code, Data: bridge.With(content, "state", t.Meaning),
		Message: cmp.Or(bridge.Words(t.Status), text, "the task did not succeed"),
	}
}

func (f *Front) read(request jsonrpc.Frame) (bridge.Request, error) {
	req, params := bridge.Request{Blocking: true}, request.Params()
	switch {
	case params.Exists() && params.Kind() != jsondoc.Object:
		return req, f.bridge.Raise(semantics.InvalidInput, "params must be an object")
	case request.Method() == f.send:
	case !f.typed:
		return req, f.bridge.Raise(semantics.NoSuchMethod, "this agent's one method is %s", f.send)
	default:
		if req.Skill = request.Method(); params.Exists() {
			req.Parts = []bridge.Part{{Kind: bridge.Data, Data: params.Raw()}}
		}
		return req, nil
	}
	wrong := f.bridge.Raise(semantics.InvalidInput, "%s takes a message, as a string or an object, and may take a task, as a string", f.send)
	for key, value := range params.Members() {
		switch kind := value.Kind(); {
		case key.Is("task") && (kind == jsondoc.String || kind == jsondoc.Null):
			req.Task = value.Str()
		case key.Is("message") && kind == jsondoc.String:
			req.Parts = []bridge.Part{{Text: value.Str()}}
		case key.Is("message") && kind == jsondoc.Object:
			req.Parts = []bridge.Part{{Kind: bridge.Data, Data: value.Raw()}}
		default:
			return req, wrong
		}
	}
	if req.Parts == nil {
		return req, wrong
	}
	return req, nil
}

// contentOf returns a task's text, and an object of that, its data and its losses.
// The bridge has made text of every other kind of part.
func contentOf(t bridge.Task) (text string, content jsontext.Value) {
	var lines []string
	var data []jsontext.Value
	for _, a := range append(slices.Clone(t.Artifacts), bridge.Artifact{Parts: t.Status}) {
		for _, p := range a.Parts {
			if p.Kind == bridge.Data {
				data = append(data, p.Data)
			} else {
				lines = append(lines, p.Text)
			}
		}
	}
	text = strings.Join(lines, "\n")
	members := object{"text": text}
	if len(data) == 1 {
		members["data"] = data[0]
	} else if len(data) > 1 {
		members["data"] = data
	}
	return text, bridge.WithLosses(bridge.JSON(members), t.Losses)
}

func asRPC(err error) error {
	if fault, ok := errors.AsType[*bridge.Fault](err); ok {
		return fault.RPCError()
	}
	return err
}
