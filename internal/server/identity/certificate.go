package identity

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// LoadAuthorities reads a PEM file of certificates.
func LoadAuthorities(path string) (*x509.CertPool, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err != nil || !pool.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%q holds no PEM certificate", path)
	}
	return pool, nil
}

// AskForCertificates makes a listener ask for what Identify will need. A
// certificate is judged at each request and not in the handshake, so that its
// refusal has a cause, and an open connection does not outlive it or its authority.
func (cs *Callers) AskForCertificates(c *tls.Config) {
	if cs.authorities != nil {
		c.ClientAuth, c.ClientCAs = tls.RequestClientCert, cs.authorities
	}
}

// byCertificate drops the candidates that need a certificate other than r's.
func (cs *Callers) byCertificate(r *http.Request, candidates []*caller) ([]*caller, *Refusal) {
	if !slices.ContainsFunc(candidates, func(c *caller) bool { return c.Certificate != "" }) {
		return candidates, nil
	}
	leaf, refusal := cs.clientCertificate(r.TLS)
	candidates = only(candidates, func(c *caller) bool { return c.Certificate == "" || leaf != nil && hasName(leaf, c.Certificate) })
	switch {
	case len(candidates) > 0:
		return candidates, nil
	case refusal != nil:
		return nil, refusal
	}
	return nil, &Refusal{Status: http.StatusForbidden, Kind: kindCertificate, Cause: "the client certificate does not name a caller that fits this request"}
}

func (cs *Callers) clientCertificate(state *tls.ConnectionState) (*x509.Certificate, *Refusal) {
	if state == nil || len(state.PeerCertificates) == 0 {
		return nil, unauthorized(kindCertificate, "connect with a client certificate from an authority that this gateway trusts")
	}
	leaf, intermediates := state.PeerCertificates[0], x509.NewCertPool()
	for _, certificate := range state.PeerCertificates[1:] {
		intermediates.AddCert(certificate)
	}
	_, err := leaf.Verify(x509.VerifyOptions{
		Roots: cs.authorities, Intermediates: intermediates, CurrentTime: cs.options.Now(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
	switch invalid, ok := errors.AsType[x509.CertificateInvalidError](err); {
	case err == nil:
		return leaf, nil
	case ok && invalid.Reason == x509.Expired:
		return nil, unauthorized(kindCertificate, "the client certificate has expired, or is not valid yet")
	case ok && invalid.Reason == x509.IncompatibleUsage:
		return nil, unauthorized(kindCertificate, "the client certificate is not for client authentication")
	}
	return nil, unauthorized(kindCertificate, "the client certificate is not from an authority that this gateway trusts")
}

// hasName takes a wildcard in a certificate as plain text.
func hasName(c *x509.Certificate, name string) bool {
	names := append([]string{c.Subject.CommonName}, c.EmailAddresses...)
	for _, uri := range c.URIs {
		names = append(names, uri.String())
	}
	for _, ip := range c.IPAddresses {
		names = append(names, ip.String())
	}
	return slices.Contains(names, name) || slices.ContainsFunc(c.DNSNames, func(host string) bool { return strings.EqualFold(host, name) })
}
