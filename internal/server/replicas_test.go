package server_test

import (
	"net/http"
	"strings"
	"testing"

	"crosswire/internal/transport/postgres/pgtest"
	"crosswire/internal/trust/capability"
)

// TestReplicas runs two gateways at once on one PostgreSQL database.
func TestReplicas(t *testing.T) {
	pg := pgtest.Start(t)
	states = &pgtest.Lender{Server: pg}
	defer func() { states = nil }()
	// Values, pins, approvals and revocations: each message goes to the other replica.
	for i, c := range scriptCases(t) {
		t.Run(c.name, func(t *testing.T) {
			s := &script{world: newWorld(t), pair: pairs[i%len(pairs)]}
			s.log = s.ledger()
			for _, s.line = range c.lines {
				calls := s.calls
				if s.run(); s.calls != calls || strings.HasPrefix(s.line, "list") {
					s.swap()
				}
			}
			_, err := s.log.Verify(t.Context())
			must(t, err)
		})
	}
	t.Run("a request replayed to another replica is refused", func(t *testing.T) { replayToAnother(t, states.State(t)) })
	t.Run("a task keeps its owner", func(t *testing.T) {
		o := newOffice(t, "")
		id, _ := o.start("ann", saying(""))
		o.swap()
		o.agent.take()
		holds(t, o.rpc("bob", "GetTask", `{"id":"`+id+`"}`), "task not found")
		if got := o.agent.take(); got != nil {
			t.Errorf("the agent got %s", got)
		}
		holds(t, o.rpc("ann", "GetTask", `{"id":"`+id+`"}`).Get("result"), id)
	})
	t.Run("a webhook may reach any replica", func(t *testing.T) {
		o := newOffice(t, "")
		webhook := newWorld(t).add("webhook", a2a10, "")
		id, _ := o.start("ann", saying(""))
		o.rpc("ann", "CreateTaskPushNotificationConfig", `{"taskId":"`+id+`","url":"`+webhook.url+`"}`)
		path, ok := strings.CutPrefix(o.agent.hook, o.url())
		o.swap()
		if status := push(o.url()+path, "1"); !ok || status != http.StatusOK || webhook.take() == "" {
			t.Errorf("%s: status %d", o.agent.hook, status)
		}
	})
	t.Run("an ACP run keeps its owner", func(t *testing.T) {
		w, _ := newPrintShop(t, "")
		path := "/runs/" + w.run("", newRun("shop", "sync", "ask me")).Get("run_id").Str()
		w.swap()
		for _, c := range [][2]string{{"bob", "not_found"}, {"ann", `"status":"completed"`}} {
			_, run := w.acp(c[0], http.MethodPost, path, resumption("sync", "300"))
			holds(t, run, c[1])
		}
	})
	// The tests of ACP, ANP and the bridges, again.
	pgtest.Run(t,
		TestACPRunsInEveryMode, TestACPRunsAndSessionsBelongToTheirCaller, TestACPRunsAreSharedWithoutOwnership, TestLeaksAreRefusedBetweenACPAndANP,
		TestChangedManifestsAndDescriptionsAreWithheld, TestMalformedACPRepliesBecomeTypedFaults, TestWrongACPRequestsReachNoAgent,
		TestACPAndANPRepliesAreMasked, TestUntrustedACPAndANPTextIsDelimited, TestANPDescriptionLeadsOnlyToTheGateway,
		TestANPServerElsewhereIsGuardedAndGetsNoCredentials, TestMalformedANPRepliesBecomeTypedFaults, TestANPCallerIsKnownByItsDID,
		TestAnAgentIsATool, TestAnAgentsQuestionIsPutToTheUser, TestADeclinedQuestionLeavesTheTaskPaused, TestProgressArrivesAndLeavingCancels,
		TestAnAgentsTaskIsAnMCPTask, TestABridgedTaskStaysItsOwners, TestALeakThroughABridgeIsRefused, TestALossCanBeRefused,
		TestLossesAreCarriedAlongAChain, TestAServerIsAnAgent, TestAServersQuestionPausesTheTask, TestCancellingATaskStopsItsTool,
		TestABridgeDoesNotWidenAToken, TestABridgePublishesASoundContract, TestAMalformedReplyBecomesATypedFault, TestAllTwelveDirections,
		TestPausedTaskIsNoResultForANP, TestACPCallerKeepsWhatTheContractKeeps, TestACPAgentKeepsWhatTheContractKeeps,
		TestChainAttributesEachLossToItsHop, TestEveryLossIsDeclaredAndRecordedAndNoneFalsely,
	)
	t.Run("nothing passes while PostgreSQL is down", func(t *testing.T) { outage(t, newWorld(t), pg) })
}

func replayToAnother(t *testing.T, state string) {
	r := newRowOn(t, a2a10, state)
	if reply := r.near.call("p", text("pay 10")); !strings.Contains(r.peer.take(), "pay 10") {
		t.Fatalf("the caller got %s", reply)
	}
	sent, body := r.between.seen()
	header := sent.Header.Clone()
	header.Set("Host", sent.Host)
	r.far.swap()
	status, reply := r.far.request(sent.Method, sent.RequestURI, body, header)
	if got := r.peer.take(); status != http.StatusUnauthorized || !strings.Contains(reply, "nonce was used before") || got != "" {
		t.Errorf("status %d, reply %s; the peer got %q", status, reply, got)
	}
	r.far.url()
	if reply := r.near.call("p", text("pay 20")); !strings.Contains(r.peer.take(), "pay 20") { // the tap follows the swap
		t.Errorf("a new request got %s", reply)
	}
}

func outage(t *testing.T, w *world, pg *pgtest.Server) {
	w.extra, w.header = twoCallers, bearer("ann")
	crm, partner := w.add("crm", mcp2026, "labels: [private]"), w.add("partner", a2a10, "labels: [outside]")
	token := w.mint("ann", capability.Limits{})
	works := func(when string) {
		for range 2 {
			w.swap()
			if reply, got := w.call("partner", text("AC-7731-90Q")), partner.take(); got != "" || !strings.Contains(reply, "rule private-stays-inside") {
				t.Errorf("%s: the partner got %q and the caller %s", when, got, reply)
			}
			if reply := w.call("partner", text("hello")); !strings.Contains(partner.take(), "hello") {
				t.Errorf("%s: a harmless call got %s", when, reply)
			}
		}
	}
	w.read("crm", "account_id: AC-7731-90Q")
	works("before")
	w.awaitReadiness("ready")

	pg.Stop()
	crm.take()
	for _, who := range []string{token, "ann"} {
		w.header = bearer(who)
		for _, name := range []string{"crm", "partner"} {
			reply := w.call(name, text("hello"))
			if got := crm.take() + partner.take(); got != "" || !strings.Contains(reply, "ledger") || strings.Contains(reply, pg.Password) {
				t.Errorf("%s got %q and the caller %s", name, got, reply)
			}
		}
	}
	w.awaitReadiness("the ledger cannot be written")
	pg.Resume(t)
	works("after") // one replica has not noticed the outage
	w.awaitReadiness("ready")
	_, err := w.ledger().Verify(t.Context())
	must(t, err)
}
