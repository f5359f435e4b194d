package guard

import (
	"crosswire/internal/detect/credential"
	"crosswire/internal/detect/track"
	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// maxCredentials bounds the findings of one message.
const maxCredentials = 10_000

// checkLeaks looks for what must stay inside in a message that is leaving.
func (in *Inspection) checkLeaks(c message.Content) {
	if !in.leavesInside() {
		return
	}
	if in.from.labels.Has(message.Private) && in.m.Kind != message.Control {
		source := &message.Source{Peer: in.from.name, Tool: in.m.Tool}
		in.report(finding{Finding: message.Finding{Kind: message.PrivateValue, Type: wholeMessage, Source: source}})
	}
	in.checkValues(c)
	in.checkCredentials(c)
}

// wholeMessage is the Type of a finding on a private sender's own message.
const wholeMessage = "message"

func (in *Inspection) checkValues(c message.Content) {
	if !in.flow.labels().Has(message.Private) {
		return
	}
	if len(in.flow.substrings) > 0 {
		in.checkSubstrings(c)
	}
	result := in.flow.index.Scan(track.Query{Content: c, Receiver: in.to.name, Tail: in.lastTail, MaxDepth: in.policy.config.Limits.EncodingDepth})
	if string(result.Tail) != string(in.lastTail) {
		in.nextTail = result.Tail
	}
	for _, match := range result.Matches {
		source := in.flow.sources[match.Source]
		f := message.Finding{Kind: message.PrivateValue, Type: match.Type, Field: match.Field, Encoding: match.Encoding, Split: match.Split, Source: &source}
		in.reportSecret(f, match.Leaf, match.Header, match.Start, match.End)
	}
	if result.Incomplete != "" {
		in.report(finding{Finding: message.Finding{Kind: message.Uninspectable, Type: result.Incomplete}})
	}
}

func (in *Inspection) checkCredentials(c message.Content) {
	found := 0
	track.Texts(c, in.policy.config.Limits.EncodingDepth, func(leaf jsondoc.Value, header, encoding string, text []byte) {
		for _, match := range findCredentials(leaf, text) {
			if in.flow != nil && in.flow.credentials[issued{in.to.name, in.guard.mark("credential", string(text[match.Start:match.End]))}] {
				continue
			}
			if encoding != "" {
				match.Start, match.End = 0, -1
			}
			if found++; found <= maxCredentials {
				in.reportSecret(message.Finding{Kind: message.Credential, Type: match.Type, Encoding: encoding}, leaf, header, match.Start, match.End)
			}
		}
	})
	if found > maxCredentials {
		in.report(finding{Finding: message.Finding{Kind: message.Uninspectable, Type: "it holds too many credentials to list"}})
	}
}

// reportSecret reports a finding in a leaf or a header. An end of -1 is the leaf's.
func (in *Inspection) reportSecret(f message.Finding, leaf jsondoc.Value, header string, start, end int) {
	if !leaf.Exists() {
		f.Where = "a header"
		if plainName(header) {
			f.Where = "header " + header
		}
		in.report(finding{Finding: f})
		return
	}
	if in.secret == nil {
		in.secret = map[jsondoc.Value]bool{}
	}
	in.secret[leaf] = true
	in.report(finding{Finding: f, leaf: leaf, mask: maskSpan, span: [2]int{start, end}})
}

// credentialsIn returns the credentials that stand plainly in c.
func credentialsIn(c message.Content) map[string]bool {
	found := map[string]bool{}
	for leaf := range c.Body.Leaves() {
		text := leaf.Text()
		for _, match := range findCredentials(leaf, text) {
			found[string(text[match.Start:match.End])] = true
		}
	}
	return found
}

// findCredentials searches a text that stands at leaf, whose key may say that
// it is a secret.
func findCredentials(leaf jsondoc.Value, text []byte) []credential.Match {
	found := credential.Find(text)
	if key := leaf.Key(); len(found) == 0 && key.Exists() {
		if match, ok := credential.Field(key.Str(), text); ok {
			return append(found, match)
		}
	}
	return found
}
