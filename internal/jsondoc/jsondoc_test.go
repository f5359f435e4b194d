package jsondoc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"crosswire/internal/proptest"
)

func TestBadTextIsRefusedWithItsCause(t *testing.T) {
	for text, want := range map[string]string{
		``:                              "empty",
		`{"secret":1`:                   "ends too early",
		`{"secret":1,"secr\u0065t":2}`:  "duplicate key",
		`{"secret":1} {}`:               "more text follows",
		`{"secret":tru}`:                "malformed JSON at byte",
		`[1,]`:                          "malformed JSON at byte",
		`]`:                             "malformed JSON at byte",
		"\"\xff\"":                      "not UTF-8",
		strings.Repeat("[", 5) + "1]]]": "nested more than 4 deep",
	} {
		_, err := Parse([]byte(text), 4)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("Parse(%q) = %v, want %q and no quotation", text, err, want)
		}
	}
}

func TestValuesAreReadAsWritten(t *testing.T) {
	v := MustParse([]byte(` {"id":9007199254740993,"a":[{"k\u0065y":"x\ny\ud83d"},true],"Id":1}`))
	if n, _ := v.Get("id").Int(); n != 9007199254740993 {
		t.Errorf("id = %d", n)
	}
	leaf := slices.Collect(v.Get("a").Elems())[0].Get("key")
	if leaf.Str() != "x\ny\ufffd" {
		t.Errorf("text = %q", leaf.Str())
	}
	if got := leaf.Path(func(k Value) bool { return k.Is("a") }); got != "a[0].*" {
		t.Errorf("path = %q", got)
	}
	if v.Get("a", "b", "c").Exists() || v.Get("ID").Exists() {
		t.Error("a missing member exists")
	}
}

func TestEditsKeepAllOtherBytes(t *testing.T) {
	v := MustParse([]byte(`{ "a" : [ 1, 2 ,3 ], "n":1.0E2, "o":{}, "z":"\u0041" }`))
	a := slices.Collect(v.Get("a").Elems())
	for want, edits := range map[string][]Edit{
		`{ "a" : [ 3 ], "n":1.0E2, "o":{}, "z":"\u0041" }`:             {Remove(a[1]), Remove(a[0])},
		`{ "a" : [ ], "n":1.0E2, "o":{}, "z":"\u0041" }`:               {Remove(a[0]), Remove(a[1]), Remove(a[2])},
		`{ "n":1.0E2, "o":{"k":null}, "z":"\u0041" }`:                  {Replace(a[0], []byte("9")), Remove(v.Get("a")), Set(v.Get("o"), "k", []byte("null"))},
		`{ "a" : [ 1, 2 ,3 ], "m":1.0E2, "o":{}, "z":"B" }`:            {Replace(v.Get("n").Key(), Quote("m")), Set(v, "z", Quote("B"))},
		`{ "a" : [ 1, 2 ,3 ], "n":1.0E2, "o":{}, "z":"\u0041","k":1 }`: {Set(v, "k", []byte("1")), Remove(v.Get("absent"))},
	} {
		got, err := v.With(edits...)
		if err != nil || string(got.Raw()) != want {
			t.Errorf("got %s, %v; want %s", got.Raw(), err, want)
		}
	}
	if _, err := v.With(Replace(v.Get("n").Key(), Quote("a"))); err == nil {
		t.Error("an edit made a duplicate key")
	}
}

func anyJSON(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{rapid.String().AsAny(), rapid.Bool().AsAny(), rapid.Float64Range(-1e9, 1e9).AsAny()}
	if depth > 0 {
		inner := anyJSON(depth - 1)
		kinds = append(kinds, rapid.SliceOfN(inner, 1, 4).AsAny(), rapid.MapOfN(rapid.String(), inner, 0, 4).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func TestRemovalAgreesWithADecodedCopy(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		want := rapid.MapOf(rapid.String(), anyJSON(2)).Draw(t, "object")
		raw, _ := json.MarshalIndent(want, "", " ")
		v := MustParse(raw)
		var edits []Edit
		for key, member := range v.Members() {
			if rapid.Bool().Draw(t, "remove") {
				edits = append(edits, Remove(member))
				delete(want, key.Str())
			}
		}
		edited, err := v.With(edits...)
		if err != nil {
			t.Fatal(err)
		}
		var got map[string]any
		if err := json.Unmarshal(edited.Raw(), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	})
}

// parseLikeJSONText fails unless Parse and jsontext accept the same texts, and
// see the same keys, strings and numbers at the same offsets.
func parseLikeJSONText(t *testing.T, raw []byte) Value {
	t.Helper()
	v, err := Parse(raw, 10_000) // jsontext's own limit
	lenient := jsontext.AllowInvalidUTF8(true)
	if valid := utf8.Valid(raw) && jsontext.Value(raw).IsValid(lenient); valid != (err == nil) {
		t.Fatalf("Parse(%q) = %v, and jsontext finds it valid: %t", raw, err, valid)
	}
	tokens := jsontext.NewDecoder(bytes.NewReader(raw), lenient)
	for leaf := range v.Leaves() {
		token, err := tokens.ReadToken()
		for err == nil && token.Kind() != '"' && token.Kind() != '0' {
			token, err = tokens.ReadToken()
		}
		kind, length := tokens.StackIndex(tokens.StackDepth())
		if err != nil || token.String() != string(leaf.Text()) || tokens.InputOffset() != int64(leaf.doc.end(leaf.at)) || leaf.IsKey() != (kind == '{' && length%2 == 1) {
			t.Fatalf("%q: leaf %s, and jsontext has %v, %v", raw, leaf.Raw(), token, err)
		}
	}
	return v
}

func TestDamagedTextsAreJudgedAsJSONTextJudgesThem(t *testing.T) {
	var wide strings.Builder
	for i := range 30 {
		fmt.Fprintf(&wide, `"k%d":%d,`, i, i)
	}
	whole := []string{
		`{"a":[1,-0.5e+3,{"b":"\u00e9\n\ud83d and more text é"}],"b":null, "ab":[[],{}],"c":{"a":true,"\u0062":false}}`,
		`{` + wide.String() + `"z":"` + strings.Repeat(`long \"text\" `, 30) + `"}`, `0`, `""`,
	}
	const damage = "{}[]:,\"\\ \n\x00\x1f\x7f\xc3-+.eE0129abu/tfn"
	random, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for range 30_000 {
		raw := []byte(whole[random.IntN(len(whole))])
		for range 1 + random.IntN(2) {
			at := random.IntN(len(raw) + 1)
			raw = slices.Replace(raw, at, min(at+random.IntN(2), len(raw)), []byte{damage[random.IntN(len(damage))]}[:random.IntN(2)]...)
		}
		if parseLikeJSONText(t, raw).Exists() {
			accepted++
		}
	}
	if accepted < 5_000 || accepted > 25_000 {
		t.Errorf("%d texts were accepted, so one outcome was hardly tried", accepted)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"a":[1,{"b":"\u00e9"}],"c":null}`))
	f.Add([]byte(`[[],{},"",-0.1e3]`))
	f.Fuzz(func(t *testing.T, raw []byte) {
		v := parseLikeJSONText(t, raw)
		if !v.Exists() {
			return
		}
		var edits []Edit
		for leaf := range v.Leaves() {
			edits = append(edits, Replace(leaf, leaf.Raw()))
		}
		same, err := v.With(edits...)
		if err != nil || !bytes.Equal(same.Raw(), bytes.TrimSpace(raw)) {
			t.Fatalf("rewriting each leaf as itself gave %s, %v", same.Raw(), err)
		}
	})
}
