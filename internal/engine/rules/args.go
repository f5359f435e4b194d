package rules

import (
	"strconv"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"crosswire/internal/jsondoc"
)

// arguments decodes a message's arguments for CEL, one level at a time and only as far
// as a rule looks. Decoded whole, small objects take forty times their size.
type arguments struct {
	kept map[jsondoc.Value]ref.Val // the long values, which a rule may read many times
}

// NativeToValue implements types.Adapter.
func (a *arguments) NativeToValue(value any) ref.Val {
	const worthKeeping = 1024
	v, ok := value.(jsondoc.Value)
	switch {
	case !ok:
		return types.DefaultTypeAdapter.NativeToValue(value)
	case len(v.Raw()) < worthKeeping:
		return a.decode(v)
	case a.kept == nil:
		a.kept = map[jsondoc.Value]ref.Val{}
	}
	if a.kept[v] == nil {
		a.kept[v] = a.decode(v)
	}
	return a.kept[v]
}

// decode keeps every digit of an integer.
func (a *arguments) decode(v jsondoc.Value) ref.Val {
	switch v.Kind() {
	case jsondoc.Object:
		members := make(map[string]jsondoc.Value, v.Len())
		for key, member := range v.Members() {
			members[key.Str()] = member
		}
		return types.NewDynamicMap(a, members)
	case jsondoc.Array:
		elems := make([]jsondoc.Value, 0, v.Len())
		for elem := range v.Elems() {
			elems = append(elems, elem)
		}
		return types.NewDynamicList(a, elems)
	case jsondoc.String:
		return types.String(v.Str())
	case jsondoc.Number:
		if n, ok := v.Int(); ok {
			return types.Int(n)
		}
		x, _ := strconv.ParseFloat(string(v.Raw()), 64) // out of range gives an infinity
		return types.Double(x)
	case jsondoc.True, jsondoc.False:
		return types.Bool(v.Kind() == jsondoc.True)
	default:
		return types.NullValue
	}
}
