package capability

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/biscuit-auth/biscuit-go/v2"
	"github.com/biscuit-auth/biscuit-go/v2/datalog"
	"github.com/biscuit-auth/biscuit-go/v2/pb"
	"google.golang.org/protobuf/proto"
)

// A token must fit in a header, and each block costs a signature check.
const (
	maxTokenBytes = 16 << 10
	maxBlocks     = 17
)

// ErrTooDeep is returned for a token that may not be narrowed.
var ErrTooDeep = errors.New("the token may not be narrowed again: its depth is used up")

// An Issuer mints tokens and verifies its own.
type Issuer struct {
	root ed25519.PrivateKey
}

// NewIssuer returns the issuer whose root key has that seed.
func NewIssuer(seed [ed25519.SeedSize]byte) Issuer { return Issuer{ed25519.NewKeyFromSeed(seed[:])} }

// Mint returns a token that acts for caller, in its subflow if one is named.
// The limits must include an expiry.
func (i Issuer) Mint(caller, subflow string, l Limits) (string, error) {
	facts := append(l.facts(), fact(factCaller, biscuit.String(caller)))
	if subflow != "" {
		facts = append(facts, fact(factFlow, biscuit.String(subflow)))
	}
	builder := biscuit.NewBuilder(i.root)
	if err := addFacts(facts, builder.AddAuthorityFact); err != nil {
		return "", err
	}
	return encode(builder.Build())
}

// Attenuate returns a token that allows only what both token and l allow. It
// needs no key, and does not check that the token is genuine.
func Attenuate(token string, l Limits) (string, error) {
	b, grant, err := decode(token)
	if err != nil {
		return "", err
	}
	if grant.Narrowings() <= 0 {
		return "", ErrTooDeep
	}
	return encode(appendBlock(b, l))
}

func appendBlock(b *biscuit.Biscuit, l Limits) (*biscuit.Biscuit, error) {
	block := b.CreateBlock()
	if err := addFacts(l.facts(), block.AddFact); err != nil {
		return nil, err
	}
	return b.Append(rand.Reader, block.Build())
}

func addFacts(facts []biscuit.Fact, add func(biscuit.Fact) error) error {
	for _, f := range facts {
		if err := add(f); err != nil && !errors.Is(err, biscuit.ErrDuplicateFact) {
			return err
		}
	}
	return nil
}

// Inspect returns what a token says, without checking that it is genuine.
func Inspect(token string) (*Grant, error) {
	_, grant, err := decode(token)
	return grant, err
}

// Verify returns the grant of a token that i minted. The grant may have lapsed
// or been revoked.
func (i Issuer) Verify(token string) (*Grant, error) {
	b, grant, err := decode(token)
	if err != nil {
		return nil, err
	}
	if _, err := b.Authorizer(i.root.Public().(ed25519.PublicKey)); err != nil {
		return nil, errors.New("the token's signature does not verify: it was changed, or minted by another gateway")
	}
	return grant, nil
}

// Invalid is the error for a token that grants nothing. Its text says why.
type Invalid struct{ Cause error }

func (e Invalid) Error() string { return e.Cause.Error() }

// Resembles reports whether a bearer token is meant as a capability token, even
// if it was cut short or damaged. Every one starts with the same protobuf tags:
// that of its first block, a length, and that of the block's content.
func Resembles(token string) bool {
	if len(token) < 100 || strings.Contains(token, ".") {
		return false
	}
	head, err := base64.RawURLEncoding.DecodeString(token[:8])
	return err == nil && len(head) > 3 && head[0] == 0x12 && head[3] == 0x0a
}

// ErrRevoked is why a token that was revoked is Invalid.
var ErrRevoked = errors.New("the token was revoked")

// Admit returns the grant of a token that is genuine, current and not revoked.
// Any error but an Invalid is revoked's own.
func (i Issuer) Admit(ctx context.Context, token string, now time.Time, revoked func(context.Context, []string) (bool, error)) (*Grant, error) {
	grant, err := i.Verify(token)
	if err != nil {
		return nil, Invalid{err}
	}
	if lapse := grant.Lapse(now); lapse != "" {
		return nil, Invalid{errors.New(lapse)}
	}
	switch gone, err := revoked(ctx, grant.IDs()); {
	case err != nil:
		return nil, err
	case gone:
		return nil, Invalid{ErrRevoked}
	}
	return grant, nil
}

// encode writes a token, and reads it back so that none is issued unusable.
func encode(b *biscuit.Biscuit, err error) (string, error) {
	var raw []byte
	if err == nil {
		raw, err = b.Serialize()
	}
	if err != nil {
		return "", fmt.Errorf("write token: %w", err)
	}
	token := base64.URLEncoding.EncodeToString(raw)
	_, err = Inspect(token)
	return token, err
}

func decode(token string) (*biscuit.Biscuit, *Grant, error) {
	if len(token) > maxTokenBytes {
		return nil, nil, fmt.Errorf("a token may be at most %d bytes long", maxTokenBytes)
	}
	raw, err := base64.RawURLEncoding.Strict().DecodeString(strings.TrimRight(token, "="))
	var container pb.Biscuit
	if err != nil || proto.Unmarshal(raw, &container) != nil {
		return nil, nil, errors.New("the token is damaged, or is no capability token")
	}
	// The library panics on a proof of another length.
	if secret := container.GetProof().GetNextSecret(); secret != nil && len(secret) != ed25519.SeedSize {
		return nil, nil, errDamaged
	}
	if len(container.GetBlocks()) >= maxBlocks {
		return nil, nil, fmt.Errorf("a token may be narrowed at most %d times", maxBlocks-1)
	}
	r := reader{grant: new(Grant), symbols: new(datalog.SymbolTable)}
	for _, signed := range append([]*pb.SignedBlock{container.GetAuthority()}, container.GetBlocks()...) {
		id := sha256.Sum256(signed.GetSignature())
		if err := r.block(hex.EncodeToString(id[:idBytes]), signed.GetBlock()); err != nil {
			return nil, nil, err
		}
	}
	b, err := biscuit.Unmarshal(raw)
	if err != nil || r.grant.Caller == "" || r.grant.Blocks[0].Expires.IsZero() {
		return nil, nil, errDamaged
	}
	return b, r.grant, nil
}

const idBytes = 12

// IsID reports whether text has the form of a block's id.
func IsID(text string) bool {
	id, err := hex.DecodeString(text)
	return err == nil && len(id) == idBytes
}
