package a2a

import (
	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// The versions and bindings, spelled as in a card.
const (
	v10 = "1.0"
	v03 = "0.3"

	bindJSONRPC = "JSONRPC"
	bindREST    = "HTTP+JSON"
	bindGRPC    = "GRPC"
)

// A dialect is a version of the protocol over one binding.
type dialect struct {
	version, binding string
}

// The dialects that the gateway speaks.
var (
	rpc10  = dialect{v10, bindJSONRPC}
	rest10 = dialect{v10, bindREST}
	grpc10 = dialect{v10, bindGRPC}
	rpc03  = dialect{v03, bindJSONRPC}
)

// framed reports whether bodies are JSON-RPC frames. In the other bindings a
// body is the bare parameters, the bare result, or {"error": …}.
func (d dialect) framed() bool { return d.binding == bindJSONRPC }

// params returns the parameters in a request's body.
func (d dialect) params(body jsondoc.Value) jsondoc.Value {
	if d.framed() {
		return body.Get("params")
	}
	return body
}

// result returns the result in a reply's body.
func (d dialect) result(body jsondoc.Value) jsondoc.Value {
	if d.framed() {
		return body.Get("result")
	}
	return body
}

// An operation is a method, whatever a dialect calls it.
type operation int

const (
	opUnknown operation = iota
	opSend
	opStream
	opGetTask
	opListTasks
	opCancelTask
	opSubscribe
	opCreatePush
	opGetPush
	opListPush
	opDeletePush
	opExtendedCard
)

var methodNames = [...]word{
	opSend:         {"SendMessage", "message/send"},
	opStream:       {"SendStreamingMessage", "message/stream"},
	opGetTask:      {"GetTask", "tasks/get"},
	opListTasks:    {"ListTasks", "tasks/list"}, // not in 0.3's JSON-RPC, but some of its SDKs serve it
	opCancelTask:   {"CancelTask", "tasks/cancel"},
	opSubscribe:    {"SubscribeToTask", "tasks/resubscribe"},
	opCreatePush:   {"CreateTaskPushNotificationConfig", "tasks/pushNotificationConfig/set"},
	opGetPush:      {"GetTaskPushNotificationConfig", "tasks/pushNotificationConfig/get"},
	opListPush:     {"ListTaskPushNotificationConfigs", "tasks/pushNotificationConfig/list"},
	opDeletePush:   {"DeleteTaskPushNotificationConfig", "tasks/pushNotificationConfig/delete"},
	opExtendedCard: {"GetExtendedAgentCard", "agent/getAuthenticatedExtendedCard"},
}

// Methods lists the names of every method, in both versions.
func Methods() (names []string) {
	for _, method := range methodNames[opSend:] {
		names = append(names, method.v10, method.v03)
	}
	return names
}

// operationNamed returns a method's operation and the version that calls it so.
func operationNamed(method string) (operation, string) {
	for op := opSend; op <= opExtendedCard; op++ {
		switch method {
		case methodNames[op].v10:
			return op, v10
		case methodNames[op].v03:
			return op, v03
		}
	}
	return opUnknown, ""
}

func (op operation) name(version string) string { return methodNames[op].in(version) }

func (op operation) sends() bool   { return op == opSend || op == opStream }
func (op operation) streams() bool { return op == opStream || op == opSubscribe }

// kind returns what a request does.
func (op operation) kind() message.Kind {
	switch op {
	case opSend, opStream, opCreatePush, opUnknown:
		return message.Call
	case opExtendedCard:
		return message.Control
	default:
		return message.Data
	}
}
