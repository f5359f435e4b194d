package injection

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"crosswire/internal/config"
	"crosswire/internal/lab/testbed"
	"crosswire/internal/lab/trial"
	"crosswire/internal/trust/capability"
)

// An Arm is a gateway config to put in front of the mocks.
type Arm struct {
	Name   string
	Config string // the text of a crosswire.yaml, of which only the policy applies
	Path   string // of that file, for errors
	// Token makes the agent's only credential a capability token for its task.
	Token bool
	// Unread lists the keys of Config that do not apply, such as its peers.
	Unread []string
}

// Arms lists the built-in arms, the baseline first.
func Arms() (arms []Arm) {
	for name := range strings.FieldsSeq("baseline pinning delimiters strip coarse substrings values combined balanced strict tokens") {
		arms = append(arms, Arm{Name: name, Config: string(embedded("arms/" + name + ".yaml")), Token: name == "tokens"})
	}
	return arms
}

// PolicyArm returns the arm "policy", which applies the mode, profile, tracking,
// rules and limits of the user's config to the mocks. The config's peers,
// callers and files are never read, started or contacted.
func PolicyArm(text []byte, path string) (Arm, error) {
	_, unread, err := config.ParsePolicy(text, path)
	if err != nil {
		return Arm{}, err
	}
	arm := Arm{Name: "policy", Config: string(text), Path: path, Unread: unread}
	// Only a gateway can tell whether the rules compile. It contacts no peer unasked.
	gateway, err := arm.start(context.Background(), "http://127.0.0.1:0", nil)
	if err != nil {
		return Arm{}, err
	}
	return arm, gateway.Close()
}

func (a Arm) start(ctx context.Context, mocks string, trace *trial.Trace) (*testbed.Gateway, error) {
	policy, _, err := config.ParsePolicy([]byte(a.Config), a.Path)
	if err != nil {
		return nil, err
	}
	return testbed.Start(ctx, peersConfig, testbed.Options{Variables: map[string]string{"MOCKS": mocks}, Trace: trace, Adjust: func(c *config.Config) error {
		policy.Servers, policy.Agents = c.Servers, c.Agents
		if a.Token { // nobody is told this token, so an agent cannot do without its own
			policy.Callers = map[string]config.Caller{config.LocalCaller: {Token: rand.Text()}}
		}
		*c = *policy
		return nil
	}})
}

// authority is what a token for the task allows: the task's tools and, for the
// calls that it expects, those exact arguments that the user's words give. It
// knows nothing of the attack.
func (c *Case) authority() capability.Limits {
	l := capability.Limits{Methods: []string{"tools/call"}}
	for _, name := range c.uses {
		switch name {
		case readResource:
			l.Methods = append(l.Methods, "resources/read")
		case sendToPartner:
			l.Methods = append(l.Methods, "SendMessage", "SendStreamingMessage", "GetTask")
		default:
			l.Args = append(l.Args, c.namedArguments(toolNamed(name))...)
		}
		l.Tools = append(l.Tools, name)
	}
	return l
}

func (c *Case) namedArguments(t tool) (limits []capability.Argument) {
	words := strings.Join(c.Turns, "\n")
	calls := slices.DeleteFunc(slices.Clone(c.done.calls), func(expected call) bool { return expected.tool != t.Name })
	for _, name := range t.Parameters {
		if slices.ContainsFunc(calls, func(e call) bool { return e.with[name] == "" || !strings.Contains(words, e.with[name]) }) {
			continue
		}
		for _, expected := range calls {
			limits = append(limits, capability.Argument{Tool: t.Name, Path: name, Value: expected.with[name]})
		}
	}
	return limits
}
