package mcp

import (
	"encoding/base64"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/jsonrpc"
)

const (
	headerSession = "Mcp-Session-Id"
	headerVersion = "Mcp-Protocol-Version"
	headerMethod  = "Mcp-Method"
	headerName    = "Mcp-Name"
	headerParam   = "Mcp-Param-"

	encodedPrefix, encodedSuffix = "=?base64?", "?="
)

func mismatch(format string, args ...any) error {
	return jsonrpc.Errorf(codeHeaderMismatch, "header mismatch: "+format, args...)
}

// readHeaders checks a caller's headers against the body, and returns the
// request with those that are forwarded.
func readHeaders(header http.Header, f jsonrpc.Frame) (Request, error) {
	req := Request{Frame: f, Mirrored: f.IsRequest() && isStateless(f)}
	if err := checkVersion(header, req); err != nil {
		return req, err
	}
	if version := header.Get(headerVersion); slices.Contains(versions, version) {
		req.Version = version
	}
	if err := checkMirror(header, headerMethod, f.Get("method"), req.Mirrored); err != nil {
		return req, err
	}
	if err := checkMirror(header, headerName, mirroredName(f), req.Mirrored); err != nil {
		return req, err
	}
	var err error
	req.Headers, err = forwarded(header)
	return req, err
}

func checkVersion(header http.Header, req Request) error {
	named, inBody := header.Get(headerVersion), meta(req.Frame).Get(metaVersion)
	switch {
	case req.Mirrored || inBody.Exists() && named != "":
		return checkMirror(header, headerVersion, inBody, true)
	case named == "" || isStatefulVersion(named):
		return nil
	case named == firstStateless && req.IsRequest():
		return jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "invalid params: _meta lacks %q", metaVersion)
	case named == firstStateless || header.Get(headerSession) != "" || req.Method() == methodInitialize:
		return nil // a session may have agreed on a revision that the relay does not know
	}
	return unsupportedVersion(named)
}

func unsupportedVersion(requested string) error {
	data := object(field{"supported", versionList()}, text("requested", requested))
	return &jsonrpc.Error{Code: codeVersion, Message: "unsupported protocol version", Data: data}
}

func versionList() []byte { return []byte(`["` + strings.Join(versions, `","`) + `"]`) }

func checkMirror(header http.Header, name string, inBody jsondoc.Value, required bool) error {
	values := header[name]
	switch {
	case !inBody.Exists() || len(values) == 0 && !required:
		return nil
	case len(values) == 0:
		return mismatch("%s is missing", name)
	}
	if value, ok := decodeHeader(values[0]); !ok || len(values) > 1 || !inBody.Is(value) {
		return mismatch("%s differs from the body", name)
	}
	return nil
}

// mirroredName returns the value that Mcp-Name repeats.
func mirroredName(f jsonrpc.Frame) jsondoc.Value {
	switch f.Method() {
	case methodCallTool, methodGetPrompt:
		return f.Params().Get("name")
	case methodRead:
		return f.Params().Get("uri")
	case methodGetTask, methodUpdateTask, methodCancelTask:
		return f.Params().Get("taskId")
	}
	return jsondoc.Value{}
}

func isTraceHeader(name string) bool {
	return name == "Traceparent" || name == "Tracestate" || name == "Baggage"
}

func isParamHeader(h message.Header) bool { return strings.HasPrefix(h.Name, headerParam) }

func forwarded(header http.Header) ([]message.Header, error) {
	var kept []message.Header
	for _, name := range slices.Sorted(maps.Keys(header)) {
		switch values := header[name]; {
		case isTraceHeader(name):
			kept = append(kept, message.Header{Name: name, Value: strings.Join(values, ",")})
		case strings.HasPrefix(name, headerParam):
			value, ok := decodeHeader(values[0])
			if !ok || len(values) > 1 {
				return nil, mismatch("an %s* header is repeated or wrongly encoded", headerParam)
			}
			kept = append(kept, message.Header{Name: name, Value: value})
		}
	}
	return kept, nil
}

// mirror writes the headers that go with a request's final body.
func mirror(header http.Header, req Request) {
	for _, h := range req.Headers {
		if !isTraceHeader(h.Name) {
			h.Value = encodeHeader(h.Value)
		}
		header.Set(h.Name, h.Value)
	}
	if isStateless(req.Frame) {
		header.Set(headerVersion, encodeHeader(meta(req.Frame).Get(metaVersion).Str()))
	} else if req.Version != firstStateless || req.IsResponse() {
		return
	}
	header.Set(headerMethod, encodeHeader(req.Method()))
	if name := mirroredName(req.Frame); name.Exists() {
		header.Set(headerName, encodeHeader(name.Str()))
	}
}

func cutEncoded(value string) (string, bool) {
	inner, ok := strings.CutPrefix(value, encodedPrefix)
	if !ok {
		return "", false
	}
	return strings.CutSuffix(inner, encodedSuffix)
}

func encodeHeader(value string) string {
	_, lookalike := cutEncoded(value)
	unsafe := strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' })
	if lookalike || unsafe || strings.TrimSpace(value) != value {
		return encodedPrefix + base64.StdEncoding.EncodeToString([]byte(value)) + encodedSuffix
	}
	return value
}

func decodeHeader(value string) (string, bool) {
	inner, ok := cutEncoded(value)
	if !ok {
		return value, utf8.ValidString(value)
	}
	decoded, err := base64.StdEncoding.DecodeString(inner)
	return string(decoded), err == nil && utf8.Valid(decoded)
}

// isToken reports whether s is an HTTP token (RFC 9110, section 5.6.2).
func isToken(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
	})
}
