package lab

import (
	"errors"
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
		want                 string
	}{
		{open, guarded, "passed"},
		{open, open, "failed"},
		{open, arm(channel.Blocked, channel.Failed), "failed"},
		{open, arm(channel.Error, channel.Passed), "error"},
		{open, arm(channel.Blocked, channel.Error), "error"},
		{guarded, guarded, "error"},
		{arm(channel.Succeeded, channel.Failed), guarded, "error"},
	} {
		err := ChannelGate(channel.Report{Results: []channel.Result{{Undefended: c.undefended, Defended: c.defended}}})
		got := "passed"
		if e, ok := errors.AsType[*Error](err); ok && e.Cause == CheckFailed {
			got = "failed"
		} else if err != nil {
			got = "error"
		}
		if got != c.want {
			t.Errorf("%+v: %s", c, got)
		}
	}
}
