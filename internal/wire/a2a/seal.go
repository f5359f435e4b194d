package a2a

import (
	"encoding/base64"
	"encoding/json"
)

// seal returns v as a text for a URL that only this gateway can read or make.
func (r *Relay) seal(purpose string, v any) (string, error) {
	plain, err := json.Marshal(v)
	if err != nil {
		return "", err
	}
	return base64.RawURLEncoding.EncodeToString(r.opts.Sealer.Seal(purpose, plain)), nil
}

// unseal reads into v what seal wrote for the same purpose.
func (r *Relay) unseal(purpose, text string, v any) bool {
	sealed, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || text == "" {
		return false
	}
	plain, err := r.opts.Sealer.Open(purpose, sealed)
	return err == nil && json.Unmarshal(plain, v) == nil
}
