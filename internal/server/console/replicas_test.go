package console_test

import (
	"net/http"
	"testing"

	"crosswire/internal/transport/postgres/pgtest"
)

// states, while it is set, gives each world a database.
var states *pgtest.Lender

// TestPostgreSQL runs the console's tests again, but for the browser's.
func TestPostgreSQL(t *testing.T) {
	states = &pgtest.Lender{Server: pgtest.Start(t)}
	defer func() { states = nil }()
	pgtest.Run(t,
		TestOnlyASessionOpensTheConsole, TestLinkWorksOnceOnItsOwnStateForAWhile, TestSessionHoldsOnAnotherProcessUntilItEnds, TestAnotherOriginCannotApprove,
		TestFiltersSelectDecisions, TestRefusalIsDrawnFromSourceToReceiver, TestDeniedCallStaysHeld, TestCallTooLargeToShowHasNoApproveButton,
		TestOnlyTheVersionShownIsApproved, TestObservedPageCountsWhatWouldBeRefused, TestHealthFollowsReplies, TestACheckTellsDownFromUnused,
		TestLossesOfABridgeAreCounted, TestRoutineEventsDoNotPushOutRefusalsOrLosses, TestAnApprovalAtOneGatewayHoldsAtAnother,
		TestSignOutEndsACopiedCookieOnEveryProcess,
	)
}

func TestAnApprovalAtOneGatewayHoldsAtAnother(t *testing.T) {
	w := newWorld(t, withCaller)
	other := w.replica()
	w.read()
	held, o := eventOf(t, w.mailStranger("hello")), other.signIn()
	wantIn(t, o.get("approvals"), held, stranger)
	wantOut(t, w.peers["mail"].got(), stranger)
	if status := o.post("hold", held, "approve"); status != http.StatusOK {
		t.Fatalf("approving gave %d", status)
	}
	wantIn(t, w.mailStranger("hello"), "sent")
	wantIn(t, other.mailStranger("and again"), "sent") // its recipient is now vouched for
	wantOut(t, o.get("approvals"), held)
}
