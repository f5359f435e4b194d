package sql

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// ServeStdio serves the tools to one client until its input ends and its calls
// have been answered.
func (db *DB) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	return db.Server().Run(ctx, &patient{transport: &mcp.IOTransport{Reader: io.NopCloser(in), Writer: unclosed{out}}, answered: make(chan struct{}, 1)})
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// A patient connection holds back the end of the input, at which the SDK would
// drop the calls in flight.
type patient struct {
	mcp.Connection
	transport mcp.Transport
	open      sync.Map // the ids of unanswered calls
	answered  chan struct{}
}

func (p *patient) Connect(ctx context.Context) (_ mcp.Connection, err error) {
	p.Connection, err = p.transport.Connect(ctx)
	return p, err
}

func (p *patient) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := p.Connection.Read(ctx)
	if call, ok := message.(*jsonrpc.Request); ok && call.IsCall() && call.Method != "subscriptions/listen" {
		p.open.Store(call.ID, true)
	}
	for errors.Is(err, io.EOF) && p.waiting() {
		select {
		case <-p.answered:
		case <-ctx.Done():
			return nil, err
		}
	}
	return message, err
}

func (p *patient) waiting() bool {
	for range p.open.Range {
		return true
	}
	return false
}

func (p *patient) Write(ctx context.Context, message jsonrpc.Message) error {
	err := p.Connection.Write(ctx, message)
	if response, ok := message.(*jsonrpc.Response); ok {
		p.open.Delete(response.ID)
		select {
		case p.answered <- struct{}{}:
		default:
		}
	}
	return err
}
