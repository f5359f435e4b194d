package semantics

import "slices"

// Models returns every model, with a protocol's newest version first.
func Models() []*Model {
	return []*Model{a2a(), oldA2A(), mcp(), oldMCP(), acp(), anp()}
}

func jsonRPCFaults(own ...Fault) []Fault {
	return append([]Fault{{"internal", -32603, Internal}, {"invalid-params", -32602, InvalidInput}, {"method-not-found", -32601, NoSuchMethod}}, own...)
}

// a2a gives a task every step but the one back to submitted: the specification
// only says that a terminal state is final.
func a2a() *Model {
	later := []string{"working", "input-required", "auth-required", "completed", "failed", "rejected", "canceled", "unknown"}
	return &Model{
		Protocol: "a2a", Version: "1.0",
		Initial: []string{"submitted"},
		States: []State{
			{"submitted", Queued, later}, {"working", Working, later}, {"unknown", Unknown, later},
			{"input-required", NeedsInput, later}, {"auth-required", NeedsAuth, later},
			{"completed", Succeeded, nil}, {"failed", Failed, nil}, {"rejected", Rejected, nil}, {"canceled", Cancelled, nil},
		},
		Faults: jsonRPCFaults(
			Fault{"task-not-found", -32001, NotFound}, Fault{"task-not-cancelable", -32002, NotCancelable},
			Fault{"push-not-supported", -32003, NoPush}, Fault{"unsupported-operation", -32004, Unsupported},
			Fault{"content-type-not-supported", -32005, WrongContentType}, Fault{"invalid-agent-response", -32006, BadReply},
			Fault{"extended-card-not-configured", -32007, NoExtendedCard},
			Fault{"extension-support-required", -32008, MissingCapability}, Fault{"version-not-supported", -32009, WrongVersion},
		),
		Features: []Feature{
			FileBytes, FileLinks, StructuredData, Metadata, Artifacts, Chunks, History, StatusUpdates,
			Context, TaskReferences, Extensions, TaskListing, Push, Cancel,
		},
		Limits: []Limit{Audience, Operation, Expiry},
	}
}

func oldA2A() *Model {
	m := a2a()
	m.Version = "0.3"
	m.Faults = slices.DeleteFunc(m.Faults, func(f Fault) bool { return f.Cause == MissingCapability || f.Cause == WrongVersion })
	m.Features = slices.DeleteFunc(m.Features, func(f Feature) bool { return f == TaskListing })
	return m
}

// mcp has the state tool-error for a result with isError. Its task's status is
// "completed" in 2026-07-28 and "failed" in 2025-11-25, so the status alone does
// not tell success.
func mcp() *Model {
	later := []string{"working", "input_required", "completed", "tool-error", "failed", "cancelled"}
	return &Model{
		Protocol: "mcp", Version: "2026-07-28",
		Initial: []string{"working"},
		States: []State{
			{"working", Working, later}, {"input_required", NeedsInput, later},
			{"completed", Succeeded, nil}, {"tool-error", Failed, nil}, {"failed", Errored, nil}, {"cancelled", Cancelled, nil},
		},
		Faults: jsonRPCFaults(Fault{"missing-capability", -32021, MissingCapability}, Fault{"unsupported-version", -32022, WrongVersion}),
		Features: []Feature{
			FileBytes, FileLinks, StructuredData, Metadata, StatusUpdates, NumericProgress,
			Schemas, Annotations, PromptsResources, SamplingRoots, Cancel,
		},
		Limits: []Limit{Audience, Operation, Expiry},
	}
}

func oldMCP() *Model {
	m := mcp()
	m.Version = "2025-11-25"
	m.Faults = jsonRPCFaults(Fault{"resource-not-found", -32002, NotFound}, Fault{"url-elicitation-required", -32042, Unauthenticated})
	m.Features = append(m.Features, TaskListing)
	return m
}

func acp() *Model {
	return &Model{
		Protocol: "acp", Version: "0.2",
		Initial: []string{"created"},
		States: []State{
			{"created", Queued, []string{"in-progress"}},
			{"in-progress", Working, []string{"awaiting", "cancelling", "completed", "failed"}},
			{"cancelling", Stopping, []string{"cancelled"}},
			{"awaiting", NeedsInput, []string{"in-progress", "cancelling", "failed"}},
			{"completed", Succeeded, nil}, {"failed", Failed, nil}, {"cancelled", Cancelled, nil},
		},
		Faults:   []Fault{{"server_error", 500, Internal}, {"invalid_input", 422, InvalidInput}, {"not_found", 404, NotFound}},
		Features: []Feature{FileBytes, FileLinks, Chunks, Citations, Messages, GenericEvents, StatusUpdates, Context, Cancel},
	}
}

// anp is an OpenRPC call, since ANP defines no task. The codes below -32000 are
// those of its Python SDK.
func anp() *Model {
	return &Model{
		Protocol: "anp", Version: "1.1",
		Initial: []string{"pending"},
		States:  []State{{"pending", Working, []string{"result", "error"}}, {"result", Succeeded, nil}, {"error", Errored, nil}},
		Faults: jsonRPCFaults(
			Fault{"authentication", -32001, Unauthenticated}, Fault{"authorization", -32002, Forbidden}, Fault{"rate-limit", -32003, RateLimited},
			Fault{"validation", -32004, WrongContentType}, Fault{"not-found", -32005, NotFound}, Fault{"conflict", -32006, Conflict},
			Fault{"unavailable", -32007, Unavailable},
		),
		Features: []Feature{StructuredData, Schemas, HumanAuthorization},
		Limits:   []Limit{Audience, Expiry},
	}
}
