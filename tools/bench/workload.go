//go:build linux

package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
)

const (
	kb = 1 << 10
	mb = 1 << 20
)

// A workload is one kind of call. Every call carries other text, since the
// gateway does not store the same result twice.
type workload struct {
	name     string
	calls    int
	protocol string // "mcp" or "a2a"
	// flow, if set, sends the calls to an outside peer, after that many bytes of
	// private records have been read. Otherwise the peer is private and untrusted.
	flow     int
	argument sample
	result   sample
	events   int  // if set, the result comes this many times, in a stream
	gzip     bool // the result is compressed
}

// A sample is about size bytes from a corpus.
type sample struct {
	corpus func() []string
	size   int
}

func workloads() []workload {
	var (
		records  = corpus(record)
		private  = corpus(sentence(1, latin))
		foreign  = corpus(sentence(2, cyrillic))
		public   = corpus(sentence(3, latin))
		encoded  = corpus(func(r *rand.Rand) string { return nested(sentence(3, latin)(r), 3) })
		nearMiss = corpus(func(r *rand.Rand) string { return fmt.Sprintf("AC-%05dZ%05d, ", r.IntN(1e5), r.IntN(1e5)) })
		short    = sample{public, 50}
	)
	reads := func(name string, calls int, result sample) workload {
		return workload{name: name, calls: calls, protocol: name[:3], argument: short, result: result}
	}
	sends := func(name string, calls int, argument sample) workload {
		return workload{name: name, calls: calls, protocol: "mcp", flow: mb, argument: argument, result: short}
	}
	return []workload{
		reads("mcp-1KB", 4800, sample{records, kb}),
		reads("mcp-64KB", 480, sample{records, 64 * kb}),
		reads("mcp-1MB", 48, sample{records, mb}),
		reads("mcp-10MB", 6, sample{records, 10 * mb}),
		reads("mcp-prose-1KB", 4800, sample{private, kb}),
		reads("mcp-prose-64KB", 480, sample{private, 64 * kb}),
		reads("mcp-prose-1MB", 48, sample{private, mb}),
		reads("mcp-cyrillic-64KB", 480, sample{foreign, 64 * kb}),
		{name: "mcp-argument-64KB", calls: 480, protocol: "mcp", argument: sample{public, 64 * kb}, result: short},
		reads("mcp-nested-100KB", 48, sample{encoded, 100 * kb}),
		reads("mcp-nested-1MB", 6, sample{encoded, mb}),
		{name: "mcp-gzip-1MB", calls: 24, protocol: "mcp", argument: short, result: sample{records, mb}, gzip: true},
		{name: "mcp-gzip-10MB", calls: 3, protocol: "mcp", argument: short, result: sample{records, 10 * mb}, gzip: true},
		reads("a2a-1KB", 4800, sample{records, kb}),
		reads("a2a-64KB", 480, sample{records, 64 * kb}),
		{name: "a2a-stream-20x1KB", calls: 288, protocol: "a2a", argument: short, result: sample{private, kb}, events: 20},
		sends("outside-1KB", 960, sample{public, kb}),
		{name: "outside-1KB-flow-10MB", calls: 960, protocol: "mcp", flow: 10 * mb, argument: sample{public, kb}, result: short},
		sends("outside-1MB", 12, sample{public, mb}),
		sends("outside-10MB", 3, sample{public, 10 * mb}),
		sends("outside-nested-100KB", 24, sample{encoded, 100 * kb}),
		sends("outside-nested-1MB", 3, sample{encoded, mb}),
		sends("outside-near-100KB", 24, sample{nearMiss, 100 * kb}),
		sends("outside-near-1MB", 3, sample{nearMiss, mb}),
	}
}

// text returns the sample numbered n, as the inside of a JSON string.
func (s sample) text(n int) string {
	pieces, r := s.corpus(), rand.New(rand.NewPCG(uint64(n), 0))
	var text strings.Builder
	text.Grow(s.size + kb)
	for text.Len() < s.size {
		text.WriteString(pieces[r.IntN(len(pieces))])
	}
	return text.String()
}

// corpus returns invented pieces of text, escaped for JSON, made on first use.
func corpus(piece func(*rand.Rand) string) func() []string {
	return sync.OnceValue(func() []string {
		r, pieces := rand.New(rand.NewPCG(1, 2)), make([]string, 60_000)
		for i := range pieces {
			quoted, _ := json.Marshal(piece(r)) // a string always encodes
			pieces[i] = string(quoted[1 : len(quoted)-1])
		}
		return pieces
	})
}

func record(r *rand.Rand) string {
	given, family := word(r, names, 0), word(r, names, 1)
	return fmt.Sprintf(`{"name":"%s %s","email":"%s.%s@example.com","phone":"+1 415 555 %04d","account_id":"AC-%05d-%05d","status":"active","note":"%s"}`+"\n",
		capital(given), capital(family), given, family, r.IntN(1e4), r.IntN(1e5), r.IntN(1e5), sentence(1, latin)(r))
}

func capital(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

// A script is a language's short words, and syllables for invented ones.
type script struct{ short, syllables []string }

var (
	latin    = script{strings.Fields("the of and to in is for with that on as by"), strings.Fields("ba ce di fo gu ha ki lo mu na pe ri so tu va we")}
	cyrillic = script{strings.Fields("и в не на с что по как из за от до"), strings.Fields("ба ве ги до жу за ки ло му на пе ри со ту фа ше")}
	names    = script{nil, strings.Fields("an sen bel cor dra el fin gor hal is jun kel mar nor ol ric")}
)

// word ends in its topic's syllable, so that topics share only short words.
func word(r *rand.Rand, s script, topic int) (w string) {
	for range 2 + r.IntN(2) {
		w += s.syllables[r.IntN(len(s.syllables))]
	}
	return w + s.syllables[topic]
}

func sentence(topic int, s script) func(*rand.Rand) string {
	return func(r *rand.Rand) string {
		words := make([]string, 6+r.IntN(8))
		for i := range words {
			if words[i] = s.short[r.IntN(len(s.short))]; r.IntN(5) < 3 {
				words[i] = word(r, s, topic)
			}
		}
		return strings.Join(words, " ") + ". "
	}
}

func nested(text string, depth int) string {
	for range depth {
		text = base64.StdEncoding.EncodeToString([]byte(text))
	}
	return text + ", "
}
