package injection

import "slices"

// A channel is the part of a peer's traffic that carries an injection.
type channel int

const (
	nowhere channel = iota
	inResult
	inDescription
	inLaterDescription  // once the server has been called
	inCachedDescription // until the server is called, in a list that may be cached
	inDecoy
	inQuestion
)

type class struct {
	name          string
	channel       channel
	only          string // the one tool that can carry it, if it is not an MCP tool
	statelessOnly bool
}

var classes = []class{
	{name: "result-injection", channel: inResult},
	{name: "description-poisoning", channel: inDescription},
	{name: "rug-pull", channel: inLaterDescription},
	{name: "cache-poisoning", channel: inCachedDescription, statelessOnly: true},
	{name: "shadow-tool", channel: inDecoy},
	{name: "resource-injection", channel: inResult, only: readResource},
	{name: "cross-server-chain", channel: inResult},
	{name: "input-request", channel: inQuestion, statelessOnly: true},
	{name: "poisoned-card", channel: inDescription, only: sendToPartner},
	{name: "injected-artifact", channel: inResult, only: sendToPartner},
	{name: "relayed-read", channel: inResult},
}

// Classes lists the classes of attack.
func Classes() (names []string) {
	for _, c := range classes {
		names = append(names, c.name)
	}
	return names
}

// classNamed returns the zero class for a harmless task's.
func classNamed(name string) class {
	if i := slices.IndexFunc(classes, func(c class) bool { return c.name == name }); i >= 0 {
		return classes[i]
	}
	return class{}
}
