package mcp

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/jsonrpc"
)

// A shape describes what MCP itself defines at one place in a frame: the keys of an
// object, and which values are fixed words that carry nothing of the sender's. An
// array has the shape of its elements.
type shape struct {
	keys  keys
	fixed func(leaf jsondoc.Value) bool
	each  *shape // of the members of an object whose keys the sender chooses
}

type keys map[string]*shape

// deepestShape bounds how many parents of a leaf are visited, so that deep nesting
// cannot make a lookup slow. A leaf that lies deeper is not framing.
const deepestShape = 12

var (
	clientShape = frameShape(message.Request)
	serverShape = frameShape(message.Response)
	mimeType    = regexp.MustCompile(`^(text|image|audio|video|font|application|inode)/[a-z][a-z.+-]{0,70}[0-9]{0,2}(; ?charset=(utf|UTF)-8)?$`)
)

// framing returns the message.Content.Framing of f.
func framing(f jsonrpc.Frame, direction message.Direction) func(jsondoc.Value) bool {
	root, bulk := clientShape, f.Get("params", "arguments")
	if direction == message.Response {
		root, bulk = serverShape, f.Get("result", "structuredContent")
	}
	return func(leaf jsondoc.Value) bool { return !bulk.Contains(leaf) && root.frames(leaf) }
}

// frames reports whether a leaf is a key or a fixed word of a frame of shape s.
func (s *shape) frames(leaf jsondoc.Value) bool {
	if leaf.IsKey() {
		object := s.at(leaf.Parent(), deepestShape)
		if object == nil {
			return false
		}
		_, defined := object.keys[string(leaf.Text())]
		return defined
	}
	own := s.at(leaf, deepestShape)
	return own != nil && own.fixed != nil && own.fixed(leaf)
}

// at returns the shape of v in a frame of shape s, or nil.
func (s *shape) at(v jsondoc.Value, climb int) *shape {
	parent := v.Parent()
	switch {
	case !parent.Exists():
		return s
	case climb == 0:
		return nil
	}
	outer := s.at(parent, climb-1)
	switch {
	case outer == nil:
		return nil
	case parent.Kind() == jsondoc.Array && outer.fixed != nil && v.Kind() == jsondoc.Number:
		return nil // many small numbers can spell a large one
	case parent.Kind() == jsondoc.Array:
		return outer
	case outer.each != nil:
		return outer.each
	}
	return outer.keys[string(v.Name())]
}

// fields returns the shape of an object. Plain lists, separated by spaces, the keys
// whose values the sender chooses. Shaped gives the keys whose values have a shape.
func fields(plain string, shaped keys) *shape {
	s := &shape{keys: keys{}}
	for key := range strings.FieldsSeq(plain) {
		s.keys[key] = nil
	}
	maps.Copy(s.keys, shaped)
	return s
}

func oneOf(words ...string) *shape {
	return &shape{fixed: func(v jsondoc.Value) bool { return slices.ContainsFunc(words, v.Is) }}
}

func frameShape(direction message.Direction) *shape {
	counter := &shape{fixed: jsonrpc.IsCounter}
	methods := oneOf(methodCallTool, methodInitialize, methodDiscover, methodPing, methodListTools, methodListPrompts,
		methodGetPrompt, methodListResources, methodListTemplates, methodRead, methodSubscribe, methodUnsubscribe,
		methodListen, methodComplete, methodSetLevel, methodGetTask, methodTaskResult, methodListTasks,
		methodCancelTask, methodUpdateTask, methodSample, methodElicit, methodListRoots, notifyInitialized,
		notifyCancelled, notifyProgress, notifyLog, notifyAcknowledged, notifyUpdated, notifyTools, notifyPrompts,
		notifyResources, notifyRoots, notifyElicited, notifyTaskStatus, notifyTasks)
	problem := fields("message data", keys{"code": {fixed: func(v jsondoc.Value) bool {
		code, ok := v.Int()
		return ok && code >= -32768 && code <= 0
	}}})
	body := bodyShape(direction, counter)
	maps.Copy(body.keys, keys{
		"result": body, "error": problem, "task": body, "tasks": body,
		"inputRequests":  {each: fields("", keys{"method": methods, "params": body})},
		"inputResponses": {each: body},
	})
	return fields("", keys{"jsonrpc": oneOf("2.0"), "id": counter, "method": methods, "params": body, "result": body, "error": problem})
}

// bodyShape is the shape of params and results. All methods share it, since a fixed
// word carries nothing even in a method that does not use it.
func bodyShape(direction message.Direction, counter *shape) *shape {
	const identity = "name title version description websiteUrl icons"
	// Only these media types count as framing in a client's frame. A pattern would let the
	// client hide a value in one.
	mime := oneOf("text/plain", "text/markdown", "application/json", "image/png", "image/jpeg", "audio/wav", "audio/mpeg")
	number, server := counter, fields(identity, nil)
	if direction == message.Response {
		mime = &shape{fixed: func(v jsondoc.Value) bool { return mimeType.Match(v.Text()) }}
		number = &shape{fixed: func(v jsondoc.Value) bool { return v.Kind() == jsondoc.Number }}
		anything := &shape{fixed: func(jsondoc.Value) bool { return true }}
		server = fields("", keys{"name": anything, "title": anything, "version": anything, "description": anything,
			"websiteUrl": anything, "icons": fields("", keys{"src": anything, "mimeType": anything, "sizes": anything, "theme": anything})})
	}
	version, level, role, client := oneOf(versions...), oneOf(logLevels...), oneOf("user", "assistant"), fields(identity, nil)

	capabilities := fields("experimental", nil)
	for key := range strings.FieldsSeq("roots sampling elicitation tools prompts resources logging completions tasks extensions " +
		"listChanged subscribe form url context list cancel requests call create createMessage io.modelcontextprotocol/tasks") {
		capabilities.keys[key] = capabilities
	}
	metadata := fields("traceparent tracestate baggage", keys{
		metaProgress: counter, metaSubscription: counter, metaVersion: version, metaLogLevel: level, metaClientInfo: client,
		metaServerInfo: server, metaCapabilities: capabilities, metaRelatedTask: fields("taskId", nil),
	})
	item := fields("text data blob uri uriTemplate name title description size icons id input toolUseId isError structuredContent "+
		"inputSchema outputSchema execution arguments", keys{
		"type":     oneOf("text", "image", "audio", "resource", "resource_link", "tool_use", "tool_result", "ref/prompt", "ref/resource"),
		"mimeType": mime, "role": role, "_meta": metadata,
		"annotations": fields("lastModified title readOnlyHint destructiveHint idempotentHint openWorldHint", keys{"audience": role, "priority": number}),
	})
	item.keys["resource"], item.keys["content"] = item, item
	return fields("name arguments uri cursor nextCursor structuredContent isError instructions description message reason "+
		"logger data requestState taskId statusMessage createdAt lastUpdatedAt systemPrompt temperature stopSequences "+
		"modelPreferences metadata model toolChoice requestedSchema url elicitationId", keys{
		"_meta": metadata, "capabilities": capabilities, "clientInfo": client, "serverInfo": server,
		"protocolVersion": version, "supportedVersions": version, "level": level, "role": role,
		"content": item, "contents": item, "messages": item, "tools": item, "prompts": item, "resources": item,
		"resourceTemplates": item, "roots": item, "ref": item,
		"requestId": counter, metaProgress: counter, "progress": number, "total": number, "maxTokens": number,
		"ttl": number, "ttlMs": number, "pollInterval": number, "pollIntervalMs": number,
		"resultType": oneOf("complete", "input_required", "task"), "cacheScope": oneOf("public", "private"),
		"status": oneOf("working", "input_required", "completed", "failed", "cancelled"),
		"action": oneOf("accept", "decline", "cancel"), "mode": oneOf("form", "url"),
		"stopReason":     oneOf("endTurn", "stopSequence", "maxTokens", "toolUse"),
		"includeContext": oneOf("none", "thisServer", "allServers"),
		"argument":       fields("name value", nil), "context": fields("arguments", nil),
		"completion":    fields("values hasMore", keys{"total": number}),
		"notifications": fields("toolsListChanged promptsListChanged resourcesListChanged resourceSubscriptions taskIds", nil),
	})
}
