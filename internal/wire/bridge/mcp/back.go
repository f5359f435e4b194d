package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/bridge"
	"crosswire/internal/wire/bridge/semantics"
	"crosswire/internal/wire/jsonrpc"
)

const maxPages = 100

// resultKeys are the members that any result may have.
const resultKeys = "_meta resultType ttlMs cacheScope"

// A Route takes a request to a server, and gives notify its notifications. If
// the gate stops the request or its reply, the error is a *message.Refusal.
type Route func(ctx context.Context, caller message.Caller, req jsonrpc.Frame, notify func(jsonrpc.Frame)) (jsonrpc.Frame, error)

// A Back calls a server's tools through the gateway's route for it.
type Back struct {
	*bridge.Keeper
	name  string
	route Route
	model *semantics.Model
}

// NewBack returns the back for the named server.
func NewBack(name string, route Route, model *semantics.Model) *Back {
	return &Back{bridge.NewKeeper(model), name, route, model}
}

func (b *Back) malformed(cause error) error {
	return bridge.Faultf(semantics.BadReply, "server %q sent an invalid reply: %v", b.name, cause)
}

// ask makes one request. Every request declares the same capabilities, so that a
// stateful server needs only one session.
func (b *Back) ask(ctx context.Context, caller message.Caller, method string, params object, meta jsontext.Value, notify func(jsonrpc.Frame)) (jsondoc.Value, error) {
	meta = bridge.With(meta, metaCapabilities, object{"elicitation": object{"form": object{}, "url": object{}}})
	for _, h := range message.TraceOf(ctx) {
		meta = bridge.With(meta, h.Name, h.Value)
	}
	params["_meta"] = bridge.With(meta, metaVersion, revision)
	reply, err := b.route(ctx, caller, jsonrpc.NewRequest([]byte("1"), method, bridge.JSON(params)), notify)
	switch {
	case err != nil:
		return jsondoc.Value{}, err
	case reply.Err().Exists():
		return jsondoc.Value{}, bridge.ReadRPCError(b.model, reply.Err())
	case reply.Result().Kind() != jsondoc.Object:
		return jsondoc.Value{}, b.malformed(errors.New("its result is not an object"))
	}
	return reply.Result(), nil
}

const usage = `To use a skill, send {"skill": ID, "arguments": {…}} as a data part or as text.`

// Describe implements bridge.Back. Anyone may read a card, but a server's tools are
// not public, so the anonymous caller is told none.
func (b *Back) Describe(ctx context.Context, caller message.Caller) (bridge.Description, error) {
	d := bridge.Description{Name: b.name, About: "The tools of an MCP server. " + usage}
	if caller.Name == "" {
		d.About += " The skills are listed only to a caller who has authenticated."
		return d, nil
	}
	hello, err := b.ask(ctx, caller, "server/discover", object{}, nil, nil)
	if err != nil {
		return d, err
	}
	d.Version = hello.Get("_meta", metaServerInfo, "version").Str()
	d.Uses = bridge.Dropped(hello, "supportedVersions capabilities instructions "+resultKeys, "")
	if said := hello.Get("instructions").Str(); said != "" {
		d.About += "\n\n" + said
	}
	if hello.Get("capabilities", "prompts").Exists() || hello.Get("capabilities", "resources").Exists() {
		d.Uses = append(d.Uses, semantics.PromptsResources)
	}
	if hello.Get("capabilities", "tools").Exists() {
		err = b.listTools(ctx, caller, &d)
	}
	return d, err
}

func (b *Back) listTools(ctx context.Context, caller message.Caller, d *bridge.Description) error {
	params := object{}
	for range maxPages {
		page, err := b.ask(ctx, caller, "tools/list", params, nil, nil)
		if err != nil {
			return err
		}
		d.Uses = bridge.Join(d.Uses, bridge.Dropped(page, "tools nextCursor "+resultKeys, "")...)
		for tool := range page.Get("tools").Elems() {
			d.Uses = bridge.Join(d.Uses, bridge.Dropped(tool, "name title description inputSchema outputSchema annotations", "icons execution _meta")...)
			d.Skills = append(d.Skills, bridge.Skill{
				ID: tool.Get("name").Str(), Name: tool.Get("title").Str(), About: tool.Get("description").Str(),
				Input: tool.Get("inputSchema").Raw(), Output: tool.Get("outputSchema").Raw(),
			})
			if bridge.Metadata(nil, tool.Get("annotations")) != nil {
				d.Uses = append(d.Uses, semantics.Annotations)
			}
		}
		if params["cursor"] = page.Get("nextCursor").Str(); params["cursor"] == "" {
			return nil
		}
	}
	return b.malformed(fmt.Errorf("its list of tools has more than %d pages", maxPages))
}

// Send implements bridge.Back.
func (b *Back) Send(ctx context.Context, caller message.Caller, req bridge.Request, watch bridge.Watcher) (bridge.Task, error) {
	c := &toolCall{back: b, caller: caller}
	if req.Task == "" {
		var d bridge.Description
		if err := b.listTools(ctx, caller, &d); err != nil {
			return bridge.Task{}, err
		}
		skill, arguments, err := req.Choose(d.Skills)
		if err != nil {
			return bridge.Task{}, err
		}
		c.params = object{"name": skill.ID, "arguments": arguments}
	}
	return b.Run(ctx, caller, req, watch, c.step)
}

// A toolCall is one call of a tool, which may take several rounds.
type toolCall struct {
	back   *Back
	caller message.Caller
	params object

	asked   []jsondoc.Value // the input requests of this round that are still open
	answers object
	meta    jsontext.Value // of this round
}

// step implements bridge.Step. It puts a round's questions one at a time.
func (c *toolCall) step(ctx context.Context, req bridge.Request, watch bridge.Watcher) (bridge.Task, bridge.Step, error) {
	if len(c.asked) > 0 {
		if err := c.answer(req); err != nil {
			return bridge.Task{}, c.step, err
		}
	}
	meta, err := callMeta(req)
	for round := 0; err == nil && len(c.asked) == 0; round++ {
		var result jsondoc.Value
		if result, err = c.back.ask(ctx, c.caller, "tools/call", c.params, meta, progressTo(watch)); err != nil {
			break
		}
		if !result.Get("resultType").Is("input_required") || req.Withdrawn {
			t, err := c.back.readResult(result)
			return t, nil, err
		}
		if err = c.open(result); err == nil && round == maxPages {
			err = c.back.malformed(errors.New("it keeps asking for the call again"))
		}
	}
	if err != nil {
		return bridge.Task{}, nil, err
	}
	return c.question()
}

func callMeta(req bridge.Request) (jsontext.Value, error) {
	meta := req.Metadata
	for i, p := range req.Parts { // the parts themselves become arguments
		if p.Metadata != nil {
			meta = bridge.With(meta, fmt.Sprintf("crosswire/part-%d", i), p.Metadata)
		}
	}
	if string(ownMeta(parsed(meta))) != string(bridge.Metadata(nil, parsed(meta))) {
		return nil, bridge.Faultf(semantics.InvalidInput, "the message's metadata has a key that MCP keeps for itself")
	}
	return bridge.With(meta, metaProgress, 1), nil
}

func progressTo(watch bridge.Watcher) func(jsonrpc.Frame) {
	return func(f jsonrpc.Frame) {
		if f.Method() != "notifications/progress" {
			return
		}
		p := f.Params()
		count := string(p.Get("progress").Raw())
		if total := p.Get("total"); total.Exists() {
			count += " of " + string(total.Raw())
		}
		news := []bridge.Part{{Text: cmp.Or(p.Get("message").Str(), count)}}
		_ = watch(bridge.Event{Task: bridge.Task{State: "working", Status: news, Uses: []semantics.Feature{semantics.NumericProgress}}}) // a Keeper's never fails
	}
}

func resultMeta(result jsondoc.Value) jsontext.Value {
	return ownMeta(result.Get("_meta"), bridge.Undefined(result,
		"content", "structuredContent", "isError", "_meta", "resultType", "inputRequests", "requestState", "ttlMs", "cacheScope"))
}

func (b *Back) readResult(result jsondoc.Value) (bridge.Task, error) {
	content, structured, failed := result.Get("content"), result.Get("structuredContent"), result.Get("isError")
	parts, err := readBlocks(content)
	switch kind := result.Get("resultType"); {
	case err != nil:
	case kind.Exists() && !kind.Is("complete"):
		err = errors.New("its resultType is not one that was asked for")
	case content.Kind() != jsondoc.Array && !structured.Exists():
		err = errors.New("its result has no content")
	case failed.Exists() && failed.Kind() != jsondoc.True && failed.Kind() != jsondoc.False && failed.Kind() != jsondoc.Null:
		err = errors.New("its isError is neither true nor false")
	}
	if err != nil {
		return bridge.Task{}, b.malformed(err)
	}
	if structured.Exists() && structured.Kind() != jsondoc.Null {
		parts = append(parts, bridge.Part{Kind: bridge.Data, Data: structured.Raw()})
	}
	t := bridge.Task{State: "completed", Metadata: resultMeta(result), Losses: bridge.ReadLosses(result.Get("_meta", bridge.LossesKey))}
	if failed.Kind() == jsondoc.True {
		t.State, t.Status = "tool-error", parts
	} else {
		t.Artifacts = []bridge.Artifact{{Parts: parts}}
	}
	return t, nil
}
