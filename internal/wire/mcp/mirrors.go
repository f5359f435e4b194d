package mcp

import (
	"math"
	"net/http"
	"slices"
	"strconv"
	"sync"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/jsonrpc"
)

const maxMirroringTools = 10_000

// A binding ties an Mcp-Param header to the argument at path.
type binding struct {
	header string
	path   []string
}

// mirrors remembers, from a server's tool lists, which arguments travel in
// headers too. It is safe for concurrent use.
type mirrors struct {
	mu    sync.RWMutex
	tools map[string][]binding
}

func (m *mirrors) learn(tools jsondoc.Value) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for tool := range tools.Elems() {
		name := tool.Get("name").Str()
		delete(m.tools, name)
		if found := bindings(tool.Get("inputSchema"), nil); found != nil && len(m.tools) < maxMirroringTools {
			m.tools[name] = found
		}
	}
}

func bindings(schema jsondoc.Value, path []string) []binding {
	var found []binding
	for key, property := range schema.Get("properties").Members() {
		path := append(slices.Clip(path), key.Str())
		if name := property.Get("x-mcp-header").Str(); isToken(name) {
			found = append(found, binding{http.CanonicalHeaderKey(headerParam + name), path})
		}
		found = append(found, bindings(property, path)...)
	}
	return found
}

func (m *mirrors) of(f jsonrpc.Frame) []binding {
	if !f.Get("method").Is(methodCallTool) || !isStateless(f) {
		return nil
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.tools[string(f.Params().Get("name").Text())]
}

// check compares a caller's Mcp-Param headers with the arguments they mirror.
func (m *mirrors) check(req Request) error {
	if !req.Mirrored {
		return nil
	}
	for _, b := range m.of(req.Frame) {
		argument := req.Params().Get("arguments").Get(b.path...)
		value, mirrored := headerText(argument)
		i := slices.IndexFunc(req.Headers, func(h message.Header) bool { return h.Name == b.header })
		switch {
		case i < 0 && mirrored && value != "":
			return mismatch("%s is missing", b.header)
		case i >= 0 && !spells(req.Headers[i].Value, argument):
			return mismatch("%s differs from the body", b.header)
		}
	}
	return nil
}

// regenerate returns the headers to send with final, which is req as the gate
// let it through. A value that the gate removed from the body is not among them.
func (m *mirrors) regenerate(req Request, final jsonrpc.Frame) []message.Header {
	bound := slices.Clip(m.of(final))
	var headers []message.Header
	for _, h := range req.Headers {
		switch {
		case slices.ContainsFunc(bound, func(b binding) bool { return b.header == h.Name }):
		case final == req.Frame || isTraceHeader(h.Name):
			headers = append(headers, h)
		default:
			// The tool's schema was not seen, so the value must show what it mirrors.
			if path := pathOf(h.Value, req.Params().Get("arguments")); path != nil {
				bound = append(bound, binding{h.Name, path})
			}
		}
	}
	for _, b := range bound {
		if value, ok := headerText(final.Params().Get("arguments").Get(b.path...)); ok {
			headers = append(headers, message.Header{Name: b.header, Value: value})
		}
	}
	return headers
}

func pathOf(value string, arguments jsondoc.Value) []string {
	for key, member := range arguments.Members() {
		if spells(value, member) {
			return []string{key.Str()}
		}
		if path := pathOf(value, member); path != nil {
			return append([]string{key.Str()}, path...)
		}
	}
	return nil
}

// headerText spells a string, a boolean or a safe integer as a header does.
func headerText(v jsondoc.Value) (string, bool) {
	switch v.Kind() {
	case jsondoc.String:
		return v.Str(), true
	case jsondoc.True, jsondoc.False:
		return string(v.Raw()), true
	case jsondoc.Number:
		return integerText(string(v.Raw()))
	default:
		return "", false
	}
}

func integerText(number string) (string, bool) {
	n, err := strconv.ParseFloat(number, 64)
	return strconv.FormatInt(int64(n), 10), err == nil && n == math.Trunc(n) && math.Abs(n) <= maxSafeInteger
}

func spells(header string, v jsondoc.Value) bool {
	want, ok := headerText(v)
	if v.Kind() == jsondoc.Number {
		got, isInteger := integerText(header)
		return header == string(v.Raw()) || ok && isInteger && got == want
	}
	return ok && header == want
}
