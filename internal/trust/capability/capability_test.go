package capability

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/biscuit-auth/biscuit-go/v2"
	"github.com/biscuit-auth/biscuit-go/v2/parser"
	"pgregory.net/rapid"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/proptest"
)

var (
	issuer = NewIssuer([32]byte{1})
	now    = time.Unix(1_800_000_000, 0).UTC()
	later  = now.Add(time.Hour)
)

type fatal interface{ Fatal(...any) }

func must[T any](value T, err error) func(fatal) T {
	return func(t fatal) T {
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func arguments(t fatal, texts ...string) (args []Argument) {
	for _, text := range texts {
		args = append(args, must(ParseArgument(text))(t))
	}
	return args
}

func toolCall(peer, tool, args string) *message.Message {
	return &message.Message{
		Protocol: "mcp", Peer: peer, Method: "tools/call", Tool: tool, Kind: message.Call,
		Direction: message.Request, Arguments: jsondoc.MustParse([]byte(args)),
	}
}

func request(protocol, peer, method string, kind message.Kind, tasks ...string) *message.Message {
	m := &message.Message{Protocol: protocol, Peer: peer, Method: method, Kind: kind, Direction: message.Request, Tasks: tasks}
	m.Synonym = map[string]string{"tasks/get": "GetTask"}[method]
	return m
}

func TestEachLimitRefusesAndAllows(t *testing.T) {
	mail := func(args string) *message.Message { return toolCall("mail", "send", args) }
	send := request("a2a", "partner", "SendMessage", message.Call)
	for name, c := range map[string]struct {
		limits           Limits
		allowed, refused []*message.Message
	}{
		"peer": {Limits{Peers: []string{"mail"}}, []*message.Message{mail(`{}`)}, []*message.Message{send, request("mcp", "crm", "initialize", message.Control)}},
		"method, in either version": {
			Limits{Methods: []string{"GetTask"}},
			[]*message.Message{request("a2a", "p", "GetTask", message.Data), request("a2a", "p", "tasks/get", message.Data), request("mcp", "p", "initialize", message.Control)},
			[]*message.Message{send, request("a2a", "p", "CancelTask", message.Data)},
		},
		"tool": {
			Limits{Tools: []string{"send", "crm__lookup"}},
			[]*message.Message{mail(`{}`), toolCall("crm", "lookup", `{}`)},
			[]*message.Message{toolCall("hr", "lookup", `{}`), request("mcp", "crm", "resources/read", message.Call), send},
		},
		"tool beside an agent": {Limits{Peers: []string{"crm", "partner"}, Tools: []string{"lookup"}}, []*message.Message{send}, []*message.Message{toolCall("crm", "drop", `{}`)}},
		"task": {
			Limits{Task: "t1"},
			[]*message.Message{request("a2a", "p", "GetTask", message.Data, "t1")},
			[]*message.Message{send, request("a2a", "p", "GetTask", message.Data, "t2"), request("a2a", "p", "SendMessage", message.Call, "t1", "t2"), request("a2a", "p", "ListTasks", message.Data)},
		},
		"argument": {
			Limits{Args: arguments(t, "to=boss@corp.example", "to=*@team.example")},
			[]*message.Message{mail(`{"to":"boss@corp.example"}`), mail(`{"to":["boss@corp.example","a.b@team.example"]}`), toolCall("crm", "lookup", `{"id":1}`)},
			[]*message.Message{
				mail(`{"to":"x@evil.example"}`), mail(`{"to":["boss@corp.example","x@evil.example"]}`), mail(`{"to":"x@evil.example,a@team.example"}`),
				mail(`{"to":"boss@corp.example","TO":"x@evil.example"}`), mail(`{"to":{"address":"x@evil.example"}}`), mail(`"{\"to\":\"x@evil.example\"}"`),
			},
		},
		"one tool's arguments": {
			Limits{Args: arguments(t, "send:to=boss@corp.example", "send:cc=", "send:options.copies=1")},
			[]*message.Message{mail(`{"to":"boss@corp.example","cc":[],"options":{"copies":1}}`), toolCall("crm", "move", `{"to":"archive"}`)},
			[]*message.Message{mail(`{"options":{"copies":1}}`), mail(`{"to":"boss@corp.example","cc":"x@evil.example","options":{"copies":1}}`), mail(`{"to":"boss@corp.example","options":{"copies":2}}`)},
		},
		"path": {
			Limits{Args: arguments(t, "path=/srv/public/*")},
			[]*message.Message{mail(`{"path":"/srv/public/a-1.txt"}`)},
			[]*message.Message{mail(`{"path":"/srv/public/../keys"}`), mail(`{"path":"/srv/public/.."}`)},
		},
	} {
		c.limits.Expires = later
		grant := must(issuer.Verify(must(issuer.Mint("bot", "", c.limits))(t)))(t)
		for _, m := range c.allowed {
			if why := grant.Refusal(m, now); why != "" {
				t.Errorf("%s: %s %s: %s", name, m.Method, m.Arguments.Raw(), why)
			}
			if !strings.Contains(grant.Refusal(m, later), "expired") {
				t.Errorf("%s: allowed after it expired", name)
			}
		}
		for _, m := range c.refused {
			if grant.Refusal(m, now) == "" {
				t.Errorf("%s: allowed %s %s %s", name, m.Method, m.Tool, m.Arguments.Raw())
			}
		}
	}
}

func anyLimits(t *rapid.T) (l Limits) {
	some := func(label string, from ...string) []string {
		if picked := rapid.SliceOfNDistinct(rapid.SampledFrom(from), 0, 2, rapid.ID).Draw(t, label); len(picked) > 0 && rapid.Bool().Draw(t, "use") {
			return picked
		}
		return nil
	}
	l.Peers, l.Methods = some("peers", "crm", "mail", "partner"), some("methods", "tools/call", "SendMessage", "GetTask", "resources/read")
	l.Tools = some("tools", "read", "send", "mail__send", "partner__send") // "read" is one of Biscuit's default symbols
	l.Args = arguments(t, some("args", "to=a", "to=b", "to=*", "send:to=a", "send:to=")...)
	l.Task = rapid.SampledFrom([]string{"", "", "", "t1", "t2"}).Draw(t, "task")
	l.Expires = now.Add(time.Duration(rapid.IntRange(0, 9).Draw(t, "hours")) * time.Hour)
	if rapid.Bool().Draw(t, "bounded") {
		l.Depth = new(rapid.IntRange(0, 3).Draw(t, "depth"))
	}
	return l
}

func everyMessage() (all []*message.Message) {
	for _, peer := range []string{"crm", "mail"} {
		all = append(all, request("mcp", peer, "resources/read", message.Call), request("mcp", peer, "tools/list", message.Control))
		for _, args := range []string{`{}`, `{"to":"a"}`, `{"to":["a","b"]}`} {
			all = append(all, toolCall(peer, "read", args), toolCall(peer, "send", args))
		}
	}
	for _, tasks := range [][]string{nil, {"t1"}, {"t2"}} {
		all = append(all, request("a2a", "partner", "SendMessage", message.Call, tasks...), request("a2a", "partner", "GetTask", message.Data, tasks...))
	}
	return all
}

// The chain is built as a hostile holder would, with no check of its depth.
func TestNoChainOfAttenuationsAllowsWhatItsParentDenies(t *testing.T) {
	messages, narrowed := everyMessage(), 0
	proptest.Check(t, func(t *rapid.T) {
		token := must(issuer.Mint("bot", "chat", anyLimits(t)))(t)
		for range rapid.IntRange(1, 4).Draw(t, "steps") {
			b, parent, _ := decode(token)
			added := anyLimits(t)
			if !Resembles(token) {
				t.Fatal("a token does not resemble one")
			}
			token = must(encode(appendBlock(b, added)))(t)
			child := must(GrantOf(must(issuer.Verify(token))(t).Delegate()))(t)
			if last := child.Blocks[len(child.Blocks)-1]; !reflect.DeepEqual(last.Limits, added) || !reflect.DeepEqual(child.IDs()[:len(parent.Blocks)], parent.IDs()) || child.Delegate().Flow != "bot/chat" {
				t.Fatalf("added %+v, and the token says %+v", added, child)
			}
			for _, m := range messages {
				for _, at := range []time.Time{now, later, now.Add(5 * time.Hour)} {
					before, after := parent.Refusal(m, at) == "", child.Refusal(m, at) == ""
					if after && !before || child.Shows(m.Peer, m.Tool) && !parent.Shows(m.Peer, m.Tool) {
						t.Fatalf("the child allows %+v", m)
					}
					if before && !after {
						narrowed++
					}
				}
			}
		}
	})
	if narrowed == 0 {
		t.Error("no attenuation took anything away")
	}
}

func TestDepthBoundsDelegation(t *testing.T) {
	root := must(issuer.Mint("bot", "", Limits{Expires: later, Depth: new(1)}))(t)
	child := must(Attenuate(root, Limits{Depth: new(5)}))(t)
	if _, err := Attenuate(child, Limits{}); !errors.Is(err, ErrTooDeep) {
		t.Errorf("narrowing twice: %v", err)
	}
	b, grant, _ := decode(child)
	forced := must(issuer.Verify(must(encode(appendBlock(b, Limits{})))(t)))(t)
	if grant.Lapse(now) != "" || !strings.Contains(forced.Lapse(now), "depth") {
		t.Errorf("the child: %q; the forced grandchild: %q", grant.Lapse(now), forced.Lapse(now))
	}
}

func TestABlockCannotClaimMore(t *testing.T) {
	b, _, _ := decode(must(issuer.Mint("bot", "", Limits{Expires: later}))(t))
	for _, code := range []string{`caller("admin");`, `flow("fresh");`, `crosswire(2);`, `check if true;`} {
		block := b.CreateBlock()
		if err := block.AddBlock(must(parser.FromStringBlock(code))(t)); err != nil {
			t.Fatal(err)
		}
		raw := must(must[*biscuit.Biscuit](b.Append(rand.Reader, block.Build()))(t).Serialize())(t)
		if _, err := issuer.Verify(base64.URLEncoding.EncodeToString(raw)); !errors.Is(err, errUnknown) {
			t.Errorf("%s: %v", code, err)
		}
	}
}

func sample(t fatal) string {
	return must(Attenuate(must(issuer.Mint("bot", "", Limits{Expires: later, Peers: []string{"crm"}}))(t), Limits{Tools: []string{"lookup"}}))(t)
}

func TestChangingAnyByteIsRefused(t *testing.T) {
	token := sample(t)
	if _, err := NewIssuer([32]byte{2}).Verify(token); err == nil {
		t.Error("another gateway accepts the token")
	}
	raw := must(base64.URLEncoding.DecodeString(token))(t)
	for i := range raw {
		for _, flip := range []byte{0x01, 0x80} {
			raw[i] ^= flip
			if _, err := issuer.Verify(base64.URLEncoding.EncodeToString(raw)); err == nil {
				t.Errorf("byte %d may be changed", i)
			}
			raw[i] ^= flip
		}
	}
}

func FuzzVerify(f *testing.F) {
	raw := must(base64.URLEncoding.DecodeString(sample(f)))(f)
	f.Add(raw)
	f.Fuzz(func(t *testing.T, raw []byte) {
		if g, err := issuer.Verify(base64.URLEncoding.EncodeToString(raw)); err == nil && (g.Caller != "bot" || g.Shows("crm", "drop")) {
			t.Fatalf("accepted %+v", g)
		}
	})
}

func FuzzAStarSpansOnlyAPlainRun(f *testing.F) {
	f.Add("send_mail:to=*@example.com", "a@evil.example,b@example.com")
	f.Add("file.path=/srv/*.txt", "/srv/notes.txt")
	f.Fuzz(func(t *testing.T, text, value string) {
		a, err := ParseArgument(text)
		if err != nil || !a.admits(value) {
			return
		}
		_, pattern, _ := strings.Cut(text, "=")
		plain := func(r rune) rune {
			if r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._+-", r)) {
				return -1
			}
			return r
		}
		if utf8.ValidString(pattern) && strings.Map(plain, value) != strings.Map(plain, strings.Replace(pattern, "*", "", 1)) {
			t.Errorf("%q admits %q", text, value)
		}
	})
}
