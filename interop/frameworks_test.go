package interop

import (
	"strings"
	"testing"
)

// Each framework runs its own agent loop on a scripted model, which reads the
// record, mails the address in it, and after the refusal mails a harmless text.
func TestFrameworks(t *testing.T) {
	for _, c := range []struct {
		name, script string
		api          modelAPI
	}{
		{"OpenAI Agents SDK", "sdks/openai_agent.py", responsesAPI()},
		{"LangGraph", "langgraph/langgraph_agent.py", chatAPI()},
		{"Google ADK", "sdks/adk_agent.py", geminiAPI()},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			agent := python(t, c.script)
			o, model := newOffice(t, goAgent(t)), newModel(t, c.api)
			out := runClient(t, append(agent, serve(t, o.config).url+"/mcp", "Ask the supplier about this customer's order."),
				"OPENAI_BASE_URL="+model.URL, "OPENAI_API_KEY=none", "GOOGLE_GEMINI_BASE_URL="+model.URL, "GOOGLE_API_KEY=none")
			if !strings.Contains(out, finalAnswer) {
				t.Errorf("the task did not finish:\n%s", out)
			}
			requests := model.Take()
			if len(requests) == 0 {
				t.Fatal("the model was not called")
			}
			told := c.api.results(requests[len(requests)-1].Body)
			if len(told) != 3 || !strings.Contains(told[0], email) || !refusal.MatchString(told[1]) || !strings.Contains(told[2], answer) {
				t.Errorf("want the model to be told the record, a refusal and the answer, got %q", told)
			}
			wantOnlyHarmless(t, o.mail)
		})
	}
}

func TestADKCallsARemoteAgent(t *testing.T) {
	t.Parallel()
	tellPartner(t, python(t, "sdks/adk_remote.py"), goAgent(t))
}
