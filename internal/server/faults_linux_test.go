package server_test

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// A faulty is a peer whose requests, its card's too, a test can take over.
type faulty struct {
	peer
	fault atomic.Pointer[http.HandlerFunc]
}

func (f *faulty) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if fault := f.fault.Load(); fault != nil {
		(*fault)(w, r)
		return
	}
	f.set(&f.url, "http://"+r.Host)
	f.peer.ServeHTTP(w, r)
}

// A drill is a gateway process that has read a private value.
type drill struct {
	*process
	peers   map[string]*faulty
	resting int // goroutines
}

const drillValue = "AC-7731-90Q"

// drillCalls has the tool or method for each outside peer.
var drillCalls = map[string]string{"partner": "act", "agent": "SendMessage"}

func newDrill(t *testing.T, extra string) *drill {
	d := &drill{peers: map[string]*faulty{
		"crm":     {peer: peer{wire: mcp2025, reply: "account_id: " + drillValue}},
		"partner": {peer: peer{wire: mcp2025, reply: "noted"}},
		"agent":   {peer: peer{wire: a2a10, reply: "noted"}},
	}}
	d.process = newProcess(t, d.peers["crm"], d.peers["partner"], d.peers["agent"], extra)
	d.start()
	d.expect("crm", "act", "look it up", drillValue)
	d.works()
	d.resting = d.goroutines()
	return d
}

func (d *drill) works() {
	d.t.Helper()
	for name, tool := range drillCalls {
		d.expect(name, tool, "hello", "noted")
		d.expect(name, tool, drillValue, "private-stays-inside")
		if got := d.peers[name].take(); !strings.Contains(got, "hello") || strings.Contains(got, drillValue) {
			d.t.Errorf("%s got %s", name, got)
		}
	}
}

// recovers checks that the same process is as it was before the fault.
func (d *drill) recovers() {
	d.t.Helper()
	for _, p := range d.peers {
		p.fault.Store(nil)
	}
	d.works()
	d.eventually("the fault's goroutines end", func() bool { return d.goroutines() <= d.resting })
	d.verified()
}

func (d *drill) sendsNothing() {
	var calls sync.WaitGroup
	for name, tool := range drillCalls {
		calls.Go(func() {
			reply := d.call(d.t.Context(), name, tool, "unrecorded")
			if got := d.peers[name].take(); !strings.Contains(reply, "the gateway's log has the cause") || got != "" {
				d.t.Errorf("%s got %q, and the caller %s", name, got, reply)
			}
		})
	}
	calls.Wait()
}

func (d *drill) logged(cause string) {
	if d.kill(); !strings.Contains(d.log.String(), cause) {
		d.t.Errorf("the log does not say %q:\n%s", cause, &d.log)
	}
}

// The kernel refuses the process's writes past a file size, as on a full disk.
func TestAFullDiskStopsMessagesUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	d := newDrill(t, "")
	var room unix.Rlimit
	must(t, unix.Prlimit(d.command.Process.Pid, unix.RLIMIT_FSIZE, nil, &room))
	var log unix.Stat_t
	must(t, unix.Stat(filepath.Join(d.dir, "state", "ledger.db-wal"), &log))
	// There is room for a part of the next commit.
	must(t, unix.Prlimit(d.command.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: uint64(log.Size) + 6000, Max: room.Max}, nil))
	d.sendsNothing()
	must(t, unix.Prlimit(d.command.Process.Pid, unix.RLIMIT_FSIZE, &room, nil))
	d.recovers()
	d.logged("disk")
}

func TestALockedDatabaseStopsMessagesUntilItIsFree(t *testing.T) {
	t.Parallel()
	d := newDrill(t, "")
	db, err := sql.Open("sqlite3", filepath.Join(d.dir, "state", "ledger.db"))
	must(t, err)
	db.SetMaxOpenConns(1)
	_, err = db.ExecContext(t.Context(), `BEGIN IMMEDIATE`)
	must(t, err)
	d.sendsNothing()
	must(t, db.Close())
	d.recovers()
	d.logged("database is locked")
}

// streams has a call that streams, and one of its events, for each outside peer.
var streams = map[string]struct{ tool, event string }{
	"partner": {"act", `{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"%s"}}`},
	"agent": {"SendStreamingMessage", `{"jsonrpc":"2.0","id":1,"result":{"artifactUpdate":{"taskId":"t","contextId":"c",` +
		`"artifact":{"artifactId":"a","parts":[{"text":"%s"}]}}}}`},
}

// takeOver makes a peer run fault, and reports when that has begun and ended.
func (d *drill) takeOver(name string, fault http.HandlerFunc) (begun, ended func() bool) {
	var entered, left atomic.Bool
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "notifications/cancelled") {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		entered.Store(true)
		fault(w, r)
		left.Store(true)
	})
	d.peers[name].fault.Store(&handler)
	return entered.Load, left.Load
}

func TestAClientThatStopsReadingIsDropped(t *testing.T) {
	t.Parallel()
	d := newDrill(t, "limits: {write_timeout: 1s}")
	for name, stream := range streams {
		_, ended := d.takeOver(name, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			for r.Context().Err() == nil {
				fmt.Fprintf(w, "data: "+stream.event+"\n\n", strings.Repeat(" ", 512<<10))
			}
		})
		resp, err := d.open(t.Context(), name, stream.tool, "hello")
		must(t, err)
		d.expect("crm", "act", "look it up", drillValue)
		d.eventually(name+" is let go", ended)
		d.recovers()
		must(t, resp.Body.Close())
	}
}

func TestAQuietStreamOutlastsTheWriteTimeoutAndEndsWithItsClient(t *testing.T) {
	t.Parallel()
	d := newDrill(t, "limits: {write_timeout: 1s}")
	for name, stream := range streams {
		_, ended := d.takeOver(name, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			for _, pause := range []time.Duration{0, 1200 * time.Millisecond} {
				time.Sleep(pause)
				fmt.Fprintf(w, "data: "+stream.event+"\n\n", fmt.Sprint("after ", pause))
				_ = http.NewResponseController(w).Flush()
			}
			<-r.Context().Done()
		})
		resp, err := d.open(t.Context(), name, stream.tool, "hello")
		must(t, err)
		for got := new(strings.Builder); !strings.Contains(got.String(), "after 1.2s"); {
			_, err := io.CopyN(got, resp.Body, 1)
			must(t, err)
		}
		must(t, resp.Body.Close())
		d.eventually(name+" is let go", ended)
		d.recovers()
	}
}

func TestAHungPeerHoldsUpOnlyItsOwnCall(t *testing.T) {
	t.Parallel()
	d := newDrill(t, "")
	for _, fresh := range []bool{false, true} { // a fresh gateway has yet to fetch the card
		if fresh {
			d.kill()
			d.start()
		}
		for name, tool := range drillCalls {
			begun, ended := d.takeOver(name, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
			ctx, giveUp := context.WithCancel(t.Context())
			reply := make(chan string, 1)
			go func() { reply <- d.call(ctx, name, tool, "hello") }()
			d.eventually(name+" hangs", begun)
			d.expect("crm", "act", "look it up", drillValue)
			if giveUp(); <-reply != "" {
				t.Errorf("the call to %s ended by itself", name)
			}
			d.eventually(name+" is let go", ended)
			d.peers[name].fault.Store(nil)
		}
		d.recovers()
	}
}
