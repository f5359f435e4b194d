package mcp

import (
	"bytes"
	"regexp"
	"strconv"

	"crosswire/internal/jsondoc"
	"crosswire/internal/wire/jsonrpc"
)

const (
	// Substitute ids count from firstSpare, far from any client's, and stay
	// small enough for jsonrpc.IsCounter.
	firstSpare = 9_000_000
	spareCount = 1_000_000
	// ownID is the id of the relay's own requests. It always gets a substitute.
	ownID = `"crosswire"`

	maxSafeInteger = 1<<53 - 1
)

// idKey is the same for every spelling of an id or a progress token. It is ""
// for a number that a peer may round, and for anything that is no id.
func idKey(v jsondoc.Value) string {
	if v.Kind() == jsondoc.String {
		return `"` + v.Str()
	}
	if n, ok := v.Int(); ok && n >= -maxSafeInteger && n <= maxSafeInteger {
		return strconv.FormatInt(n, 10)
	}
	return ""
}

// An idTable holds the ids in use on one wire. Its owner locks it.
type idTable[T any] struct {
	entries map[string]T
	spares  int
}

// add files entry under id, or under a substitute if id is taken or may not
// survive the trip. It returns the key and the JSON text to send.
func (t *idTable[T]) add(id jsondoc.Value, entry T) (key string, raw []byte) {
	if t.entries == nil {
		t.entries = map[string]T{}
	}
	key, raw = idKey(id), id.Raw()
	for _, taken := t.entries[key]; taken || key == "" || string(raw) == ownID; _, taken = t.entries[key] {
		key = strconv.Itoa(firstSpare + t.spares%spareCount)
		raw = []byte(key)
		t.spares++
	}
	t.entries[key] = entry
	return key, raw
}

const (
	scalarPattern = `(?:"(?:[^"\\]|\\.)*"|[-+.\w]+)`
	memberPattern = `\s*"\w+"\s*:\s*` + scalarPattern + `\s*`
	idPattern     = `\s*"id"\s*:\s*(` + scalarPattern + `)\s*`
)

var (
	leadingID     = regexp.MustCompile(`^\s*\{(?:` + memberPattern + `,)*?` + idPattern + `[,}]`)
	trailingID    = regexp.MustCompile(`,` + idPattern + `(?:,` + memberPattern + `)*\}\s*$`)
	leadingMethod = regexp.MustCompile(`^\s*\{(?:` + memberPattern + `,)*?\s*"(?:method|params)"\s*:`)
)

// salvage reads what it can from the two ends of a frame that did not parse, so
// that whoever waits for it can be told. Nothing it returns is forwarded.
func salvage(raw []byte) (id jsondoc.Value, hasMethod bool) {
	const edge = 1024
	head, tail := raw[:min(len(raw), edge)], raw[max(0, len(raw)-edge):]
	match := leadingID.FindSubmatch(head)
	if match == nil {
		match = trailingID.FindSubmatch(tail)
	}
	if match != nil {
		v, _ := jsondoc.Parse(bytes.Clone(match[1]), 1)
		if v.Kind() == jsondoc.String || v.Kind() == jsondoc.Number {
			id = v
		}
	}
	return id, leadingMethod.Match(head)
}

// parse reads a frame from either side.
func parse(raw []byte, depth int) (jsonrpc.Frame, error) {
	f, err := jsonrpc.Parse(raw, depth)
	if err == nil && !f.IsResponse() && f.Get("id").Kind() == jsondoc.Null {
		err = jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, `invalid JSON-RPC message: a request's "id" must not be null`)
	}
	return f, err
}
