package a2a

import (
	"time"

	"crosswire/internal/jsondoc"
	"crosswire/internal/transport"
	"crosswire/internal/wire/jsonrpc"
)

// maxFixedDepth is how deep the protocol's own words go: to a key of a file, in a part
// of a listed task.
const maxFixedDepth = 10

// isFraming reports whether a leaf is one of the protocol's own words, in a
// place where the protocol puts such words.
func isFraming(leaf jsondoc.Value) bool {
	holder := leaf.Parent()
	if leaf.IsKey() {
		return fixedKeys[string(leaf.Text())] != "" && isFixedPlace(holder)
	}
	key := leaf.Name()
	if holder.Kind() == jsondoc.Array {
		key = holder.Name()
	}
	return isErrorInfo(key, leaf) || isFixedValue(fixedKeys[string(key)], leaf) && isFixedPlace(holder)
}

func isFixedValue(key string, v jsondoc.Value) bool {
	var ok bool
	switch key {
	case "jsonrpc":
		ok = v.Is("2.0")
	case "id", "historyLength", "pageSize":
		ok = jsonrpc.IsCounter(v)
	case "method":
		op, _ := operationNamed(v.Str())
		ok = op != opUnknown
	case "code":
		n, _ := v.Int()
		_, ok = kindWhere(func(k errorKind) bool { return int64(k.code) == n || int64(k.http) == n })
	case "role":
		_, ok = wordIn(roles, v)
	case "state", "status":
		if _, ok = wordIn(states, v); !ok {
			_, ok = kindWhere(func(k errorKind) bool { return v.Is(k.status) })
		}
	case "kind":
		_, ok = wordIn(eventKinds, v)
		ok = ok || v.Is("text") || v.Is("file") || v.Is("data")
	case "mediaType", "mimeType", "acceptedOutputModes":
		ok = transport.IsCommonMediaType(v.Str())
	case "timestamp":
		if v.Parent().Key().Is("status") && len(v.Raw()) <= len(`"2006-01-02T15:04:05.999999999+07:00"`) {
			_, err := time.Parse(time.RFC3339, v.Str())
			ok = err == nil
		}
	}
	return ok
}

// isFixedPlace reports whether only fixed keys lead to v.
func isFixedPlace(v jsondoc.Value) bool {
	for range maxFixedDepth {
		if !v.Parent().Exists() {
			return true
		}
		if v.Key().Exists() {
			if name := fixedKeys[string(v.Name())]; name == "" || freeForm(name) {
				return false
			}
		}
		v = v.Parent()
	}
	return false
}

// isErrorInfo reports whether v is a fixed value in the details of an error.
func isErrorInfo(key []byte, v jsondoc.Value) bool {
	var ok bool
	switch string(key) {
	case "@type":
		ok = v.Is(errorInfoType)
	case "domain":
		ok = v.Is(errorDomain)
	case "reason":
		_, ok = kindWhere(func(k errorKind) bool { return v.Is(k.reason) })
	}
	return ok && v.Parent().Parent().Parent().Key().Is("error")
}
