package a2a

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/code"
	_ "google.golang.org/genproto/googleapis/rpc/errdetails" // the types of details
	statuspb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	"crosswire/internal/jsondoc"
)

const (
	grpcStatus  = "Grpc-Status"
	grpcMessage = "Grpc-Message"
	grpcDetails = "Grpc-Status-Details-Bin"
)

// readStatus turns the trailers of a failed call into a reply. A detail of an
// unknown type cannot be inspected, and is dropped.
func readStatus(trailer http.Header) reply {
	n, _ := strconv.ParseInt(trailer.Get(grpcStatus), 10, 32)
	name := cmp.Or(code.Code_name[int32(n)], "UNKNOWN")
	text, err := url.PathUnescape(trailer.Get(grpcMessage))
	if err != nil {
		text = trailer.Get(grpcMessage)
	}
	var status statuspb.Status
	var details [][]byte
	raw, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(trailer.Get(grpcDetails), "="))
	if err == nil && proto.Unmarshal(raw, &status) == nil {
		for _, d := range status.GetDetails() {
			if detail, err := protojson.Marshal(d); err == nil {
				details = append(details, detail)
			}
		}
	}
	kind, _ := kindWhere(func(k errorKind) bool { return k.status == name })
	return statusReply(kind.http, name, text, array(details))
}

// writeStatus puts an error of the REST form into trailers.
func writeStatus(set func(name, value string), rep reply) {
	e := rep.body.Get("error")
	n := code.Code_value[e.Get("status").Str()]
	if n == 0 {
		wanted := errorIn(rest10, rep).Code
		kind, _ := kindWhere(func(k errorKind) bool { return k.code == wanted })
		n = code.Code_value[kind.status]
	}
	status := &statuspb.Status{Code: n, Message: e.Get("message").Str()}
	for d := range e.Get("details").Elems() {
		if detail := packDetail(d); detail != nil {
			status.Details = append(status.Details, detail)
		}
	}
	set(grpcStatus, strconv.Itoa(int(n)))
	set(grpcMessage, percentEncoded(status.GetMessage()))
	if raw, err := proto.Marshal(status); err == nil {
		set(grpcDetails, base64.RawStdEncoding.EncodeToString(raw))
	}
}

// packDetail keeps a detail's type if it is known, and makes it a struct if not.
func packDetail(d jsondoc.Value) *anypb.Any {
	detail := new(anypb.Any)
	if protojson.Unmarshal(d.Raw(), detail) == nil {
		return detail
	}
	if protojson.Unmarshal(typedDetail(jsondoc.MustParse(membersExcept(d, "@type").bytes())), detail) == nil {
		return detail
	}
	return nil
}

func percentEncoded(text string) string {
	var b strings.Builder
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '%' {
			fmt.Fprintf(&b, "%%%02X", c)
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
}
