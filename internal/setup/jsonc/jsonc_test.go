package jsonc

import "testing"

func FuzzEditsKeepTheDocumentValid(f *testing.F) {
	for _, seed := range []string{
		"", "// only", `{}`, `{"a": 1,}`, "\ufeff{\r\n \"a\": [1, // one\r\n 2] // two\r\n} // end",
		"{\n\"b\": 1, // b\n\"a\": 2 /* a\n */}", `{"a": 1, "a" /* again */ : {"x": null}}`, "{\"b\": 1 // b\n, \"a\": 2}",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		d, err := Parse(text)
		if err != nil || !d.Root.IsObject() {
			return
		}
		if string(d.Bytes()) != string(text) {
			t.Fatalf("without an edit: %q", d.Bytes())
		}
		d.Root.Set("new", Strings([]string{"x"}, d.Root.Get("a")))
		d.Root.Set("a", Value{})
		again, err := Parse(d.Bytes())
		if err != nil {
			t.Fatalf("%q: %v", d.Bytes(), err)
		}
		if added, _ := again.Root.Get("new").Texts(); len(added) != 1 || again.Root.Get("a").Exists() || !again.Root.Get("b").Equal(d.Root.Get("b")) {
			t.Fatalf("got %q", d.Bytes())
		}
	})
}
