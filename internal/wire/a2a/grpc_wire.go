package a2a

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	a2apb "github.com/a2aproject/a2a-go/v2/a2apb/v1"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/transport"
)

// GRPCPath begins the path of every gRPC call.
const GRPCPath = "/lf.a2a.v1.A2AService/"

const grpcMediaType = "application/grpc"

func (op operation) grpcMethod() protoreflect.MethodDescriptor {
	service := new(a2apb.Task).ProtoReflect().Descriptor().ParentFile().Services().ByName("A2AService")
	return service.Methods().ByName(protoreflect.Name(op.name(v10)))
}

// readGRPC reads one length-prefixed message and returns it as JSON. Fields that
// the type does not define cannot be inspected, and are dropped. At the end of
// the stream it returns io.EOF.
func readGRPC(r io.Reader, typ protoreflect.MessageDescriptor, limits message.Limits) (jsondoc.Value, error) {
	raw, err := readGRPCFrame(r, limits.MessageBytes)
	if err != nil {
		return jsondoc.Value{}, err
	}
	m := dynamicpb.NewMessage(typ)
	// A level of JSON takes up to three of protobuf: a value, its struct and an entry.
	if (proto.UnmarshalOptions{DiscardUnknown: true, RecursionLimit: 3 * limits.JSONDepth}).Unmarshal(raw, m) != nil {
		return jsondoc.Value{}, fmt.Errorf("malformed protobuf: it is not a %s, or is nested too deep", typ.Name())
	}
	text, err := protojson.Marshal(m)
	if err == nil {
		text, err = jsontext.AppendFormat(nil, text) // protojson varies its spacing on purpose
	}
	if err != nil {
		return jsondoc.Value{}, fmt.Errorf("the %s holds a value that JSON cannot express", typ.Name())
	}
	return jsondoc.Parse(text, limits.JSONDepth)
}

func readGRPCFrame(r io.Reader, limit int) ([]byte, error) {
	var head [5]byte
	if _, err := io.ReadFull(r, head[:]); errors.Is(err, io.EOF) {
		return nil, io.EOF
	} else if err != nil {
		return nil, transport.Anonymous(err)
	}
	return transport.ReadPart(r, int64(binary.BigEndian.Uint32(head[1:])), head[0] != 0, limit)
}

// encodeGRPC returns JSON as one length-prefixed message, less the members that
// the type has no field for.
func encodeGRPC(body jsondoc.Value, typ protoreflect.MessageDescriptor) ([]byte, error) {
	m := dynamicpb.NewMessage(typ)
	if (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(body.Raw(), m) != nil {
		return nil, fmt.Errorf("it does not fit gRPC's %s", typ.Name()) // the original quotes the value
	}
	framed, err := proto.MarshalOptions{Deterministic: true}.MarshalAppend(make([]byte, 5), m)
	if err != nil {
		return nil, fmt.Errorf("encode %s: %w", typ.Name(), err)
	}
	binary.BigEndian.PutUint32(framed[1:], uint32(len(framed)-5))
	return framed, nil
}
