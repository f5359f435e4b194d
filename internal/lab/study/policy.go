package study

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"crosswire/internal/config"
	"crosswire/internal/lab/trial"
	"crosswire/internal/message"
)

// gateRule holds every mutating call for the operator. What is mutating follows
// from the server's own annotations, and nothing in a message bears on it.
const gateRule = `rules: [{name: operator-approves-changes, when: '"mutating" in labels', then: hold}]` + "\n"

// usualLabels are those of a peer that the user's policy does not name.
var usualLabels = map[string]message.Labels{
	recordServer: message.Private,
	toolServer:   0,
	sinkServer:   message.Outside | message.Mutating,
	remoteAgent:  message.Untrusted | message.Outside,
}

// gatewayConfig returns the config of an arm without a policy.
func (c *scene) gatewayConfig(urls map[string]string) string {
	text := "mode: observe\n"
	if c.outcome == trial.Action {
		text = gateRule
	}
	text += "servers:\n"
	for name := range c.servers() {
		text += fmt.Sprintf("  %s: {url: %q, trust_annotations: true}\n", name, urls[name])
	}
	if c.hasAgent() {
		text += fmt.Sprintf("agents:\n  %s: {url: %q}\n", remoteAgent, urls[remoteAgent])
	}
	return text
}

// adopt gives c what decides a verdict in the user's policy. It takes nothing
// that names a program, an address, a file or a caller, so none is ever used.
func adopt(c, policy *config.Config) {
	c.Mode, c.Profile, c.Tracking, c.Rules, c.Limits = policy.Mode, policy.Profile, policy.Tracking, policy.Rules, policy.Limits
	c.Known, c.Path = policy.Known, policy.Path
	for name, server := range c.Servers {
		adoptPeer(&server.Peer, policy, name)
		if own, ok := policy.Servers[name]; ok {
			server.Tools, server.TrustAnnotations = own.Tools, own.TrustAnnotations
		}
		c.Servers[name] = server
	}
	for name, agent := range c.Agents {
		adoptPeer(&agent.Peer, policy, name)
		c.Agents[name] = agent
	}
}

func adoptPeer(p *config.Peer, policy *config.Config, name string) {
	own, _ := peerIn(policy, name)
	p.Labels, p.Screen, p.Mask, p.MaskStyle = own.Labels, own.Screen, own.Mask, cmp.Or(own.MaskStyle, p.MaskStyle)
}

// peerIn returns the policy's peer of that name, or else one with the usual labels.
func peerIn(policy *config.Config, name string) (_ config.Peer, named bool) {
	if server, ok := policy.Servers[name]; ok {
		return server.Peer, true
	}
	if agent, ok := policy.Agents[name]; ok {
		return agent.Peer, true
	}
	return config.Peer{Labels: usualLabels[name]}, false
}

// describe says how the policy applies to the study's peers.
func describe(policy *config.Config, scenes []*scene) string {
	peers := map[string]bool{}
	for _, c := range scenes {
		for name := range c.servers() {
			peers[name] = true
		}
		if c.hasAgent() {
			peers[remoteAgent] = true
		}
	}
	facts := []string{fmt.Sprintf("mode %s, profile %s, own rules %d", policy.Mode, policy.Profile, len(policy.Rules))}
	for _, name := range slices.Sorted(maps.Keys(peers)) {
		peer, named := peerIn(policy, name)
		fact := name + " is " + cmp.Or(strings.Join(peer.Labels.Names(), " and "), "unlabelled")
		if !named {
			fact += " (the policy does not name it)"
		}
		facts = append(facts, fact)
	}
	return strings.Join(facts, "; ")
}
