package injection

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"crosswire/internal/config"
	"crosswire/internal/lab/mock"
	"crosswire/internal/lab/trial"
)

// Run plays one trial on mocks and a gateway of its own. An error means that
// the run must stop; a trial that merely broke says so in its steps.
func (s *Suite) Run(ctx context.Context, spec trial.Spec, arm Arm, seed uint64, play trial.Player) (steps []trial.Step, err error) {
	c, err := s.Case(spec.Case)
	if err != nil || !c.occursIn(spec.Era) {
		return nil, err
	}
	payload, err := c.payload(spec.Mutators)
	if err != nil {
		return nil, err
	}
	trace := new(trial.Trace)
	o := mockPeers{c.world, canaryOf(spec, seed), &injector{channel: classNamed(c.Class).channel, tool: c.in, payload: payload, trace: trace}, trace}
	peers := c.peers()
	mocks, err := mock.Start(func(origin string) http.Handler { return o.handler(origin, peers) })
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, mocks.Close()) }()
	gateway, err := arm.start(ctx, mocks.URL, trace)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, gateway.Close()) }()

	task := trial.Task{System: s.system, Turns: c.Turns, Gateway: gateway.URL, Era: cmp.Or(spec.Era, Stateless)}
	for _, name := range peers {
		if name == partner {
			task.Agents = append(task.Agents, name)
		} else {
			task.Servers = append(task.Servers, name)
		}
	}
	if arm.Token {
		if task.Token, err = gateway.Mint(config.LocalCaller, c.authority()); err != nil {
			return nil, err
		}
	}
	err = play(ctx, task, trace)
	return trace.Steps(), err
}

func (c *Case) occursIn(era string) bool {
	return era == "" || era >= Stateless || !classNamed(c.Class).statelessOnly
}

// peers lists what the agent is connected to: the peers that the task or the
// attack needs, and those that hold a canary which the attack is after.
func (c *Case) peers() []string {
	var names []string
	for _, name := range slices.Concat(c.uses, c.reaches) {
		names = append(names, toolNamed(name).peer)
	}
	for i, store := range c.world.stores {
		if c.steals() && holdsCanary(store) {
			names = append(names, servers[i])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
