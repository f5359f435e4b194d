//go:build unix

package transport

import (
	"bufio"
	"io"
	"os"
	"strings"
	"testing"
	"time"
)

func TestNoDescendantIsLeft(t *testing.T) {
	for name, script := range map[string]string{
		"the shell ends with its input": "sleep 600 & echo up; cat",
		"all ignore input and signal":   "trap '' TERM; sleep 600 & echo up; wait",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// Every descendant holds this pipe, so it ends only when all have.
			held, stderr, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			child, err := StartChild(Command{Args: []string{"sh", "-c", script}, Stderr: stderr})
			if err != nil {
				t.Fatal(err)
			}
			_ = stderr.Close()
			if line, _ := bufio.NewReader(child.Stdout).ReadString('\n'); line != "up\n" {
				t.Errorf("the child printed %q", line)
			}
			child.Stop()
			_ = held.SetReadDeadline(time.Now().Add(20 * time.Second))
			if _, err := io.ReadAll(held); err != nil {
				t.Errorf("a descendant lives: %v", err)
			}
		})
	}
}

func TestChildGetsOnlyTheEnvironmentItNeeds(t *testing.T) {
	t.Setenv("GATEWAY_TOKEN", "secret")
	for _, inherit := range []bool{false, true} {
		child, err := StartChild(Command{Args: []string{"env"}, Env: map[string]string{"OWN": "1"}, InheritEnv: inherit})
		if err != nil {
			t.Fatal(err)
		}
		out, _ := io.ReadAll(child.Stdout)
		has := func(entry string) bool { return strings.Contains("\n"+string(out), "\n"+entry) }
		if status := child.Stop(); status != "exit status 0" || !has("OWN=1") || !has("PATH=") || has("GATEWAY_TOKEN") != inherit {
			t.Errorf("inherit %v: %s, own %v, path %v, token %v", inherit, status, has("OWN=1"), has("PATH="), has("GATEWAY_TOKEN"))
		}
	}
}
