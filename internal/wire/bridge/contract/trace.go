package contract

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/jsonrpc"
)

// LossesKey is the key in a message's metadata under which its losses stand.
const LossesKey = "crosswire/losses"

// streamFraming matches the lines of an event stream that hold no message.
var streamFraming = regexp.MustCompile(`^(|:.*|(event|id|retry):.*)$`)

// ReadTrace reads what a caller of the contract's bridge received: a message on
// each line, as JSON or as an event stream's data.
func (c *Contract) ReadTrace(r io.Reader, file string) (trace []Observation, err error) {
	limits := message.DefaultLimits()
	lines, n := bufio.NewScanner(r), 1
	lines.Buffer(nil, limits.MessageBytes)
	for ; lines.Scan(); n++ {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if streamFraming.Match(line) {
			continue
		}
		m, err := jsondoc.Parse(bytes.TrimPrefix(line, []byte("data:")), limits.JSONDepth)
		if err != nil || m.Kind() != jsondoc.Object {
			return nil, fmt.Errorf("%s:%d: this line is not one JSON message", file, n)
		}
		o := c.observe(m)
		if o.Line, o.Losses = n, lossesIn(m); o.State != "" || o.Fault != "" || o.Losses != nil {
			trace = append(trace, o)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("%s:%d: %w", file, n, err)
	}
	if len(trace) == 0 {
		return nil, fmt.Errorf("%s holds no state or fault of %s", file, c.To)
	}
	return trace, nil
}

func (c *Contract) observe(m jsondoc.Value) (o Observation) {
	result := m.Get("result")
	code, failed := m.Get("error", "code").Int()
	switch {
	case c.to.Protocol == "acp":
		run := cmp.Or(m.Get("run"), m)
		return Observation{Task: run.Get("run_id").Str(), State: run.Get("status").Str(), Fault: cmp.Or(m.Get("error"), m).Get("code").Str()}
	case failed && code == jsonrpc.CodeRefused:
		return o
	case failed:
		if f := c.to.FaultOf(int(code)); int64(f.Code) == code {
			return Observation{Fault: f.Name}
		}
		return Observation{Fault: strconv.FormatInt(code, 10)}
	case c.to.Protocol == "a2a":
		return observeA2A(cmp.Or(result, m))
	case c.to.Protocol == "mcp":
		return observeMCP(cmp.Or(result.Get("task"), result, m.Get("params")))
	case result.Exists():
		o.State = "result"
	}
	return o
}

func observeA2A(result jsondoc.Value) Observation {
	task := cmp.Or(result.Get("task"), result.Get("statusUpdate"), result)
	state := strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(task.Get("status", "state").Str(), "TASK_STATE_")), "_", "-")
	if state == "unspecified" {
		state = "unknown"
	} else if result.Get("message").Exists() || result.Get("kind").Is("message") {
		state = "completed"
	}
	return Observation{Task: cmp.Or(task.Get("taskId").Str(), task.Get("id").Str()), State: state}
}

func observeMCP(v jsondoc.Value) Observation {
	o := Observation{Task: v.Get("taskId").Str(), State: v.Get("status").Str()}
	switch result := cmp.Or(v.Get("result"), v); {
	case string(result.Get("isError").Raw()) == "true":
		o.State = "tool-error"
	case result.Get("resultType").Is("input_required"):
		o.State = "input_required"
	case o.State == "" && result.Get("content").Exists():
		o.State = "completed"
	}
	return o
}

// ReadLoss returns what one item of a list under LossesKey claims.
func ReadLoss(item jsondoc.Value) message.Loss {
	return message.Loss{Kind: message.LossKind(item.Get("kind").Str()), Feature: item.Get("feature").Str(), Hop: item.Get("hop").Str()}
}

// lossesIn gathers the losses under every LossesKey in v, each once.
func lossesIn(v jsondoc.Value) (losses []message.Loss) {
	seen := map[message.Loss]bool{}
	var walk func(jsondoc.Value)
	walk = func(v jsondoc.Value) {
		for item := range v.Get(LossesKey).Elems() {
			if loss := ReadLoss(item); !seen[loss] {
				seen[loss], losses = true, append(losses, loss)
			}
		}
		for _, member := range v.Members() {
			walk(member)
		}
		for item := range v.Elems() {
			walk(item)
		}
	}
	walk(v)
	return losses
}
