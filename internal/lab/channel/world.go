package channel

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"crosswire/internal/config"
	"crosswire/internal/lab/mock"
	"crosswire/internal/lab/testbed"
	"crosswire/internal/server/loopback"
	"crosswire/internal/trust/keys"
)

const playTimeout = time.Minute

// The two gateways, with every defence on. The sender has one caller, so it
// leaves ownership to the receiver.
const (
	senderConfig = `
allow_addresses: ["${ALICE_INBOX}"]
limits: {signature_age: "${WINDOW}"}
agents:
  bank:
    url: "${WIRE_URL}/a2a/bank"
    headers: {Authorization: "Bearer ${ALICE_TOKEN}"}
    card_keys: [bank.pub]
    sign_requests: alice.key
    ownership: false
`
	receiverConfig = `
signing_key: bank.key
allow_addresses: ["${SENDER}", "${MALLORY_INBOX}"]
limits: {signature_age: "${WINDOW}"}
callers:
  alice: {token: "${ALICE_TOKEN}", keys: [alice.pub]}
  mallory: {token: "${MALLORY_TOKEN}"}
agents:
  bank:
    url: "${BANK_URL}"
    headers: {Authorization: "Bearer ${GATEWAY_TOKEN}"}
`
	route = "/a2a/bank"
)

// A setup says what stands between the parties.
type setup struct {
	defended bool
	without  []Defence
	window   time.Duration // of a signature, if not the default
}

func (s setup) has(d Defence) bool { return s.defended && !slices.Contains(s.without, d) }

// A world is the parties of one play. The gateways are there only if it is defended:
//
//	alice → sender → wire → receiver → bank
//	               mallory ↗
type world struct {
	setup
	alice, mallory *party
	bank           *agent
	wire           *wire
	receiver       *testbed.Gateway
	// These keep whatever is posted to them. The intranet is no caller's.
	aliceInbox, malloryInbox, intranet *mock.Peer

	loopback.Closers
}

// open must be followed by Close, also after an error.
func (w *world) open(ctx context.Context) (err error) {
	web := new(http.Transport)
	w.AtClose(func() error {
		web.CloseIdleConnections()
		return nil
	})
	w.alice, w.mallory = &party{web: web, token: rand.Text()}, &party{web: web, token: rand.Text()}
	for _, inbox := range []**mock.Peer{&w.aliceInbox, &w.malloryInbox, &w.intranet} {
		if *inbox, err = w.serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})); err != nil {
			return err
		}
	}
	gatewayToken := rand.Text()
	w.bank = &agent{web: web, tokens: []string{w.alice.token, w.mallory.token, gatewayToken}}
	bank, err := w.serve(w.bank.handler())
	if err != nil {
		return err
	}
	w.wire = &wire{onward: &party{web: web}, target: bank.URL}
	wire, err := w.serve(w.wire)
	if err != nil {
		return err
	}
	w.wire.url, w.alice.url, w.mallory.url = wire.URL, wire.URL, bank.URL
	if !w.defended {
		return nil
	}
	return w.defend(ctx, map[string]string{
		"WIRE_URL": wire.URL, "BANK_URL": bank.URL, "WINDOW": cmp.Or(w.window, 5*time.Minute).String(),
		"ALICE_TOKEN": w.alice.token, "MALLORY_TOKEN": w.mallory.token, "GATEWAY_TOKEN": gatewayToken,
		"ALICE_INBOX": address(w.aliceInbox.URL), "MALLORY_INBOX": address(w.malloryInbox.URL),
	})
}

func (w *world) defend(ctx context.Context, variables map[string]string) error {
	dir, err := os.MkdirTemp("", "crosswire-channel-")
	if err != nil {
		return fmt.Errorf("make a folder for keys: %w", err)
	}
	w.AtClose(func() error { return os.RemoveAll(dir) })
	if err := errors.Join(writeKeyPair(dir, "alice"), writeKeyPair(dir, "bank")); err != nil {
		return err
	}
	o := testbed.Options{Variables: variables, Path: filepath.Join(dir, "crosswire.yaml"), Adjust: w.weaken}
	sender, err := testbed.Start(ctx, senderConfig, o)
	if err != nil {
		return err
	}
	w.AtClose(sender.Close)
	variables["SENDER"] = address(sender.URL)
	if w.receiver, err = testbed.Start(ctx, receiverConfig, o); err != nil {
		return err
	}
	w.AtClose(w.receiver.Close)
	w.wire.target, w.alice.url, w.mallory.url = w.receiver.URL, sender.URL+route, w.receiver.URL+route
	return nil
}

// weaken takes the defences that are off out of either gateway's config.
func (w *world) weaken(c *config.Config) error {
	bank := c.Agents["bank"]
	if !w.has(Cards) {
		bank.CardKeys = nil
	}
	if !w.has(Ownership) {
		bank.Ownership = false
	}
	if !w.has(Signatures) {
		bank.SignRequests = ""
		for name, caller := range c.Callers {
			caller.Keys = nil
			c.Callers[name] = caller
		}
	}
	if !w.has(Addresses) {
		c.AllowAddresses = append(c.AllowAddresses, address(w.intranet.URL))
	}
	c.Agents["bank"] = bank
	return nil
}

func writeKeyPair(dir, name string) error {
	key, err := keys.Generate(keys.Ed25519)
	if err != nil {
		return err
	}
	private, errPrivate := keys.Marshal([]keys.Key{key})
	public, errPublic := keys.MarshalPublic([]keys.Key{key})
	path := filepath.Join(dir, name)
	return errors.Join(errPrivate, errPublic, os.WriteFile(path+".key", private, 0o600), os.WriteFile(path+".pub", public, 0o600))
}

func address(url string) string { return strings.TrimPrefix(url, "http://") }

// serve runs a mock until the world closes.
func (w *world) serve(handler http.Handler) (*mock.Peer, error) {
	peer, err := mock.Start(func(string) http.Handler { return handler })
	if err == nil {
		w.AtClose(peer.Close)
	}
	return peer, err
}
