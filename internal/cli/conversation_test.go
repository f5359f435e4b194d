package cli

import (
	"strings"
	"testing"
)

func TestWhichCommandsContinueAnotherConversation(t *testing.T) {
	for command, want := range map[string]bool{
		"claude": false, "claude -p hello": false, "claude --resume ID": false, "claude --resume=ID": false, "claude -r ID -p go": false,
		"claude -c": true, "claude --continue -p go": true, "claude --resume": true, "claude -r my-title": true,
		"claude --resume ID --fork-session": true,
	} {
		if got := continuesAnother(strings.Fields(command), "ID"); got != want {
			t.Errorf("%s: got %t", command, got)
		}
	}
}
