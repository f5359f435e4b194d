package engine

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crosswire/internal/message"
)

// TestThePromise plays the paragraphs of testdata/*.txt. Each starts with a comment that
// names it. A line is a message, as messageOf reads it with \n for a line break, and
// must pass unless it starts with one of these words:
//
//	held RULE      it is held under that rule
//	denied RULE    it is denied
//	approved RULE  it is held, and a person approves it
//	config YAML    this is no message, but more of the config
func TestThePromise(t *testing.T) {
	files := must(filepath.Glob("testdata/*.txt"))
	if len(files) == 0 {
		t.Fatal("no cases")
	}
	for _, file := range files {
		for paragraph := range strings.SplitSeq(strings.TrimSpace(string(must(os.ReadFile(file)))), "\n\n") {
			lines := strings.Split(paragraph, "\n")
			t.Run(strings.TrimPrefix(lines[0], "# "), func(t *testing.T) { playLines(t, lines[1:]) })
		}
	}
}

func playLines(t *testing.T, lines []string) {
	config, configured := strings.CutPrefix(lines[0], "config ")
	if lines = lines[1:]; !configured {
		config, lines = "", append([]string{config}, lines...)
	}
	b := newTable(t, config)
	rules := map[string]string{"recipient": "recipient-from-untrusted", "target": "target-from-untrusted", "private": "private-stays-inside", "secret": "credentials-stay-inside"}
	for _, line := range lines {
		want, words := message.Verdict{Action: message.Allow}, strings.SplitN(line, " ", 3)
		b.approves = words[0] == "approved"
		if action, ok := map[string]message.Action{"held": message.Hold, "approved": message.Hold, "denied": message.Deny}[words[0]]; ok {
			want.Action, want.Rule, line = action, words[1], words[2]
			if rule, ok := rules[want.Rule]; ok {
				want.Rule = rule
			}
		}
		if !strings.Contains(line, `{"`) {
			line = strings.ReplaceAll(line, `\n`, "\n")
		}
		if d := b.play(messageOf(line)); d.Action != want.Action || want.Rule != "" && d.Rule != want.Rule {
			t.Errorf("%s\n\tgot %+v, want %s %s", line, d.Verdict, want.Action, want.Rule)
		}
	}
}
