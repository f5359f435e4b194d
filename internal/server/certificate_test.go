package server_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// issue signs template with issuer, or with itself, and writes it with its key to a file.
func issue(t *testing.T, template x509.Certificate, issuer *tls.Certificate) (*tls.Certificate, string) {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	if template.NotAfter.IsZero() {
		template.NotAfter = time.Now().Add(time.Hour)
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: &template, PrivateKey: private}
	}
	der, err := x509.CreateCertificate(rand.Reader, &template, issuer.Leaf, public, issuer.PrivateKey)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	path := filepath.Join(t.TempDir(), "both.pem")
	must(t, os.WriteFile(path, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	certificate, err := tls.LoadX509KeyPair(path, path)
	must(t, err)
	return &certificate, path
}

func TestClientCertificatesAreAdmittedOrToldWhyNot(t *testing.T) {
	authority := x509.Certificate{Subject: pkix.Name{CommonName: "ca"}, IsCA: true, BasicConstraintsValid: true}
	ca, caFile := issue(t, authority, nil)
	impostor, _ := issue(t, authority, nil)
	_, serverFile := issue(t, x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}, ca)
	w := newWorld(t)
	w.extra = fmt.Sprintf(`tls: {cert: %q, key: %[1]q, client_ca: %q}
callers: {ann: {certificate: ann.example}, bob: {certificate: "spiffe://corp/bob", token: b}}`, serverFile, caFile)
	p := w.add("p", mcp2025, "")
	w.add("agent", a2a10, "")
	w.url()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- w.gateway.Serve(ctx, listener) }()
	defer func() { stop(); must(t, <-served) }()
	base, roots := "https://"+listener.Addr().String(), x509.NewCertPool()
	roots.AddCert(ca.Leaf)

	ann, bob := pkix.Name{CommonName: "ann.example"}, []*url.URL{{Scheme: "spiffe", Host: "corp", Path: "/bob"}}
	for _, c := range []struct {
		shown       x509.Certificate
		issuer      *tls.Certificate
		token, want string
	}{
		{x509.Certificate{Subject: ann}, ca, "", "200 "},
		{x509.Certificate{DNSNames: []string{"x", "ANN.example"}}, ca, "", "200 "},
		{x509.Certificate{URIs: bob}, ca, "b", "200 "},
		{x509.Certificate{URIs: bob}, ca, "", "403 does not name"},
		{x509.Certificate{Subject: ann}, ca, "b", "403 does not name"},
		{x509.Certificate{DNSNames: []string{"*.example"}}, ca, "", "403 does not name"},
		{x509.Certificate{Subject: ann}, impostor, "", "401 not from an authority"},
		{x509.Certificate{Subject: ann, NotAfter: time.Unix(1, 0)}, ca, "", "401 expired"},
		{x509.Certificate{Subject: ann, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}, ca, "", "401 not for client"},
		{x509.Certificate{}, nil, "b", "401 connect with a client certificate"},
	} {
		shown, _ := issue(t, c.shown, c.issuer)
		client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{*shown}}}}
		req, err := http.NewRequest(http.MethodPost, base+"/mcp/p", strings.NewReader(ping))
		must(t, err)
		req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		if c.token != "" {
			req.Header.Set("Authorization", "Bearer "+c.token)
		}
		resp, err := client.Do(req)
		must(t, err)
		reply, _ := io.ReadAll(resp.Body)
		must(t, resp.Body.Close())
		status, cause, _ := strings.Cut(c.want, " ")
		if fmt.Sprint(resp.StatusCode) != status || !strings.Contains(string(reply), cause) || (p.take() != "") != (status == "200") {
			t.Errorf("want %s, got %d %s", c.want, resp.StatusCode, reply)
		}
		card, err := client.Get(base + "/a2a/agent/.well-known/agent-card.json")
		if err != nil || card.Body.Close() != nil || card.StatusCode != http.StatusOK {
			t.Errorf("%s: the card cannot be read: %v", c.want, err)
		}
	}

	near := newWorld(t)
	_, annFile := issue(t, x509.Certificate{Subject: ann}, ca)
	near.peers["p"], near.keys["p"] = &peer{wire: mcp2025, url: base + "/mcp/p"}, fmt.Sprintf("tls: {cert: %q, key: %[1]q, ca: %q}", annFile, caFile)
	if reply := near.call("p", text("from a gateway")); !strings.Contains(p.take(), "from a gateway") {
		t.Errorf("the caller got %s", reply)
	}
	near.stop()
}
