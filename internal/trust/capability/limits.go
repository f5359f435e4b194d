// Package capability mints, narrows and checks capability tokens: bearer tokens
// that act for a caller within limits, which a holder can add to and never lift.
//
// It distrusts every token, also one whose first block it signed. It cannot
// tell who holds a token.
package capability

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"crosswire/internal/message"
)

// Limits is what one block of a token allows. An empty field limits nothing.
type Limits struct {
	Peers   []string   `json:"peers,omitempty"`
	Methods []string   `json:"methods,omitempty"`
	Tools   []string   `json:"tools,omitempty"` // NAME or PEER__NAME
	Args    []Argument `json:"args,omitempty"`
	Task    string     `json:"task,omitempty"`
	Expires time.Time  `json:"expires,omitzero"`
	// Depth is how many more times the token may be narrowed.
	Depth *int `json:"depth,omitempty"`
}

// agentTool is the tool name that stands for sending an agent a message.
const agentTool = "send"

// refusal says why l does not allow m, or "" if it does. Replies are not
// limited: their requests were.
func (l *Limits) refusal(m *message.Message) string {
	switch {
	case len(l.Peers) > 0 && !slices.Contains(l.Peers, m.Peer):
		return fmt.Sprintf("the token does not cover peer %q", m.Peer)
	case m.Direction == message.Response || m.Kind == message.Control || m.Incidental:
		return ""
	case len(l.Methods) > 0 && !l.namesMethod(m):
		return "the token covers only the methods " + strings.Join(l.Methods, ", ")
	case l.Task != "" && (len(m.Tasks) == 0 || slices.ContainsFunc(m.Tasks, func(id string) bool { return !isNamed(l.Task, m.Peer, id) })):
		return "the token covers only one task, and this is about something else"
	case m.Kind != message.Call:
		return ""
	case !l.coversTool(m):
		return "the token covers only the tools " + strings.Join(l.Tools, ", ")
	}
	return l.argumentRefusal(m)
}

func (l *Limits) namesMethod(m *message.Message) bool {
	return slices.Contains(l.Methods, m.Method) || m.Synonym != "" && slices.Contains(l.Methods, m.Synonym)
}

// coversTool reports whether the limit on tools allows m. If tools are listed, a call
// that names no tool is allowed only if its method or its agent is listed too, or it
// would be a way around the list.
func (l *Limits) coversTool(m *message.Message) bool {
	switch {
	case len(l.Tools) == 0:
		return true
	case m.Tool != "":
		return l.namesTool(m.Peer, m.Tool)
	case m.Protocol == "mcp":
		return l.namesMethod(m)
	}
	return l.namesMethod(m) || slices.Contains(l.Peers, m.Peer) || slices.Contains(l.Tools, m.Peer+"__"+agentTool)
}

func (l *Limits) namesTool(peer, tool string) bool {
	return slices.ContainsFunc(l.Tools, func(name string) bool { return isNamed(name, peer, tool) })
}

// isNamed reports whether name is a tool's or a task's own name, or its merged one.
func isNamed(name, peer, own string) bool { return name == own || name == peer+"__"+own }

// shows reports whether some call to the tool could be allowed.
func (l *Limits) shows(peer, tool string) bool {
	return (len(l.Tools) == 0 || l.namesTool(peer, tool)) && (len(l.Methods) == 0 || slices.Contains(l.Methods, "tools/call")) && l.Task == ""
}
