package engine

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crosswire/internal/config"
	"crosswire/internal/engine/check"
	"crosswire/internal/engine/flow"
	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

const peers = `
state: unused
servers:
  crm:    {command: [x], labels: [private]}
  web:    {command: [x], labels: [untrusted]}
  mail:   {command: [x], labels: [outside]}
  files:  {command: [x], labels: [mutating]}
  hub:    {command: [x], labels: [private], tools: {post: {labels: [outside]}}}
  people: {command: [x], mask: [EMAIL_ADDRESS], screen: true}
  notes:  {command: [x], trust_annotations: true}
  fetch:  {command: [x], labels: [untrusted, outside], tools: {"post*": {labels: [mutating]}}}
  inbox:  {command: [x], labels: [private, untrusted], tools: {"send*": &sends {labels: [outside, mutating]}, "reply*": *sends, "share*": *sends, "delete*": {labels: [mutating]}}}
  github: {command: [x], labels: [untrusted], tools: {"*_issue*": *sends, "*_branch": {labels: [mutating]}, push_files: {labels: [mutating]}}}
  plain:  {command: [x]}
  shop:   {command: [x], labels: [private, outside, mutating]}
  social: {command: [x], labels: [private, outside]}
  bank:   {command: [x], labels: [outside, mutating], tools: {"wire_*": {targets: [counterpart]}, log: {targets: []}, "close_*": {hide: true}}}
agents:
  desk: {url: "http://127.0.0.1:1", labels: [private, untrusted, outside, mutating]}
  partner: {url: "http://127.0.0.1:1", labels: [untrusted, outside]}
`

func policyOf(t *testing.T, extra string) *Policy {
	t.Helper()
	file := filepath.Join(t.TempDir(), "crosswire.yaml")
	must(0, os.WriteFile(file, []byte(peers+extra), 0o600))
	return must(NewPolicy(must(config.Load(file, func(string) (string, bool) { return "", false }))))
}

// messageOf reads "peer > body" as a call and "peer < body" as a result. The peer may
// be followed by ".tool" and "@conversation". A body
// that is no JSON object is prose. The wire is none that the checks could know.
func messageOf(line string) *message.Message {
	fields := strings.SplitN(line, " ", 3)
	body := fields[2]
	if !strings.HasPrefix(body, "{") { // a list stands in a text, as tools return it
		body = fmt.Sprintf(`{"words":%s}`, jsondoc.Quote(body))
	}
	m := &message.Message{Caller: message.Caller{Name: "local", Flow: "local"}, Peer: fields[0], Protocol: "test", Tool: "act", Direction: message.Response}
	m.Body = jsondoc.MustParse([]byte(body))
	m.Framing = func(leaf jsondoc.Value) bool { return leaf.Key().Is("envelope") }
	m.Role = func(leaf jsondoc.Value) message.Role {
		return map[string]message.Role{"words": message.Prose, "ticket": message.Handle, "attachment": message.File}[leaf.Key().Str()]
	}
	if route, conversation, ok := strings.Cut(m.Peer, "@"); ok {
		m.Peer, m.Caller.Flow = route, "local/"+conversation
	}
	if peer, tool, ok := strings.Cut(m.Peer, "."); ok {
		m.Peer, m.Tool = peer, tool
	}
	if fields[1] == ">" {
		m.Direction, m.Kind, m.Arguments = message.Request, message.Call, m.Body
	}
	return m
}

// A table plays messages through Decide alone, and keeps what a Gate would store.
type table struct {
	policy   *Policy
	flows    map[string]*flow.Flow
	facts    check.Facts
	tails    map[string][]byte
	asked    map[string]jsondoc.Value // the latest arguments of each tool
	approves bool                     // a person approves what is held
}

func newTable(t *testing.T, extra string) *table {
	keys := flow.NewKeys(func(purpose string, parts ...[]byte) [32]byte {
		return sha256.Sum256(append([]byte(purpose), bytes.Join(parts, []byte{0})...))
	})
	return &table{policy: policyOf(t, extra), flows: map[string]*flow.Flow{}, facts: check.Facts{Keys: keys}, tails: map[string][]byte{}, asked: map[string]jsondoc.Value{}}
}

func (b *table) flowNamed(name string) *flow.Flow {
	return cmp.Or(b.flows[name], flow.New(b.facts.Keys))
}

func (b *table) play(m *message.Message) *Decision {
	b.facts.Tail, b.facts.Secrets = b.tails[m.Peer], b.flowNamed(check.SecretsFlow(m.Caller.Flow))
	b.facts.Stores = nil
	if route := must(check.RouteOf(m, b.policy.config, false)); route.ReadsStore(m) {
		b.facts.Stores = b.flowNamed(check.StoresFlow)
	}
	if m.Direction == message.Request {
		b.asked[m.Peer+m.Tool] = m.Arguments
	} else {
		m.Asked = b.asked[m.Peer+m.Tool]
	}
	d := must(Decide(m, b.flowNamed(m.Caller.Flow), b.policy, b.facts))
	if d.Leaves() || d.Observed || b.approves && d.Action == message.Hold {
		for _, block := range d.Blocks {
			next := b.flowNamed(block.Flow).Extend()
			must(0, next.Add(block))
			b.flows[block.Flow] = next.Flow()
		}
		if d.Tail.Next != nil {
			b.tails[m.Peer] = d.Tail.Next
		}
	}
	return d
}
