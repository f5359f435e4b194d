package transport

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing"
)

// A pretendNetwork gives each lookup the next of its answers, and connects every
// dial to one loopback server.
type pretendNetwork struct {
	answers []string
	dialled []string
}

func (n *pretendNetwork) LookupNetIP(context.Context, string, string) (addrs []netip.Addr, _ error) {
	for text := range strings.FieldsSeq(n.answers[0]) {
		addrs = append(addrs, netip.MustParseAddr(text))
	}
	n.answers = n.answers[1:]
	return addrs, nil
}

func (n *pretendNetwork) client(t *testing.T, allow ...string) *http.Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
		}
	}))
	t.Cleanup(server.Close)
	client, err := NewGuardedClient(Guard{Allow: allow, Resolver: n, Dial: func(_ context.Context, _, address string) (net.Conn, error) {
		n.dialled = append(n.dialled, address)
		return net.Dial("tcp", server.Listener.Addr().String())
	}})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func visit(client *http.Client, address string) error {
	resp, err := client.Get(address)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

func TestGuardRefusesSpecialAddresses(t *testing.T) {
	for addr := range strings.FieldsSeq(`127.0.0.1 10.1.2.3 172.16.0.1 192.168.0.1 169.254.0.9 100.64.0.1 0.0.0.0 0.1.2.3 224.0.0.1
		255.255.255.255 198.18.0.1 ::1 :: fe80::1 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1::1 2001::1`) {
		n := &pretendNetwork{answers: []string{addr}}
		client := n.client(t)
		for _, host := range []string{"name.example", addr} {
			if err := visit(client, "http://"+net.JoinHostPort(host, "80")); !errors.Is(err, ErrForbiddenAddress) || n.dialled != nil {
				t.Errorf("%s at %s: %v, dialled %v", host, addr, err, n.dialled)
			}
		}
	}
}

func TestGuardDialsOnlyWhatItChecked(t *testing.T) {
	for _, c := range []struct{ allow, url, answers, want string }{
		{"", "http://a.example", "11.0.0.1", "11.0.0.1:80"},
		{"", "http://a.example", "2a00::1", "[2a00::1]:80"},
		{"", "http://a.example", "10.0.0.1 11.0.0.1", "11.0.0.1:80"},
		{"", "http://a.example?to=http://b.example", "11.0.0.1,11.0.0.2", "11.0.0.1:80 11.0.0.2:80"},
		{"", "http://a.example?to=http://b.example", "11.0.0.1,10.0.0.1", "11.0.0.1:80 refused"},
		{"10.0.0.0/8", "http://a.example", "10.0.0.1", "10.0.0.1:80"},
		{"10.0.0.0/8", "http://a.example", "192.168.0.1", "refused"},
		{"A.example", "http://a.example:81", "10.0.0.1", "10.0.0.1:81"},
		{"a.example", "http://b.a.example", "10.0.0.1", "refused"},
		{"a.example:81", "http://a.example:81", "10.0.0.1", "10.0.0.1:81"},
		{"a.example:81", "http://a.example:82", "10.0.0.1", "refused"},
		{"[fd00::1]:81", "http://[fd00::1]:81", "", "[fd00::1]:81"},
		{"10.0.0.1", "http://a.example", "::ffff:10.0.0.1", "10.0.0.1:80"},
	} {
		n := &pretendNetwork{answers: strings.Split(c.answers, ",")}
		err := visit(n.client(t, strings.Fields(c.allow)...), c.url)
		if errors.Is(err, ErrForbiddenAddress) {
			n.dialled, err = append(n.dialled, "refused"), nil
		}
		if err != nil || !slices.Equal(n.dialled, strings.Fields(c.want)) {
			t.Errorf("%+v: dialled %v, %v", c, n.dialled, err)
		}
	}
}

func TestGuardNoticesAChangedAnswer(t *testing.T) {
	n := &pretendNetwork{answers: []string{"11.0.0.1", "10.0.0.1", "10.0.0.1"}}
	client, u := n.client(t), &url.URL{Scheme: "http", Host: "a.example"}
	if err := CheckURL(t.Context(), client, u); err != nil {
		t.Fatal(err)
	}
	if err := visit(client, u.String()); !errors.Is(err, ErrForbiddenAddress) || CheckURL(t.Context(), client, u) == nil {
		t.Errorf("got %v, dialled %v", err, n.dialled)
	}
}

func TestGuardNamesABadAllowEntry(t *testing.T) {
	for _, entry := range []string{"", "10.0.0.0/33", "http://a.example", "a.example:port", "*.example"} {
		if _, err := NewGuardedClient(Guard{Allow: []string{entry}}); err == nil || !strings.Contains(err.Error(), `allow_addresses: "`+entry) {
			t.Errorf("%q: %v", entry, err)
		}
	}
}
