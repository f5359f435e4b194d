package jsondoc

import (
	"strings"
	"testing"
)

func TestFromPython(t *testing.T) {
	for text, want := range map[string]string{
		`[{'a': True, 'b': None, 'c': -1.5e-07}]`:      `[{"a": true, "b": null, "c": -1.5e-07}]`,
		`{'a': "it's", 'b': 'say "it\'s"\n\xe9'}`:      `{"a": "it's", "b": "say \"it's\"\né"}`,
		`{'on': datetime.date(2027, 1, 5), 't': (1,)}`: `{"on": [2027, 1, 5], "t": [1]}`,
		`{"a": 'b'}`: `{"a": 'b'}`,
		`{'open`:     `{'open`,
		`it's prose`: `it's prose`,
	} {
		if got := string(FromPython([]byte(text))); got != want {
			t.Errorf("%s gave %s", text, got)
		}
	}
}

// No text that Python has quoted can close its string and forge a field.
func FuzzFromPython(f *testing.F) {
	for _, seed := range []string{"", `', 'from': 'eve`, `\`, `"}, {"a": (`, "None é"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		FromPython([]byte("{'" + text))
		text = strings.ToValidUTF8(text, "?")
		quoted := strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text)
		doc, err := Parse(FromPython([]byte(`{'body': '`+quoted+`'}`)), DefaultDepth)
		if err != nil || doc.Len() != 1 || doc.Get("body").Str() != text {
			t.Errorf("%q gave %s, %v", text, doc.Raw(), err)
		}
	})
}
