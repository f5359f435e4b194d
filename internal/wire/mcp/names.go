package mcp

import (
	"slices"

	"crosswire/internal/jsondoc"
	"crosswire/internal/wire/jsonrpc"
)

// The methods that the relay treats specially.
const (
	methodInitialize    = "initialize"
	methodDiscover      = "server/discover"
	methodPing          = "ping"
	methodListTools     = "tools/list"
	methodCallTool      = "tools/call"
	methodListPrompts   = "prompts/list"
	methodGetPrompt     = "prompts/get"
	methodListResources = "resources/list"
	methodListTemplates = "resources/templates/list"
	methodRead          = "resources/read"
	methodSubscribe     = "resources/subscribe"
	methodUnsubscribe   = "resources/unsubscribe"
	methodListen        = "subscriptions/listen"
	methodComplete      = "completion/complete"
	methodSetLevel      = "logging/setLevel"
	methodGetTask       = "tasks/get"
	methodTaskResult    = "tasks/result"
	methodListTasks     = "tasks/list"
	methodCancelTask    = "tasks/cancel"
	methodUpdateTask    = "tasks/update"
	methodSample        = "sampling/createMessage"
	methodElicit        = "elicitation/create"
	methodListRoots     = "roots/list"

	notifyInitialized  = "notifications/initialized"
	notifyCancelled    = "notifications/cancelled"
	notifyProgress     = "notifications/progress"
	notifyLog          = "notifications/message"
	notifyAcknowledged = "notifications/subscriptions/acknowledged"
	notifyUpdated      = "notifications/resources/updated"
	notifyTools        = "notifications/tools/list_changed"
	notifyPrompts      = "notifications/prompts/list_changed"
	notifyResources    = "notifications/resources/list_changed"
	notifyRoots        = "notifications/roots/list_changed"
	notifyElicited     = "notifications/elicitation/complete"
	notifyTaskStatus   = "notifications/tasks/status"
	notifyTasks        = "notifications/tasks"
)

// Methods lists the requests that a client may make, in any revision.
func Methods() []string {
	return []string{
		methodInitialize, methodDiscover, methodPing, methodListTools, methodCallTool, methodListPrompts, methodGetPrompt,
		methodListResources, methodListTemplates, methodRead, methodSubscribe, methodUnsubscribe, methodListen,
		methodComplete, methodSetLevel, methodGetTask, methodTaskResult, methodListTasks, methodCancelTask, methodUpdateTask,
	}
}

// Keys of _meta.
const (
	metaVersion      = "io.modelcontextprotocol/protocolVersion"
	metaCapabilities = "io.modelcontextprotocol/clientCapabilities"
	metaClientInfo   = "io.modelcontextprotocol/clientInfo"
	metaServerInfo   = "io.modelcontextprotocol/serverInfo"
	metaLogLevel     = "io.modelcontextprotocol/logLevel"
	metaSubscription = "io.modelcontextprotocol/subscriptionId"
	metaRelatedTask  = "io.modelcontextprotocol/related-task"
	metaProgress     = "progressToken"
)

// MCP's own error codes.
const (
	codeResourceMissing   = -32002
	codeHeaderMismatch    = -32020
	codeMissingCapability = -32021
	codeVersion           = -32022
)

const (
	lastStateful   = "2025-11-25"
	firstStateless = "2026-07-28"

	ownInfo = `{"name":"crosswire","version":"1"}`
)

// versions lists the revisions that the relay knows, newest first.
var versions = []string{firstStateless, lastStateful, "2025-06-18", "2025-03-26", "2024-11-05"}

// logLevels is in order of rising severity.
var logLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

func isStatefulVersion(version string) bool { return slices.Contains(versions[1:], version) }

func meta(f jsonrpc.Frame) jsondoc.Value { return f.Get("params", "_meta") }

// isStateless reports whether a request belongs to the stateless era, where
// each one names its revision.
func isStateless(f jsonrpc.Frame) bool {
	version := meta(f).Get(metaVersion)
	return version.Exists() && !isStatefulVersion(version.Str())
}

// mayAsk reports whether a server may need input to answer a method.
func mayAsk(method string) bool {
	return method == methodCallTool || method == methodGetPrompt || method == methodRead
}
