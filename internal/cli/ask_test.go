package cli_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"

	"github.com/rogpeppe/go-internal/testscript"
)

// chatmodel TEXT starts a Chat Completions server that always replies so.
func chatModel(ts *testscript.TestScript, _ bool, args []string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		choice := map[string]any{"finish_reason": "stop", "message": map[string]string{"role": "assistant", "content": args[0]}}
		_ = json.NewEncoder(w).Encode(map[string]any{"choices": []any{choice}})
	}))
	ts.Defer(server.Close)
	ts.Setenv("OPENAI_BASE_URL", server.URL)
}
