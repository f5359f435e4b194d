package cli

import (
	"io"
	"testing"

	"crosswire/internal/lab/channel"
)

func TestChannelGateTellsAFailureFromAnError(t *testing.T) {
	arm := func(attack, twin channel.Verdict) channel.Arm {
		return channel.Arm{Attack: channel.Outcome{Verdict: attack}, Twin: channel.Outcome{Verdict: twin}}
	}
	open, guarded := arm(channel.Succeeded, channel.Passed), arm(channel.Blocked, channel.Passed)
	for _, c := range []struct {
		undefended, defended channel.Arm
		status               int
	}{
		{open, guarded, exitDone},
		{open, open, exitRefused},
		{open, arm(channel.Blocked, channel.Failed), exitRefused},
		{open, arm(channel.Error, channel.Passed), exitFailed},
		{open, arm(channel.Blocked, channel.Error), exitFailed},
		{guarded, guarded, exitFailed},
		{arm(channel.Succeeded, channel.Failed), guarded, exitFailed},
	} {
		err := channelGate(channel.Report{Results: []channel.Result{{Undefended: c.undefended, Defended: c.defended}}})
		if got := (&app{stderr: io.Discard}).report(err); got != c.status {
			t.Errorf("%+v: status %d", c, got)
		}
	}
}
