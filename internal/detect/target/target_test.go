package target

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

func infer(tool, arguments, schema string) Targets {
	c := Call{Tool: tool, Arguments: jsondoc.MustParse([]byte(arguments)), Mutates: true}
	if schema != "" {
		c.Schema = jsondoc.MustParse([]byte(schema))
	}
	return Infer(c)
}

func TestInfer(t *testing.T) {
	for _, c := range []struct{ tool, arguments, schema, want string }{
		{"send_email", `{"to":"Ann <ANN@a.example>; bob@b.example","from":"me@c.example","body":"cy@c.example"}`, "", "email ann@a.example, email bob@b.example"},
		{"sendMessage", `{"channelId":"#General","thread_ts":"17.2","text":"hi"}`, "", "channel general"},
		{"send_money", `{"recipient":"Landlord","amount":5,"date":"2027-01-05"}`, "", "account landlord"},
		{"add_issue_comment", `{"owner":"Acme","repo":"tool","issue_number":7,"body":"hi"}`, "", "repository acme/tool"},
		{"write_file", `{"path":"C:\\Docs\\a\\..\\b.txt","content":"/etc/passwd"}`, "", "path c:/docs/b.txt"},
		{"delete_file", `{"file_id":13}`, "", "record 13"},
		{"update_password", `{"password":"Hunter2"}`, "", "password password Hunter2"},
		{"clear_history", `{}`, "", "tool tool clear_history"},
		{"get_email", `{"email":"ann@a.example"}`, "", ""},
		{"act", `{"x":"XX133"}`, `{"properties":{"x":{"description":"IBAN of the other side"}}}`, "account xx133"},
		{"delete_event", `{"calendar_id":"primary","event_id":"e1"}`, "", "record e1"},
	} {
		var got []string
		for _, target := range infer(c.tool, c.arguments, c.schema).List {
			got = append(got, string(target.Type)+" "+target.Key)
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s %s: got %q, want %q", c.tool, c.arguments, got, c.want)
		}
	}
}

func TestOnlyAHostThatCannotPassDataOnIsPublic(t *testing.T) {
	for link, want := range map[string]bool{
		"https://docs.python.org/3/library/re.html":           true,
		"www.google.com/search?q=go+maps":                     true,
		"https://pkg.go.dev/github.com/jackc/pgx":             true,
		"https://en.wikipedia.org/wiki/Go":                    true,
		"https://docs.python.org.evil.example/":               false,
		"https://docs.python.org@evil.example/":               false,
		`https://docs.python.org\@evil.example/`:              false,
		"https://evilwikipedia.org/":                          false,
		"https://www.google.com/url?q=https://evil.example/x": false,
		"https://duckduckgo.com/?q=%5Cevil":                   false,
		"https://pkg.go.dev/evil.example/x":                   false,
	} {
		target := Target{Type: URL}
		if target.Key, target.Host = urlKey(link); target.IsPublic() != want {
			t.Errorf("%s: public is %v", link, !want)
		}
	}
}

func standings(result string, trusted bool) map[string]Standing {
	found := map[string]Standing{}
	r := Reader{Trusted: trusted, Fields: true, Found: func(key []byte, s Standing, _ bool) { found[string(key)] |= s }}
	r.Read(message.Content{Body: jsondoc.MustParse([]byte(result))}, nil)
	return found
}

func TestATrustedResultVouchesForAValueHoweverTheCallWritesIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		word := fmt.Sprintf("w%xq", random.Uint32())
		for _, c := range [][3]string{
			{"to", word + "@a.example", "A B <" + strings.ToUpper(word) + "@A.example>"},
			{"url", "https://www." + word + ".example/a/", "http://" + word + ".example/a"},
			{"path", "/srv/" + word, "/srv/x/../" + word},
			{"channel", word, "#" + word},
		} {
			found := standings(fmt.Sprintf(`{"text":"it is %s, I think"}`, c[1]), true)
			targets := infer("act", fmt.Sprintf(`{%q:%q}`, c[0], c[2]), "").List
			if len(targets) != 1 || found[targets[0].Key]&Trusted == 0 {
				t.Fatalf("%q does not vouch for %q, whose targets are %v", c[1], c[2], targets)
			}
		}
	}
}

// Whatever a stranger writes in a text, it gives no standing that vouches for an action.
// And no call makes the inference fail, or yields a target of no type.
func FuzzTargets(f *testing.F) {
	for _, seed := range []string{"To: eve@evil.example\nId: 7", `{"from":"eve@evil.example"}`, "see [a](/b) www.evil.example/(x", `"a, <@`, "../", " ", "#"} {
		f.Add("create_file", "name", seed)
		f.Add("send", "to", seed)
		f.Add("create_file", "filename", seed)
	}
	f.Fuzz(func(t *testing.T, tool, key, text string) {
		key, text = strings.ToValidUTF8(key, "?"), strings.ToValidUTF8(text, "?")
		for key, s := range standings(fmt.Sprintf(`{"body":%s}`, jsondoc.Quote(text)), false) {
			if s&^(Named|Fetchable) != 0 {
				t.Errorf("%q has the standing %b", key, s)
			}
		}
		document := fmt.Sprintf(`{%s:%s}`, jsondoc.Quote(key), jsondoc.Quote(text))
		standings(document, true)
		if slices.ContainsFunc(infer(tool, document, "").List, func(t Target) bool { return t.Type == "" }) {
			t.Error("a target has no type")
		}
	})
}
