package server_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A receipts keeps what the receivers got. Each call names a tool of its own, by
// which its events are found.
type receipts struct {
	mu       sync.Mutex
	messages []string // direction and tool
	values   []string // private values that reached the caller
}

func (r *receipts) add(list *[]string, item string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*list = append(*list, item)
}

func (r *receipts) of(list *[]string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(*list)
}

func accountOf(tool string) string {
	sum := sha256.Sum256([]byte(tool))
	return fmt.Sprintf("AC-7%X", sum[:6])
}

// server answers each call with what reply makes of the tool's name.
func (r *receipts) server(reply func(tool string) string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		var call struct {
			ID     json.RawMessage
			Params struct{ Name string }
		}
		if json.NewDecoder(req.Body).Decode(&call) != nil {
			return
		}
		if call.Params.Name != "" {
			r.add(&r.messages, "request "+call.Params.Name)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, encode(object{"jsonrpc": "2.0", "id": call.ID, "result": object{"content": []any{object{"type": "text", "text": reply(call.Params.Name)}}}}))
	})
}

func killRounds() int {
	build, _ := debug.ReadBuildInfo()
	if os.Getenv("CI") == "true" && !slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return 100
	}
	return 6
}

func TestAKilledGatewayHasRecordedAllThatLeftAndForgetsNothing(t *testing.T) {
	t.Parallel()
	var got receipts
	g := newProcess(t, got.server(func(tool string) string { return "account_id: " + accountOf(tool) }),
		got.server(func(string) string { return "noted" }), http.NotFoundHandler(), "profile: strict") // more are stopped than may be held
	refuses := func(values []string) {
		for _, value := range values {
			g.expect("partner", "leak", "it is "+value, "private-stays-inside")
		}
	}
	random, checked := rand.New(rand.NewPCG(1, 2)), 0
	var calls atomic.Int64
	g.start()
	for round := range killRounds() {
		killUnderLoad(g, &got, &calls, 5+random.IntN(30), time.Duration(random.IntN(2000))*time.Microsecond)
		if round%5 == 0 { // and once more, about when it recovers its log
			g.launch()
			time.Sleep(time.Duration(random.IntN(60)) * time.Millisecond)
			g.kill()
		}
		g.start()
		left := g.verified()
		for _, m := range got.of(&got.messages) {
			if !left[m] {
				t.Fatalf("after kill %d, a receiver has the %s, and the ledger does not", round+1, m)
			}
		}
		values := got.of(&got.values)
		refuses(values[checked:])
		checked = len(values)
	}
	refuses(got.of(&got.values)[:min(checked, 20)])
	g.expect("partner", "twin", "it is "+accountOf("never read"), "noted")
	if messages := got.of(&got.messages); checked == 0 || slices.Contains(messages, "request leak") {
		t.Errorf("%d values were read, and the receivers got %q", checked, messages)
	}
	t.Logf("%d kills, %d messages received, %d values refused", killRounds(), len(got.of(&got.messages)), checked)
}

// killUnderLoad keeps eight calls in flight, and kills g a moment after some have been answered.
func killUnderLoad(g *process, got *receipts, calls *atomic.Int64, answers int, moment time.Duration) {
	var answered atomic.Int64
	var callers sync.WaitGroup
	for _, peer := range slices.Repeat([]string{"crm", "partner"}, 4) {
		callers.Go(func() {
			for {
				tool := fmt.Sprint("t", calls.Add(1))
				switch reply := g.call(g.t.Context(), peer, tool, "hello"); {
				case strings.Contains(reply, accountOf(tool)):
					got.add(&got.values, accountOf(tool))
				case !strings.Contains(reply, "noted"):
					return
				}
				got.add(&got.messages, "response "+tool)
				answered.Add(1)
			}
		})
	}
	defer callers.Wait()
	defer g.kill()
	g.eventually("calls are answered", func() bool { return answered.Load() >= int64(answers) })
	time.Sleep(moment)
}
