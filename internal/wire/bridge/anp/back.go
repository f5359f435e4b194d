// Package anp is the bridges' adapter for ANP: a Back whose skills are an
// agent's OpenRPC methods, and a Front that offers any peer as such methods.
package anp

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/anp"
	"crosswire/internal/wire/bridge"
	"crosswire/internal/wire/bridge/semantics"
	"crosswire/internal/wire/jsonrpc"
)

type object = map[string]any

// A Back calls an ANP agent through its relay. Each call is a task.
type Back struct {
	*bridge.Keeper
	relay func() (*anp.Relay, error)
	model *semantics.Model
}

// NewBack returns a Back that asks for the agent's current relay at each call.
func NewBack(relay func() (*anp.Relay, error), model *semantics.Model) *Back {
	return &Back{bridge.NewKeeper(model), relay, model}
}

// Describe implements bridge.Back.
func (b *Back) Describe(ctx context.Context, caller message.Caller) (bridge.Description, error) {
	_, description, err := b.read(ctx, caller)
	if err != nil {
		return bridge.Description{}, err
	}
	methods := anp.Methods(description)
	return bridge.Description{
		Name: description.Get("name").Str(), About: description.Get("description").Str(), Skills: skillsOf(methods),
		Uses: bridge.Join(usesOf(methods...), droppedFrom(description, methods)...), Losses: bridge.ReadLosses(description.Get(bridge.LossesKey)),
	}, nil
}

func (b *Back) read(ctx context.Context, caller message.Caller) (relay *anp.Relay, description jsondoc.Value, err error) {
	if relay, err = b.relay(); err == nil {
		description, err = relay.Description(ctx, caller)
	}
	if err != nil {
		return nil, description, bridge.FromConduit(err)
	}
	return relay, description, nil
}

func usesOf(methods ...jsondoc.Value) []semantics.Feature {
	for _, method := range methods {
		if face := method.Parent().Parent().Parent(); face.Get("humanAuthorization").Kind() == jsondoc.True {
			return []semantics.Feature{semantics.HumanAuthorization}
		}
	}
	return nil
}

// droppedFrom returns what is lost of a description and its methods.
func droppedFrom(description jsondoc.Value, methods []jsondoc.Value) (lost []semantics.Feature) {
	note := func(v jsondoc.Value, known, details string) {
		lost = bridge.Join(lost, bridge.Dropped(v, known, details)...)
	}
	const plumbing = " securityDefinitions security servers"
	note(description, "@context @type @id protocolType protocolVersion type url did proof created name description interfaces"+plumbing, "owner Infomations")
	for face := range description.Get("interfaces").Elems() {
		note(face, "@type @id type protocol version url description content humanAuthorization", "")
		note(face.Get("content"), "openrpc info methods components"+plumbing, "externalDocs")
	}
	for _, method := range methods {
		note(method, "name summary description params result paramStructure servers", "tags errors links examples deprecated externalDocs")
		for _, descriptor := range append(slices.Collect(method.Get("params").Elems()), method.Get("result")) {
			note(descriptor, "name description required schema", "summary deprecated")
		}
	}
	return lost
}

// skillsOf gives each schema its document's components, which it may refer to.
func skillsOf(methods []jsondoc.Value) (skills []bridge.Skill) {
	for _, method := range methods {
		properties, required := object{}, []string{}
		for param := range method.Get("params").Elems() {
			name := param.Get("name").Str()
			if properties[name] = schemaOf(param); param.Get("required").Kind() == jsondoc.True {
				required = append(required, name)
			}
		}
		skill := bridge.Skill{ID: method.Get("name").Str(), Name: method.Get("name").Str(), About: cmp.Or(method.Get("description").Str(), method.Get("summary").Str())}
		skill.Input = bridge.JSON(object{"type": "object", "properties": properties, "required": required})
		if result := method.Get("result"); result.Get("schema").Kind() == jsondoc.Object {
			skill.Output = schemaOf(result)
		}
		if components := method.Parent().Parent().Get("components"); components.Kind() == jsondoc.Object {
			skill.Input = bridge.With(skill.Input, "components", jsontext.Value(components.Raw()))
			if skill.Output != nil {
				skill.Output = bridge.With(skill.Output, "components", jsontext.Value(components.Raw()))
			}
		}
		skills = append(skills, skill)
	}
	return skills
}

// schemaOf returns the schema of a parameter or a result, with its description.
func schemaOf(descriptor jsondoc.Value) jsontext.Value {
	schema := jsontext.Value("{}")
	if given := descriptor.Get("schema"); given.Kind() == jsondoc.Object {
		schema = given.Raw()
	}
	if about := descriptor.Get("description").Str(); about != "" {
		return bridge.With(schema, "description", about)
	}
	return schema
}

// Send implements bridge.Back.
func (b *Back) Send(ctx context.Context, caller message.Caller, req bridge.Request, watch bridge.Watcher) (bridge.Task, error) {
	if req.Task != "" {
		return b.Run(ctx, caller, req, watch, nil) // Run fails, since an ANP call never waits for a message
	}
	relay, description, err := b.read(ctx, caller)
	if err != nil {
		return bridge.Task{}, err
	}
	methods := anp.Methods(description)
	skill, params, err := req.Choose(skillsOf(methods))
	if err != nil {
		return bridge.Task{}, err
	}
	var method jsondoc.Value // the relay refuses one that is not listed
	if i := slices.IndexFunc(methods, func(m jsondoc.Value) bool { return m.Get("name").Is(skill.ID) }); i >= 0 {
		method = methods[i]
	}
	if params, err = inOrder(method, params); err != nil {
		return bridge.Task{}, err
	}
	return b.Run(ctx, caller, req, watch, func(ctx context.Context, _ bridge.Request, _ bridge.Watcher) (bridge.Task, bridge.Step, error) {
		t, err := b.outcome(relay.Call(ctx, caller, jsonrpc.NewRequest([]byte("1"), skill.ID, params)))
		t.Uses = append(t.Uses, usesOf(method)...)
		return t, nil, err
	})
}

// inOrder turns arguments into a list, for a method that takes nothing else.
func inOrder(method jsondoc.Value, arguments jsontext.Value) (jsontext.Value, error) {
	if !method.Get("paramStructure").Is("by-position") {
		return arguments, nil
	}
	rest, list := jsondoc.MustParse(arguments), []jsontext.Value{}
	for param := range method.Get("params").Elems() {
		value := rest.Get(param.Get("name").Str())
		if !value.Exists() {
			break
		}
		list = append(list, value.Raw())
	}
	given := 0
	for range rest.Members() {
		given++
	}
	if given != len(list) {
		return nil, bridge.Faultf(semantics.InvalidInput, "this method takes its arguments by position: give only those that it has, and skip none")
	}
	return bridge.JSON(list), nil
}

func (b *Back) outcome(response jsonrpc.Frame, err error) (bridge.Task, error) {
	if own, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return bridge.Task{}, bridge.Faultf(b.model.FaultOf(own.Code).Cause, "%s", own.Message)
	} else if err != nil {
		return bridge.Task{}, bridge.FromConduit(err)
	} else if response.Err().Exists() {
		return bridge.Task{}, bridge.ReadRPCError(b.model, response.Err())
	}
	losses := response.Result().Get(bridge.LossesKey)
	result, err := response.Result().With(jsondoc.Remove(losses))
	part := bridge.Part{Kind: bridge.Data, Data: result.Raw()}
	if result.Kind() == jsondoc.String {
		part = bridge.Part{Text: result.Str()}
	}
	return bridge.Task{
		State: "result", Artifacts: []bridge.Artifact{{ID: "result", Parts: []bridge.Part{part}}},
		Uses: bridge.Dropped(response.Value, "jsonrpc id result", ""), Losses: bridge.ReadLosses(losses),
	}, err
}
