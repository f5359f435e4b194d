package server_test

import (
	"net/http"
	"testing"
	"time"

	"crosswire/internal/trust/capability"
)

func (w *world) mint(caller string, limits capability.Limits) string {
	limits.Expires = time.Now().Add(time.Hour)
	token, err := capability.NewIssuer(w.ledger().TokenSeed()).Mint(caller, "", limits)
	must(w.t, err)
	return token
}

func TestATaskTokenReachesThatTaskOnly(t *testing.T) {
	o := newOffice(t, "")
	id, _ := o.start("ann", saying(""))
	other, _ := o.start("ann", saying(""))
	token := o.mint("ann", capability.Limits{Task: id})
	o.agent.take()
	for _, way := range [][2]string{
		{"GetTask", `{"id":"` + other + `"}`},
		{"ListTasks", `{"taskId":"` + id + `"}`},
		{"SendMessage", saying("")},
		{"SendMessage", saying(`,"referenceTaskIds":["` + id + `"]`)},
		{"SendMessage", saying(`,"taskId":"` + id + `","referenceTaskIds":["` + other + `"]`)},
	} {
		holds(t, o.rpc(token, way[0], way[1]), "covers only one task")
	}
	holds(t, o.rpc(o.mint("bob", capability.Limits{Task: id}), "GetTask", `{"id":"`+id+`"}`), "task not found")
	if got := o.agent.take(); got != nil {
		t.Errorf("the agent got %s", got)
	}
	holds(t, o.rpc(token, "SendMessage", saying(`,"taskId":"`+id+`"`)).Get("result"), id)
	holds(t, o.rpc(o.mint("ann", capability.Limits{Task: id, Methods: []string{"tasks/get"}}), "GetTask", `{"id":"`+id+`"}`).Get("result"), id)
}

func TestARevokedTokensWebhookStops(t *testing.T) {
	o := newOffice(t, "")
	webhook := newWorld(t).add("webhook", a2a10, "")
	id, _ := o.start("ann", saying(""))
	token := o.mint("ann", capability.Limits{Task: id})
	o.rpc(token, "CreateTaskPushNotificationConfig", `{"taskId":"`+id+`","url":"`+webhook.url+`"}`)
	if status := push(o.agent.hook, "1"); status != http.StatusOK || webhook.take() == "" {
		t.Fatalf("before: status %d", status)
	}
	grant, err := capability.Inspect(token)
	must(t, err)
	must(t, o.ledger().Revoke(t.Context(), grant.ID(), grant.Expires()))
	if status := push(o.agent.hook, "1"); status != http.StatusForbidden || webhook.take() != "" {
		t.Errorf("after: status %d", status)
	}
}
