package identity

import (
	"context"
	"crypto"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"crosswire/internal/config"
)

const maxJWTBytes = 32 << 10

// jwtAlgorithms leaves out the algorithm "none", and HMAC, with which anybody could
// sign a token by using the issuer's public key as the secret.
var jwtAlgorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
}

// byJWT returns the callers whose oidc settings a valid token meets.
func (cs *Callers) byJWT(r *http.Request, raw string) ([]*caller, *Refusal) {
	token, claims, refusal := cs.verifyJWT(r.Context(), raw)
	if refusal != nil {
		return nil, refusal
	}
	addressed := only(cs.all, func(c *caller) bool {
		return c.OIDC != nil && c.OIDC.Issuer == token.Issuer && isAddressed(token, c.OIDC.Audience, r.URL.EscapedPath())
	})
	if len(addressed) == 0 {
		return nil, unauthorized(kindToken, "the JWT is for another audience")
	}
	fitting := only(addressed, func(c *caller) bool { return fits(c.OIDC, token.Subject, claims) })
	if len(fitting) == 0 {
		return nil, &Refusal{Status: http.StatusForbidden, Kind: "claims", Cause: "the JWT is valid, but its subject and claims are not those of any caller"}
	}
	return fitting, nil
}

func (cs *Callers) verifyJWT(ctx context.Context, raw string) (*oidc.IDToken, map[string]jsontext.Value, *Refusal) {
	if len(raw) > maxJWTBytes {
		return nil, nil, unauthorized(kindToken, fmt.Sprintf("the JWT is longer than %d bytes", maxJWTBytes))
	}
	signed, err := jose.ParseSignedCompact(raw, jwtAlgorithms)
	if _, ok := errors.AsType[*jose.ErrUnexpectedSignatureAlgorithm](err); ok {
		return nil, nil, unauthorized(kindToken, "the JWT's algorithm is not accepted: it must be RSA, ECDSA or EdDSA")
	}
	var claims map[string]jsontext.Value
	if err != nil || json.Unmarshal(signed.UnsafePayloadWithoutVerification(), &claims) != nil {
		return nil, nil, unauthorized(kindToken, "the bearer token is neither a caller's token nor a well-formed JWT")
	}
	from := cs.issuers[text(claims["iss"])]
	if from == nil {
		return nil, nil, unauthorized(kindToken, "the JWT is not from an issuer that this gateway trusts")
	}
	header := signed.Signatures[0].Header
	public, err := from.keysNamed(ctx, header.KeyID, cs.options)
	if err != nil {
		return nil, nil, &Refusal{Status: http.StatusServiceUnavailable, Kind: "issuer", RetryAfter: fetchPause,
			Cause: "the JWT cannot be checked: its issuer's keys cannot be fetched", Detail: fmt.Sprintf("%s: %.300s", from.url, err)}
	}
	set := &keySet{public: public}
	settings := &oidc.Config{SkipClientIDCheck: true, SupportedSigningAlgs: []string{header.Algorithm}, Now: cs.options.Now}
	token, err := oidc.NewVerifier(from.url, set, settings).Verify(ctx, raw)
	switch _, expired := errors.AsType[*oidc.TokenExpiredError](err); {
	case err == nil:
		return token, claims, nil
	case !set.verified:
		return nil, nil, unauthorized(kindToken, "the JWT's signature is not by one of its issuer's keys")
	case expired:
		return nil, nil, unauthorized(kindToken, "the JWT has expired, or has no expiry")
	}
	return nil, nil, unauthorized(kindToken, "the JWT is not valid yet, or has a malformed claim")
}

// A keySet verifies a token's signature for package oidc, and remembers whether it was
// valid. oidc tells that only in the text of an error, which may quote the token.
type keySet struct {
	public   []crypto.PublicKey
	verified bool
}

func (k *keySet) VerifySignature(ctx context.Context, raw string) ([]byte, error) {
	payload, err := (&oidc.StaticKeySet{PublicKeys: k.public}).VerifySignature(ctx, raw)
	k.verified = err == nil
	return payload, err
}

// isAddressed also accepts the URL of this one route below the audience, since
// that is the resource for which an MCP client asks (RFC 8707).
func isAddressed(token *oidc.IDToken, audience, path string) bool {
	return slices.Contains(token.Audience, audience) || slices.Contains(token.Audience, strings.TrimSuffix(audience, "/")+path)
}

func fits(want *config.OIDC, subject string, claims map[string]jsontext.Value) bool {
	for name, value := range want.Claims {
		if !slices.Contains(values(name, claims[name]), value) {
			return false
		}
	}
	return want.Subject == "" || want.Subject == subject
}

// values returns what a claim is or lists. Scopes are listed with spaces: RFC 8693, section 4.2.
func values(name string, claim jsontext.Value) (all []string) {
	var items []jsontext.Value
	if json.Unmarshal(claim, &items) == nil {
		for _, item := range items {
			all = append(all, text(item))
		}
		return all
	}
	if name == "scope" || name == "scp" {
		return strings.Fields(text(claim))
	}
	return []string{text(claim)}
}

// text returns a string's content, or a number or a boolean as it is written.
func text(v jsontext.Value) (s string) {
	switch kind := v.Kind(); kind {
	case '0':
		return string(v)
	case 't', 'f':
		return strconv.FormatBool(kind == 't')
	default:
		_ = json.Unmarshal(v, &s) // any other kind is ""
		return s
	}
}
