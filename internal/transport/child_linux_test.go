package transport

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"
)

const asParent = "TRANSPORT_TEST_PARENT"

// beParent starts a child on a thread that then ends, and passes its own input on.
func beParent(t *testing.T) {
	started := make(chan *Child)
	go func() {
		runtime.LockOSThread()
		child, err := StartChild(Command{Args: []string{"sh", "-c", "trap '' TERM; sleep 60 & read word; echo $word >&2; wait"}, Stderr: os.Stderr})
		if err != nil {
			t.Error(err)
		}
		started <- child
	}()
	_, _ = io.Copy((<-started).Stdin, os.Stdin)
}

func TestNoDescendantOutlivesAKilledGateway(t *testing.T) {
	if os.Getenv(asParent) != "" {
		beParent(t)
		return
	}
	// Every descendant holds this pipe, so it ends only when all have.
	held, stderr, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env, parent.Stderr = append(os.Environ(), asParent+"=1"), stderr
	input, err := parent.StdinPipe()
	if err == nil {
		err = parent.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	_ = stderr.Close()
	_, _ = io.WriteString(input, "up\n")
	if line, _ := bufio.NewReader(held).ReadString('\n'); line != "up\n" {
		t.Errorf("the child printed %q", line)
	}
	_ = parent.Process.Kill()
	_ = parent.Wait()
	_ = held.SetReadDeadline(time.Now().Add(20 * time.Second))
	if _, err := io.ReadAll(held); err != nil {
		t.Errorf("a descendant lives: %v", err)
	}
}
