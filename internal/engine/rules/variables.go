package rules

import (
	"maps"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"

	"crosswire/internal/engine/check"
	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// variables is what a rule can read while it is tried on one finding.
type variables struct {
	*Judge
	f *check.Finding
}

type variable struct {
	kind *cel.Type
	read func(variables) any
}

var (
	stringList    = cel.ListType(cel.StringType)
	findingFields = []string{"kind", "type", "field", "key", "encoding", "split", "source", "source_tool", "author"}
)

var ruleVariables = map[string]variable{
	"caller":        {cel.StringType, func(v variables) any { return v.c.Caller.Name }},
	"peer":          {cel.StringType, func(v variables) any { return v.c.Peer }},
	"tool":          {cel.StringType, func(v variables) any { return v.c.Tool }},
	"method":        {cel.StringType, func(v variables) any { return v.c.Method }},
	"protocol":      {cel.StringType, func(v variables) any { return v.c.Protocol }},
	"direction":     {cel.StringType, func(v variables) any { return string(v.c.Direction) }},
	"labels":        {stringList, func(v variables) any { return v.c.Labels.Names() }},
	"caller_labels": {stringList, func(v variables) any { return v.c.Config.Callers[v.c.Caller.Name].Labels.Names() }},
	"flow_labels":   {stringList, func(v variables) any { return v.c.Flow.Labels().Names() }},
	"exposed":       {cel.BoolType, func(v variables) any { return v.c.Exposed() != nil }},
	"targets":       {cel.ListType(cel.MapType(cel.StringType, cel.StringType)), variables.targets},
	"args":          {cel.DynType, variables.args},
	"finding":       {cel.MapType(cel.StringType, cel.StringType), variables.finding},
}

func variableNames() []string { return slices.Sorted(maps.Keys(ruleVariables)) }

func declarations() (options []cel.EnvOption) {
	for name, v := range ruleVariables {
		options = append(options, cel.Variable(name, v.kind))
	}
	return options
}

// ResolveName implements cel.Activation.
func (v variables) ResolveName(name string) (any, bool) {
	if variable, ok := ruleVariables[name]; ok {
		return variable.read(v), true
	}
	return nil, false
}

// Parent implements cel.Activation.
func (variables) Parent() cel.Activation { return nil }

func (v variables) finding() any {
	f, source := v.f, new(message.Source)
	if f.Source != nil {
		source = f.Source
	}
	return map[string]string{
		"kind": string(f.Kind), "type": f.Type, "field": f.Field, "key": string(f.Leaf.Holder().Name()),
		"encoding": f.Encoding, "split": f.Split, "source": source.Peer, "source_tool": source.Tool, "author": string(f.Author),
	}
}

func (v variables) targets() any {
	if v.listed == nil {
		v.listed = []map[string]string{}
		for _, t := range v.c.Targets().List {
			author, _ := v.c.AuthorOf(&t)
			v.listed = append(v.listed, map[string]string{
				"type": string(t.Type), "key": string(t.Leaf.Holder().Name()), "value": strings.TrimPrefix(t.Key, "//"), "host": t.Host, "author": string(author),
			})
		}
	}
	return v.listed
}

func (v variables) args() any {
	if kind := v.c.Arguments.Kind(); kind == jsondoc.Missing || kind == jsondoc.Null {
		return map[string]any{}
	}
	if v.decoded == nil {
		v.decoded = new(arguments).NativeToValue(v.c.Arguments)
	}
	return v.decoded
}
