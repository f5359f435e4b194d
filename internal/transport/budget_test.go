package transport

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func admitted(b *Budget, body io.Reader, length int, encoding string) (*http.Request, func()) {
	r := &http.Request{Body: io.NopCloser(body), ContentLength: int64(length), Header: http.Header{"Content-Encoding": {encoding}}}
	return b.Admit(httptest.NewRecorder(), r)
}

func wantLimit(t *testing.T, err error, name string) {
	t.Helper()
	if _, ok := LimitStatus(err); !ok || !strings.Contains(err.Error(), name) {
		t.Errorf("the error is %v, want one that names %s", err, name)
	}
}

func TestRequestsShareOneBudget(t *testing.T) {
	b, large := NewBudget(1<<20, time.Minute), bytes.Repeat([]byte("0123456789"), 100_000)
	first, answered := admitted(b, bytes.NewReader(large), len(large), "")
	if got, err := ReadRequest(first, 2<<20); err != nil || !bytes.Equal(got, large) {
		t.Fatalf("the first body gives %d bytes, %v", len(got), err)
	}
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	_, _ = z.Write(large)
	_ = z.Close()
	for encoding, body := range map[string][]byte{"": large, "gzip": zipped.Bytes()} {
		for _, signed := range []bool{false, true} {
			r, done := admitted(b, bytes.NewReader(body), len(body), encoding)
			var err error
			if signed {
				_, err = PeekRequest(r, 2<<20)
			}
			if err == nil {
				_, err = ReadRequest(r, 2<<20)
			}
			wantLimit(t, err, "limits.bodies_size")
			done()
		}
	}
	_, err := NewLineReader(bytes.NewReader(large), 2<<20).Under(b, nil).Next()
	wantLimit(t, err, "limits.bodies_size")
	small, done := admitted(b, bytes.NewReader(large[:60_000]), 60_000, "")
	if _, err := ReadRequest(small, 2<<20); err != nil {
		t.Errorf("a small body is refused: %v", err)
	}
	done()
	if answered(); b.Used() != 0 {
		t.Errorf("%d bytes are never given back", b.Used())
	}
}

func TestADeclaredLengthTakesNoBudget(t *testing.T) {
	b := NewBudget(64<<20, time.Minute)
	in, out := io.Pipe()
	r, done := admitted(b, in, 31<<20, "")
	defer done()
	go func() {
		_, _ = out.Write(make([]byte, 1000))
		_ = out.CloseWithError(fmt.Errorf("%d bytes are taken", b.Used()))
	}()
	if _, _ = ReadRequest(r, 32<<20); r.Body.(*requestBody).err.Error() != "0 bytes are taken" {
		t.Error(r.Body.(*requestBody).err)
	}
}

func TestRepliesAreTimedOnlyOnceTheyHaveBegun(t *testing.T) {
	whole := func(r *http.Response) error { _, err := ReadResponse(r, 8<<20); return err }
	event := func(r *http.Response) error { _, err := NewEventReader(r.Body, 8<<20).Next(); return err }
	part := func(r *http.Response) error { _, err := ReadPart(r.Body, 4, false, 8<<20); return err }
	block := strings.Repeat("x", 100<<10)
	for name, c := range map[string]struct {
		read    func(*http.Response) error
		pause   time.Duration
		pieces  []string
		stalled bool
	}{
		"slow tool":       {whole, time.Hour, []string{" ", "\n", "{}"}, false},
		"slow link":       {whole, 20 * time.Second, []string{block, block, block, block}, false},
		"stall":           {whole, time.Minute, []string{"{", "}"}, true},
		"trickle":         {whole, 20 * time.Second, []string{block, "x", "x", "x"}, true},
		"quiet stream":    {event, time.Hour, []string{": hi\n\n", ": hi\n", "event: message\n", "data: {}\n\n"}, false},
		"stalled event":   {event, time.Minute, []string{"data: " + block, "\n\n"}, true},
		"unended event":   {event, time.Minute, []string{"data: {}\n", "\n"}, true},
		"trickling frame": {part, 20 * time.Second, []string{"a", "b", "c", "d"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := NewBudget(8<<20, 30*time.Second)
				in, out := io.Pipe()
				go func() {
					for _, piece := range c.pieces {
						time.Sleep(c.pause)
						_, _ = io.WriteString(out, piece)
					}
					_ = out.Close()
				}()
				ctx, exchange := b.Begin(t.Context())
				resp := &http.Response{Body: in, ContentLength: -1}
				Watch(ctx, resp)
				if err := c.read(resp); c.stalled {
					wantLimit(t, err, "limits.body_timeout")
				} else if err != nil {
					t.Error(err)
				}
				if _ = resp.Body.Close(); (b.Used() > 0) != (name == "slow link") {
					t.Errorf("%d bytes are kept until the caller is answered", b.Used())
				}
				if exchange.End(); b.Used() != 0 {
					t.Errorf("%d bytes are never given back", b.Used())
				}
				time.Sleep(5 * time.Hour) // for the writer to end
			})
		})
	}
}

func BenchmarkReadRequest(b *testing.B) {
	budget := NewBudget(256<<20, time.Minute)
	for _, size := range []int{1 << 10, 31 << 20} {
		body := make([]byte, size)
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				r, done := admitted(budget, bytes.NewReader(body), size, "")
				if _, err := ReadRequest(r, 32<<20); err != nil {
					b.Fatal(err)
				}
				done()
			}
		})
	}
}
