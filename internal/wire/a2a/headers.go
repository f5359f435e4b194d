package a2a

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"crosswire/internal/message"
	"crosswire/internal/wire/jsonrpc"
)

const (
	versionHeader       = "A2A-Version"
	extensionsHeader    = "A2A-Extensions"
	oldExtensionsHeader = "X-A2A-Extensions"
)

// The only headers that are forwarded.
var (
	extensionHeaders = []string{extensionsHeader, oldExtensionsHeader}
	requestHeaders   = []string{extensionsHeader, oldExtensionsHeader, "Traceparent", "Tracestate", "Baggage"}
)

var knownVersion = regexp.MustCompile(`^[01]\.\d{1,2}(\.\d{1,2})?$`)

// readHeaders takes the version and what is to be forwarded from a request.
func (c *call) readHeaders(header http.Header, query url.Values) error {
	c.headers = pick(header, requestHeaders)
	c.version = header.Get(versionHeader)
	for _, name := range slices.Sorted(maps.Keys(query)) {
		for _, value := range query[name] {
			switch {
			case strings.EqualFold(name, versionHeader):
				c.version = value
			case !strings.EqualFold(name, "access_token"): // a caller's credential, by RFC 6750
				c.query = append(c.query, message.Header{Name: name, Value: value})
			}
		}
	}
	if c.version != "" && !knownVersion.MatchString(c.version) {
		return jsonrpc.Errorf(codeVersion, "this A2A-Version is not supported; use 1.0 or 0.3")
	}
	return nil
}

func pick(header http.Header, names []string) []message.Header {
	var picked []message.Header
	for _, name := range names {
		for _, value := range header.Values(name) {
			picked = append(picked, message.Header{Name: name, Value: value})
		}
	}
	return picked
}

func addHeaders(to http.Header, headers []message.Header) {
	for _, h := range headers {
		to.Add(h.Name, h.Value)
	}
}

// headersIn returns headers with the extensions under the name that a version
// gives them, for a message that was translated into it.
func headersIn(version string, headers []message.Header) []message.Header {
	headers = slices.Clone(headers)
	for i, h := range headers {
		if slices.Contains(extensionHeaders, h.Name) {
			headers[i].Name = extensionsHeader
			if version == v03 {
				headers[i].Name = oldExtensionsHeader
			}
		}
	}
	return slices.Compact(headers)
}

// askedVersion returns the version that a request names, or 0.3 if it names none.
func askedVersion(req *http.Request) string {
	return versionOf(cmp.Or(req.URL.Query().Get(versionHeader), req.Header.Get(versionHeader)))
}

// versionOf returns the version that a header or a card means.
func versionOf(text string) string {
	switch major, _, _ := strings.Cut(text, "."); major {
	case "", "0":
		return v03
	case "1":
		return v10
	}
	return text
}
