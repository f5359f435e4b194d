package keys

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"os"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const fileVersion = 1

// A file is a JWK Set with one member of its own. The newest key stands first.
type file struct {
	Version int               `json:"crosswire_keys,omitempty"`
	Keys    []jose.JSONWebKey `json:"keys"`
}

// Load reads the keys in each file: a JWK Set, one JWK, or PEM blocks of keys
// and certificates.
func Load(paths ...string) (all []Key, err error) {
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("read keys: %w", err)
		}
		keys, err := Parse(text)
		if err != nil {
			return nil, fmt.Errorf("read keys from %q: %w", path, err)
		}
		all = append(all, keys...)
	}
	return all, nil
}

// Parse is Load for the text of one file. It returns at least one key.
func Parse(text []byte) ([]Key, error) {
	text, err := withoutBOM(text)
	if err != nil {
		return nil, err
	}
	parse := parseJSON
	if block, _ := pem.Decode(text); block != nil {
		parse = parsePEM
	}
	jwks, err := parse(text)
	if err != nil {
		return nil, err
	}
	keys := make([]Key, len(jwks))
	for i, jwk := range jwks {
		if keys[i], err = complete(jwk); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

func withoutBOM(text []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	return text, err
}

func parseJSON(text []byte) ([]jose.JSONWebKey, error) {
	var f file
	if json.Unmarshal(text, &f) == nil && len(f.Keys) > 0 {
		if f.Version > fileVersion {
			return nil, errors.New("it was written by a later version of crosswire")
		}
		return f.Keys, nil
	}
	var one jose.JSONWebKey
	if json.Unmarshal(text, &one) != nil || one.Key == nil {
		return nil, errors.New("it is not a JWK, a JWK Set or a PEM key")
	}
	return []jose.JSONWebKey{one}, nil
}

func parsePEM(text []byte) (jwks []jose.JSONWebKey, err error) {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		var key any
		switch block.Type {
		case "PUBLIC KEY":
			key, err = x509.ParsePKIXPublicKey(block.Bytes)
		case "PRIVATE KEY":
			key, err = x509.ParsePKCS8PrivateKey(block.Bytes)
		case "EC PRIVATE KEY":
			key, err = x509.ParseECPrivateKey(block.Bytes)
		case "RSA PRIVATE KEY":
			key, err = x509.ParsePKCS1PrivateKey(block.Bytes)
		case "CERTIFICATE":
			var certificate *x509.Certificate
			if certificate, err = x509.ParseCertificate(block.Bytes); err == nil {
				key = certificate.PublicKey
			}
		default: // such as the EC PARAMETERS that openssl writes first
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("its %s block is damaged", block.Type)
		}
		jwks = append(jwks, jose.JSONWebKey{Key: key})
	}
	if len(jwks) == 0 {
		return nil, errors.New("it has no PEM block with an unencrypted key or a certificate")
	}
	return jwks, nil
}

// Marshal returns the text of a file that holds keys whole.
func Marshal(keys []Key) ([]byte, error) { return marshal(file{Version: fileVersion}, keys) }

func marshal(f file, keys []Key) ([]byte, error) {
	for _, k := range keys {
		f.Keys = append(f.Keys, k.JSONWebKey)
	}
	text, err := json.MarshalIndent(f, "", "  ")
	return append(text, '\n'), err
}

// Public returns the public halves of keys. Shared secrets have none.
func Public(keys []Key) (public []Key) {
	for _, k := range keys {
		if _, shared := k.Secret(); !shared {
			public = append(public, Key{k.Public(), k.Named})
		}
	}
	return public
}
