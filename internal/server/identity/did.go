package identity

import (
	"context"
	"errors"
	"net/http"
	"os"
	"strings"
	"time"

	"crosswire/internal/trust/did"
	"crosswire/internal/trust/httpsig"
	"crosswire/internal/trust/keys"
)

var errUnresolved = errors.New("the signer's DID does not resolve to a valid document; the gateway's log has the cause")

func (c *caller) prepareDID(client *http.Client) error {
	if c.DIDDocument != "" {
		document, err := os.ReadFile(c.DIDDocument)
		if err == nil {
			c.keys, err = did.Keys(c.DID, document)
		}
		return err
	}
	if c.DID != "" {
		c.did = &did.Resolver{DID: c.DID, Client: client}
	}
	return nil
}

// keysFor resolves a DID only if the config has it and s names it, so a stranger
// cannot choose what the gateway fetches.
func (c *caller) keysFor(ctx context.Context, s httpsig.Signature, now time.Time) ([]keys.Key, error) {
	if c.did == nil || !strings.HasPrefix(s.KeyID, c.DID+"#") {
		return c.keys, nil
	}
	return c.did.Keys(ctx, now)
}

// AsDID returns a signer that signs as ANP asks, under a DID URL.
func AsDID(s httpsig.Signer, keyID string) httpsig.Signer {
	s.Key.KeyID = keyID
	s.Cover = func(http.Header) []string { return []string{httpsig.Method, httpsig.TargetURI, httpsig.Authority} }
	return s
}

// DIDError returns the word for a refusal in ANP's challenge.
func (r *Refusal) DIDError() string {
	switch {
	case r.Cause == errUnresolved.Error():
		return "invalid_did"
	case r.Kind == "replay" && strings.Contains(r.Cause, "nonce"):
		return "invalid_nonce"
	case r.Kind == "replay":
		return "invalid_timestamp"
	case strings.Contains(r.Cause, "Content-Digest"):
		return "invalid_content_digest"
	case r.Kind == kindSignature:
		return "invalid_signature"
	}
	return "invalid_request"
}
