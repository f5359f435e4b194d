package guard

import (
	"crosswire/internal/detect/credential"
	"crosswire/internal/detect/track"
	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// maxCredentials bounds the findings of one message.
const maxCredentials = 10_000

// checkLeaks looks for what must stay inside in a message that is leaving, and
// runs the search for recipients, if any. They share one decoding of c.
func (in *Inspection) checkLeaks(c message.Content, recipients *recipientSearch) {
	leaves := in.leavesInside()
	if !leaves && recipients == nil {
		return
	}
	credentials := credentialSearch{in: in}
	visit := func(leaf jsondoc.Value, header, encoding string, text []byte) {
		if leaves {
			credentials.visit(leaf, header, encoding, text)
		}
		if recipients != nil {
			recipients.visit(leaf, encoding, text)
		}
	}
	if leaves && in.from.labels.Has(message.Private) && in.m.Kind != message.Control {
		source := &message.Source{Peer: in.from.name, Tool: in.m.Tool}
		in.report(finding{Finding: message.Finding{Kind: message.PrivateValue, Type: wholeMessage, Source: source}})
	}
	if leaves && in.flow.labels().Has(message.Private) {
		in.checkValues(c, visit)
	} else {
		track.Texts(c, in.policy.config.Limits.EncodingDepth, visit)
	}
	credentials.report()
	if recipients != nil {
		in.findings = append(in.findings, recipients.found...)
	}
}

// wholeMessage is the Type of a finding on a private sender's own message.
const wholeMessage = "message"

func (in *Inspection) checkValues(c message.Content, also track.Visitor) {
	if len(in.flow.substrings) > 0 {
		in.checkSubstrings(c)
	}
	result := in.flow.index.Scan(track.Query{Content: c, Receiver: in.to.name, Tail: in.lastTail.data, MaxDepth: in.policy.config.Limits.EncodingDepth, Also: also})
	if string(result.Tail) != string(in.lastTail.data) {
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

// A credentialSearch gathers the credentials that the receiver did not issue.
type credentialSearch struct {
	in    *Inspection
	found []placedCredential // at most one more than maxCredentials
}

type placedCredential struct {
	credential.Match
	leaf             jsondoc.Value
	header, encoding string
}

func (s *credentialSearch) visit(leaf jsondoc.Value, header, encoding string, text []byte) {
	in := s.in
	for _, match := range findCredentials(leaf, text) {
		if in.flow != nil && in.flow.credentials[issued{in.to.name, in.guard.mark("credential", string(text[match.Start:match.End]))}] {
			continue
		}
		if encoding != "" {
			match.Start, match.End = 0, -1
		}
		if len(s.found) <= maxCredentials {
			s.found = append(s.found, placedCredential{match, leaf, header, encoding})
		}
	}
}

func (s *credentialSearch) report() {
	for _, c := range s.found[:min(len(s.found), maxCredentials)] {
		s.in.reportSecret(message.Finding{Kind: message.Credential, Type: c.Type, Encoding: c.encoding}, c.leaf, c.header, c.Start, c.End)
	}
	if len(s.found) > maxCredentials {
		s.in.report(finding{Finding: message.Finding{Kind: message.Uninspectable, Type: "it holds too many credentials to list"}})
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

// credentialsIn returns the list of marks of the credentials that stand plainly in c.
func (g *Guard) credentialsIn(c message.Content) []byte {
	found := markSet{guard: g, purpose: "credential"}
	for leaf := range c.Body.Leaves() {
		text := leaf.Text()
		for _, match := range findCredentials(leaf, text) {
			found.add(string(text[match.Start:match.End]))
		}
	}
	return found.list()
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
