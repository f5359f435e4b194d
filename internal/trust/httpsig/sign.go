package httpsig

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/dunglas/httpsfv"

	"crosswire/internal/trust/keys"
)

// Params is what a signature says about itself. Zero values are left out.
type Params struct {
	Components       []string
	Created, Expires time.Time
	Nonce, KeyID     string
}

func (p Params) marshal() (string, error) {
	list := httpsfv.InnerList{Params: httpsfv.NewParams()}
	for _, name := range p.Components {
		list.Items = append(list.Items, httpsfv.NewItem(name))
	}
	if !p.Created.IsZero() {
		list.Params.Add("created", p.Created.Unix())
	}
	if !p.Expires.IsZero() {
		list.Params.Add("expires", p.Expires.Unix())
	}
	if p.Nonce != "" {
		list.Params.Add("nonce", p.Nonce)
	}
	if p.KeyID != "" {
		list.Params.Add("keyid", p.KeyID)
	}
	return httpsfv.Marshal(httpsfv.List{list})
}

// Sign sets m's Signature-Input and Signature headers, replacing any others.
func Sign(m Message, p Params, key keys.Key) error {
	params, err := p.marshal()
	if err != nil {
		return errors.New("a key id, a nonce and a component's name must be printable ASCII")
	}
	base, err := m.base(p.Components, params)
	if err != nil {
		return err
	}
	signature, err := sign(key, base)
	if err != nil {
		return err
	}
	m.Header.Set(inputHeader, "sig1="+params)
	m.Header.Set(signatureHeader, "sig1=:"+base64.StdEncoding.EncodeToString(signature)+":")
	return nil
}

// A Signer gives each request a signature with a nonce of its own.
type Signer struct {
	Key      keys.Key
	Cover    Coverage
	Lifetime time.Duration
}

// Sign adds the headers that sign m and its body as of now.
func (s Signer) Sign(m Message, body []byte, now time.Time) error {
	p := Params{Components: s.Cover(m.Header), Created: now, Expires: now.Add(s.Lifetime), Nonce: rand.Text(), KeyID: s.Key.KeyID}
	if len(body) > 0 {
		digest := sha256.Sum256(body)
		m.Header.Set(ContentDigest, "sha-256=:"+base64.StdEncoding.EncodeToString(digest[:])+":")
		p.Components = slices.Concat(p.Components, []string{ContentDigest})
	}
	return Sign(m, p, s.Key)
}

// A Transport signs each request as it leaves through Base, a redirected one anew.
type Transport struct {
	Signer
	Base http.RoundTripper
}

// RoundTrip implements http.RoundTripper.
func (t Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	var body bytes.Buffer
	if req.Body != nil && req.Body != http.NoBody {
		body.Grow(int(max(req.ContentLength, 0)) + bytes.MinRead)
		_, err := body.ReadFrom(req.Body)
		if err = errors.Join(err, req.Body.Close()); err != nil {
			return nil, fmt.Errorf("read the request to sign: %w", err)
		}
		req.Body = io.NopCloser(bytes.NewReader(body.Bytes()))
	}
	target := *req.URL
	target.Host = cmp.Or(req.Host, target.Host)
	if err := t.Sign(Message{cmp.Or(req.Method, http.MethodGet), &target, req.Header}, body.Bytes(), time.Now()); err != nil {
		return nil, fmt.Errorf("sign the request: %w", err)
	}
	return t.Base.RoundTrip(req)
}

// CloseIdleConnections closes those of Base.
func (t Transport) CloseIdleConnections() {
	(&http.Client{Transport: t.Base}).CloseIdleConnections()
}
