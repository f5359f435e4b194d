package jsondoc

import (
	"bytes"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestIndexIsSmallWhateverTheShape(t *testing.T) {
	const size = 2 << 20
	var keys strings.Builder
	for n := 0; keys.Len() < size; n++ {
		fmt.Fprintf(&keys, `"%x":0,`, n)
	}
	array := func(unit string) string { return "[" + strings.Repeat(unit+",", size/(len(unit)+1)) + "0]" }
	for _, text := range []string{array("1"), array("[]"), array(`""`), array(strings.Repeat("[", 99) + strings.Repeat("]", 99)), "{" + keys.String() + `"":0}`} {
		var before, after runtime.MemStats
		raw := []byte(text)
		runtime.ReadMemStats(&before)
		v := MustParse(raw)
		canonical, err := v.Canonical()
		runtime.ReadMemStats(&after)
		if err != nil || len(canonical) != len(raw) || !bytes.Equal(v.Raw(), raw) {
			t.Errorf("%.20s: read back %d of %d bytes: %v", text, len(canonical), len(raw), err)
		}
		if got := after.TotalAlloc - before.TotalAlloc; got > 10*size {
			t.Errorf("%.20s: allocated %d times its size", text, got/size)
		}
	}
}

// Stored pins and approvals are digests of what jsontext gives.
func FuzzCanonicalAgreesWithJSONText(f *testing.F) {
	for _, seed := range []string{
		`{"b":[-0,-0.0,1.50,1E3,1e999,12345678901234567890123,-7], "a":{"z":null,"":true}}`,
		"{\"\ue000\":1,\"\U0001F600\":2,\"\ud7ff\":3,\"\\uffff\":4,\"a\\u0062\":5,\"a\":6,\"a \":7}",
		"[\"\\ud800\\/\\u001f\\n\",\"<\u2028\x7f\", [ ], { }]",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		v, err := Parse(raw, DefaultDepth)
		if err != nil {
			return
		}
		want := jsontext.Value(bytes.Clone(raw))
		wantErr := want.Canonicalize(jsontext.CanonicalizeRawInts(false), jsontext.AllowInvalidUTF8(true))
		if got, err := v.Canonical(); (err == nil) != (wantErr == nil) || !bytes.Equal(got, want) {
			t.Errorf("got %s, %v; want %s, %v", got, err, want, wantErr)
		}
	})
}
