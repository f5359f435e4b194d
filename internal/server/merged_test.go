package server_test

import (
	"net/http"
	"strings"
	"testing"
)

func TestAllServersAreOfferedAtOneRoute(t *testing.T) {
	w := newWorld(t)
	w.add("crm", mcp2026, "labels: [private]")
	w.add("mail", mcp2026, "labels: [outside]")
	meta := object{"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": object{}}
	_, reply := w.request(http.MethodPost, "/mcp", encode(object{"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": object{"_meta": meta}}),
		http.Header{"Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"tools/list"}})
	if !strings.Contains(reply, `"crm__act"`) || !strings.Contains(reply, `"mail__act"`) {
		t.Errorf("the caller got %s", reply)
	}
}
