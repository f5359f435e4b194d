package mcp

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"crosswire/internal/jsondoc"
	"crosswire/internal/wire/jsonrpc"
)

const maxRounds = 32

// converse repeats a call, with the client's answers, until it needs no input.
func (t *toStateless) converse(ctx context.Context, req Request) (jsonrpc.Frame, error) {
	req = t.stamp(req)
	attempt, client := req, req.clientOr(t.client)
	for round := range maxRounds {
		reply, err := t.conn.Call(ctx, attempt)
		result := reply.Result()
		if err != nil || !result.Get("resultType").Is("input_required") {
			return reply, err
		}
		answers, err := gatherInput(ctx, client, result.Get("inputRequests"), round)
		if err != nil {
			return jsonrpc.Frame{}, err
		}
		// With nothing to ask, the server only wants to be called again later.
		if answers == nil && !pause(ctx, min(backoff(round), 2*time.Second)) {
			return jsonrpc.Frame{}, context.Cause(ctx)
		}
		attempt.Frame = withParams(req.Frame, field{"inputResponses", answers}, field{"requestState", result.Get("requestState").Raw()})
		attempt.Frame = withID(attempt.Frame, []byte(ownID))
	}
	return jsonrpc.Frame{}, fmt.Errorf("the server still asked for input after %d rounds", maxRounds)
}

// gatherInput puts each of inputRequests to the client as a question of its own.
func gatherInput(ctx context.Context, client Client, inputRequests jsondoc.Value, round int) ([]byte, error) {
	var answers []field
	for key, input := range inputRequests.Members() {
		method := input.Get("method").Str()
		if capabilityFor(method) == "" {
			return nil, errors.New("the server asked for a kind of input that MCP does not define")
		}
		question := jsonrpc.NewRequest([]byte(ownID), method, input.Get("params").Raw())
		if params := question.Params(); params.Get("mode").Is("url") && !params.Get("elicitationId").Exists() {
			question = withParams(question, text("elicitationId", strconv.Itoa(round)+"-"+key.Str()))
		}
		answer, err := resultOf(client.Ask(ctx, question))
		if err != nil {
			return nil, fmt.Errorf("the server needs an answer to %s, and the client gave none: %s", method, err.Error())
		}
		answers = append(answers, field{key.Str(), answer.Raw()})
	}
	if answers == nil {
		return nil, nil
	}
	return object(answers...), nil
}

// capabilityFor returns the client capability that a question needs, or "".
func capabilityFor(method string) string {
	switch method {
	case methodSample:
		return "sampling"
	case methodElicit:
		return "elicitation"
	case methodListRoots:
		return "roots"
	}
	return ""
}
