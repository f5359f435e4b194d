package a2a

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"

	a2apb "github.com/a2aproject/a2a-go/v2/a2apb/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/metadata"

	"crosswire/internal/message"
)

func dialGRPC(t *testing.T, origin string) a2apb.A2AServiceClient {
	conn, err := grpc.NewClient(grpcAddress(origin), grpc.WithTransportCredentials(insecure.NewCredentials()))
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return a2apb.NewA2AServiceClient(conn)
}

func TestGRPCSelectsTheAgentByTenantOrHeader(t *testing.T) {
	o, relays := Options{Gate: new(testGate)}, map[string]*Relay{}
	for _, name := range []string{"ann", "bob"} {
		relays[name] = NewRelay(Peer{Name: name, URL: newFake(t, card10, func(w http.ResponseWriter, req *http.Request) {
			says(result(`{"id":"`+name+`"}`))(w, req)
		}).url}, o)
	}
	client := dialGRPC(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		ServeGRPC(w, req, message.Caller{}, "", relays, o)
	})).URL)
	for _, c := range []struct{ tenant, header, want string }{
		{"ann", "", "ann<nil>"}, {"bob", "", "bob<nil>"}, {"", "bob", "bob<nil>"},
		{"", "", "names no configured agent"}, {"eve", "", "names no configured agent"},
	} {
		task, err := client.GetTask(metadata.AppendToOutgoingContext(t.Context(), agentHeader, c.header), &a2apb.GetTaskRequest{Tenant: c.tenant})
		wantIn(t, task.GetId()+fmt.Sprint(err), c.want)
	}
}

func TestGRPCLimitsApplyAfterDecompression(t *testing.T) {
	agent := newFake(t, card10, says(`{"jsonrpc":"2.0","id":1,"error":{"code":-32001,"message":"100% gone: é","data":{"hint":"h"}}}`))
	client := dialGRPC(t, newGateway(t, agent.url, smallLimits).origin)
	for _, options := range [][]grpc.CallOption{nil, {grpc.UseCompressor(gzip.Name)}} {
		_, err := client.GetTask(t.Context(), &a2apb.GetTaskRequest{Id: strings.Repeat("x", 3000)}, options...)
		wantIn(t, fmt.Sprint(err), "InvalidArgument", "limits.message_size")
		_, err = client.GetTask(t.Context(), &a2apb.GetTaskRequest{Id: "t", Tenant: "tick"}, options...)
		wantIn(t, fmt.Sprint(err), "NotFound", "100% gone: é")
		wantIn(t, agent.last(t).body, `"params":{"id":"t"}`)
	}
}

func TestGRPCAgentFailuresAreNamed(t *testing.T) {
	for _, c := range []struct{ body, status, want string }{
		{"\x00\x00\x00\x00\x09abc", "0", "closed too early"},
		{"\x00\x00\x00\x00\x01\xff", "0", "malformed protobuf"},
		{"\x00\x7f\x00\x00\x00", "0", "limits.message_size"},
		{"\x00\x00\x00\x00\x00", "", "without a reply or a status"},
		{"", "16", "agents.tick.headers"},
		{"\x00\x00\x00\x00\x03\x0a\x01t", "0", `"result":{"id":"t"}`},
	} {
		agent := newFake(t, `{"supportedInterfaces":[{"url":"HOST","protocolBinding":"GRPC"}]}`, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set(http.TrailerPrefix+grpcStatus, c.status)
			_, _ = w.Write([]byte(c.body))
		})
		wantIn(t, post(t, newGateway(t, agent.url).url, rpc("GetTask", `{"id":"t"}`)), c.want)
	}
}

func FuzzReadGRPC(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x00\x05\x12\x03\x0a\x01m"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		typ := opSend.grpcMethod().Input()
		if body, err := readGRPC(bytes.NewReader(raw), typ, message.DefaultLimits()); err == nil {
			_, err = encodeGRPC(body, typ)
			check(t, err)
		}
	})
}
