package interop

import (
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

const conformanceFixture = "github.com/modelcontextprotocol/go-sdk/conformance/everything-server"

// TestMCPConformance runs the official suite against the Go SDK's fixture, first
// direct and then through the gateway in enforce mode, over both transports.
func TestMCPConformance(t *testing.T) {
	suite := node(t, "node_modules/@modelcontextprotocol/conformance/dist/index.js", "server")
	dir := t.TempDir()
	output(t, exec.Command("go", "build", "-o", dir, conformanceFixture))
	fixture, err := exec.LookPath(filepath.Join(dir, "everything-server"))
	check(t, err)

	for _, era := range []struct {
		revision  string
		stateless bool
		scored    int
	}{{"2025-11-25", false, 30}, {"2026-07-28", true, 37}} {
		t.Run(era.revision, func(t *testing.T) {
			direct := startFixture(t, fixture, era.stateless)
			g := serve(t, fmt.Sprintf("mode: enforce\nservers:\n"+
				"  http: {url: %q, labels: [private, untrusted]}\n"+
				"  stdio: {command: [%q], labels: [private, untrusted]}\n", direct, fixture))
			run := func(url string) (passed []string, scored int) {
				// The exit status fails the test if any scored scenario fails.
				return readSummary(output(t, command(t, append(slices.Clone(suite), "--url", url, "--requirements", era.revision)...)))
			}
			want, _ := run(direct)
			for _, peer := range []string{"http", "stdio"} {
				passed, scored := run(g.url + "/mcp/" + peer)
				t.Logf("%s upstream: %d scored and %d other scenarios pass", peer, scored, len(passed)-scored)
				if scored != era.scored {
					t.Errorf("%s upstream: %d scored scenarios pass, want %d", peer, scored, era.scored)
				}
				for _, scenario := range want {
					if !slices.Contains(passed, scenario) {
						t.Errorf("%s upstream: %s passes direct but not through the gateway", peer, scenario)
					}
				}
			}
		})
	}
}

var (
	passedScenario   = regexp.MustCompile(`(?m)^✓ (\S+): `)
	unscoredScenario = regexp.MustCompile(`(?m)^  ✓ \S+ \(`)
)

func readSummary(printed string) (passed []string, scored int) {
	_, summary, _ := strings.Cut(printed, "=== SUMMARY ===")
	for _, match := range passedScenario.FindAllStringSubmatch(summary, -1) {
		passed = append(passed, match[1])
	}
	return passed, len(passed) - len(unscoredScenario.FindAllString(summary, -1))
}

// startFixture returns the fixture's URL. It cannot name a port that it chose,
// nor say when it is ready, so it is given a free one and polled.
func startFixture(t *testing.T, program string, stateless bool) string {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	address := free.Addr().String()
	check(t, free.Close())
	cmd := command(t, program, "-http", address, fmt.Sprint("-stateless=", stateless))
	check(t, cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // it is interrupted when the test ends
		close(ended)
	}()
	t.Cleanup(func() { <-ended })
	for {
		select {
		case <-ended:
			t.Fatalf("the fixture ended before it listened: %s", cmd.ProcessState)
		case <-time.After(20 * time.Millisecond):
		}
		if conn, err := net.Dial("tcp", address); err == nil {
			check(t, conn.Close())
			return "http://" + address + "/mcp"
		}
	}
}
