package mcp

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime"
	"strings"
	"testing"
)

func TestAReplyAfterJunkIsAnswered(t *testing.T) {
	s := newPuppet(t, "stdio")
	c := newRig(t, s.peer).client("stdio")
	c.shakeHands(s)
	const result = `{"content":[{"type":"text","text":"a \"} { \\"}]}`
	for _, junk := range []string{"progress 50%\r", "...", "\x1b[2K", `{"done":50}`, `a "{ `, strings.Repeat("50%\r", 30_000)} {
		c.send(toolCall("1", "{}"))
		h := s.next()
		h.say(junk + resultFrame(h.id(), result))
		wantSame(t, c.next(), resultFrame("1", result))
	}
	c.send(toolCall("2", "{}"))
	h := s.next()
	h.say("50%\r" + resultFrame(h.id(), `{"a":1,"a":2}`))
	wantText(t, c.next(), "cannot be read")
}

func TestAFrameThatALogLineQuotesIsNotTaken(t *testing.T) {
	s := newPuppet(t, "stdio")
	c := newRig(t, s.peer).client("stdio")
	c.shakeHands(s)
	c.send(toolCall("1", "{}"))
	h := s.next()
	h.say("received: " + h.text)
	h.say("sending: " + resultFrame(h.id(), `{"quoted":true}`))
	h.reply("{}")
	wantSame(t, c.next(), resultFrame("1", "{}"))
}

func TestAFloodOfStandardErrorIsRateLimited(t *testing.T) {
	for _, raw := range []bool{false, true} {
		var logged logBuffer
		printed := newChildLog(slog.New(slog.NewTextHandler(&logged, nil)), nil)
		if raw {
			printed.raw = &logged
		}
		for range 1000 {
			fmt.Fprint(printed, strings.Repeat("some noise from a server\n", 200))
		}
		if text := logged.String(); len(text) > 4*logBurst || !strings.Contains(text, "some noise") || !strings.Contains(text, "rate-limited") {
			t.Errorf("the log has %d bytes, and ends in %q", len(text), text[max(len(text)-200, 0):])
		}
	}
}

func TestClosingBothPipesEndsACallThatNeverWould(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows shows a closed pipe only at the next write")
	}
	s := newPuppet(t, "stdio")
	g := newRig(t, s.peer)
	in, clientIn := io.Pipe()
	clientOut, out, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = out.Close() }()
	done := make(chan error, 1)
	go func() { done <- ServeStdio(t.Context(), g.backend, alice, in, out, g.limits, g.log) }()
	fmt.Fprintln(clientIn, request("0", methodInitialize, initializeParams))
	s.expect(methodInitialize)
	_, _ = clientIn.Close(), clientOut.Close()
	if err := await(t, done); err != nil {
		t.Error(err)
	}
	await(t, s.ended)
}

func FuzzCutFrame(f *testing.F) {
	f.Add("50%\r", `a "} { \`)
	f.Add(`{"a":"\`, "")
	f.Fuzz(func(t *testing.T, before, text string) {
		cutFrame([]byte(before))
		quoted, _ := json.Marshal(text)
		want := resultFrame("1", `{"text":`+string(quoted)+`}`)
		if junk, frame := cutFrame([]byte(before + want)); before != "" && (string(junk) != before || string(frame) != want) {
			t.Errorf("the line is cut into %q and %q", junk, frame)
		}
	})
}
