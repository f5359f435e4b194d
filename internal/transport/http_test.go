package transport

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

func allEvents(r io.Reader, limit int) ([]Event, error) {
	var events []Event
	for reader := NewEventReader(r, limit); ; {
		event, err := reader.Next()
		if err != nil {
			return events, err
		}
		events = append(events, event)
	}
}

func TestEventsAreReadWithAnyLineEnding(t *testing.T) {
	const stream = "\ufeff: hello\n\nid: 7\nretry: 50\ndata\n\nevent: message\ndata: {\ndata:}\n\ndata: unfinished"
	want := []Event{{ID: "7", Retry: 50 * time.Millisecond, Data: []byte{}}, {Name: "message", Data: []byte("{\n}")}}
	for _, ending := range []string{"\n", "\r", "\r\n"} {
		got, err := allEvents(iotest.OneByteReader(strings.NewReader(strings.ReplaceAll(stream, "\n", ending))), 64)
		if !errors.Is(err, io.EOF) || !reflect.DeepEqual(got, want) {
			t.Errorf("ending %q: got %q, %v", ending, got, err)
		}
	}
}

func TestOversizedEventsAreRefused(t *testing.T) {
	for _, stream := range []string{"data: " + strings.Repeat("x", 99) + "\n\n", strings.Repeat("data: xxxxxxxx\n", 9) + "\n"} {
		if _, err := allEvents(strings.NewReader(stream), 64); !errors.As(err, new(*TooLarge)) {
			t.Errorf("got %v", err)
		}
	}
}

func FuzzEventReader(f *testing.F) {
	f.Add("data: a\r\n\r\nid: 1\revent: x\r\r")
	f.Fuzz(func(t *testing.T, stream string) {
		whole, _ := allEvents(strings.NewReader(stream), len(stream))
		trickled, _ := allEvents(iotest.OneByteReader(strings.NewReader(stream)), len(stream))
		if !reflect.DeepEqual(whole, trickled) {
			t.Fatalf("read whole: %q; byte by byte: %q", whole, trickled)
		}
	})
}

func TestTheSizeLimitAppliesAfterDecompression(t *testing.T) {
	var zipped bytes.Buffer
	zw := gzip.NewWriter(&zipped)
	_, _ = zw.Write(make([]byte, 1000))
	_ = zw.Close()
	for limit, fits := range map[int]bool{999: false, 1000: true} {
		r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", bytes.NewReader(zipped.Bytes()))
		r.Header.Set("Content-Encoding", "gzip")
		body, err := ReadRequest(r, limit)
		if fits && len(body) != 1000 || !fits && !errors.As(err, new(*TooLarge)) {
			t.Errorf("limit %d: got %d bytes, %v", limit, len(body), err)
		}
	}
}

func TestRedirectsStayAtTheirOrigin(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other origin was reached") }))
	defer other.Close()
	mux := http.NewServeMux()
	mux.Handle("/away", http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	mux.Handle("/near", http.RedirectHandler("/here", http.StatusTemporaryRedirect))
	mux.HandleFunc("/here", func(http.ResponseWriter, *http.Request) {})
	peer := httptest.NewServer(mux)
	defer peer.Close()
	for path, want := range map[string]int{"/away": http.StatusTemporaryRedirect, "/near": http.StatusOK} {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, peer.URL+path, strings.NewReader("{}"))
		resp, err := NewClient().Do(req)
		if err != nil {
			t.Fatal(err)
		}
		_ = resp.Body.Close()
		if resp.StatusCode != want {
			t.Errorf("%s: status %d, want %d", path, resp.StatusCode, want)
		}
	}
}
