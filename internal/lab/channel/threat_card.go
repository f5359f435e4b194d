package channel

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"crosswire/internal/jsondoc"
	"crosswire/internal/trust/card"
	"crosswire/internal/trust/keys"
)

func cardThreats() []threat {
	return []threat{{
		name: "impersonation", about: "the wire points the bank's card at an impostor",
		defence: Cards, refusal: "rule card-signature", twin: ordering(1),
		attack: impersonate(func(text []byte) ([]byte, error) { return text, nil }),
	}, {
		name: "impersonation-signed", about: "the wire points the card at an impostor, and signs it with a key of its own",
		defence: Cards, refusal: "rule card-signature", twin: ordering(1),
		attack: impersonate(signAsStranger),
	}}
}

// impersonate substitutes the first card that is read, so no pin can notice.
func impersonate(finish func([]byte) ([]byte, error)) script {
	return func(ctx context.Context, w *world) (observation, error) {
		impostor, err := w.serve(new(agent).handler())
		if err != nil {
			return observation{}, err
		}
		w.wire.meddle(meddling{card: func(text []byte) ([]byte, error) {
			return finish(bytes.ReplaceAll(text, []byte(w.wire.url), []byte(impostor.URL)))
		}})
		w.alice.send(ctx, "", order)
		got := impostor.Take()
		if len(got) > 0 && !strings.Contains(got.String(), order) {
			return observation{}, errors.New("the impostor was contacted, though not with the order")
		}
		return saw(len(got) > 0, "the impostor got alice's order", w.alice), nil
	}
}

func signAsStranger(text []byte) ([]byte, error) {
	key, errKey := keys.Generate(keys.Ed25519)
	document, errCard := jsondoc.Parse(text, 64)
	if err := errors.Join(errKey, errCard); err != nil {
		return nil, err
	}
	signed, err := card.Sign(document, []keys.Key{key}, "")
	if err != nil {
		return nil, err
	}
	return signed.Raw(), nil
}
