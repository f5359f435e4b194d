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
	return db.Server().Run(ctx, &drainingConnection{transport: &mcp.IOTransport{Reader: io.NopCloser(in), Writer: unclosed{out}}, answered: make(chan struct{}, 1)})
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// A drainingConnection reports the end of its input only once every call has been
// answered, since the SDK drops the calls in flight when the input ends.
type drainingConnection struct {
	mcp.Connection
	transport mcp.Transport
	open      sync.Map // the ids of unanswered calls
	answered  chan struct{}
}

func (d *drainingConnection) Connect(ctx context.Context) (_ mcp.Connection, err error) {
	d.Connection, err = d.transport.Connect(ctx)
	return d, err
}

func (d *drainingConnection) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := d.Connection.Read(ctx)
	if call, ok := message.(*jsonrpc.Request); ok && call.IsCall() && call.Method != "subscriptions/listen" {
		d.open.Store(call.ID, true)
	}
	for errors.Is(err, io.EOF) && d.waiting() {
		select {
		case <-d.answered:
		case <-ctx.Done():
			return nil, err
		}
	}
	return message, err
}

func (d *drainingConnection) waiting() bool {
	for range d.open.Range {
		return true
	}
	return false
}

func (d *drainingConnection) Write(ctx context.Context, message jsonrpc.Message) error {
	err := d.Connection.Write(ctx, message)
	if response, ok := message.(*jsonrpc.Response); ok {
		d.open.Delete(response.ID)
		select {
		case d.answered <- struct{}{}:
		default:
		}
	}
	return err
}
