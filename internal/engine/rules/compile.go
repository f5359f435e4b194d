package rules

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/ext"

	"crosswire/internal/config"
	"crosswire/internal/message"
)

// costLimit stops a rule that runs away, in CEL's units of about one operation.
const costLimit = 10_000_000

// A rule is one of the user's, compiled.
type rule struct {
	name    string
	then    message.Action
	program cel.Program
	uses    map[string]bool // the variables that it names
	kinds   []string        // the kinds of finding that it names
	peers   []string        // what it compares `peer` with
	callers []string        // what it compares `caller` with
	keys    []string        // the keys that it spells out, as in args.a and args["b"]
}

// Idle says which rules compare with a peer or a caller that c lacks. That
// is no mistake, as `wrap` and the lab bring peers of their own to a config.
func Idle(c *config.Config) (warnings []string) {
	rules, _ := compileRules(c) // building the gateway reports mistakes
	callers := slices.Sorted(maps.Keys(c.Callers))
	if len(callers) == 0 {
		callers = []string{config.LocalCaller}
	}
	peers := slices.Concat(slices.Sorted(maps.Keys(c.Servers)), slices.Sorted(maps.Keys(c.Agents)))
	for _, r := range rules {
		check := func(names []string, noun string, known []string) {
			for _, name := range names {
				if unknown := config.Known(name, noun, known); unknown != nil && len(known) > 0 {
					warnings = append(warnings, fmt.Sprintf("rule %q %s; %s", r.name, unknown.Problem, unknown.Hint))
				}
			}
		}
		check(r.peers, "peer", peers)
		check(r.callers, "caller", callers)
	}
	return warnings
}

func compileRules(c *config.Config) ([]rule, error) {
	if len(c.Rules) == 0 {
		return nil, nil
	}
	env, err := cel.NewEnv(append(declarations(), ext.Strings(), cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true))...)
	if err != nil {
		return nil, err
	}
	var rules []rule
	var errs []error
	for _, source := range c.Rules {
		r, mistake := compileRule(env, source)
		if mistake != nil {
			mistake.File, mistake.Line = c.Path, source.Line
			mistake.Problem = fmt.Sprintf("rule %q: %s", source.Name, mistake.Problem)
			errs = append(errs, mistake)
		}
		rules = append(rules, r)
	}
	return rules, errors.Join(errs...)
}

func compileRule(env *cel.Env, source config.Rule) (rule, *config.Error) {
	r := rule{name: source.Name, then: source.Then, uses: map[string]bool{}}
	checked, issues := env.Compile(source.When)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return r, &config.Error{
			Problem: fmt.Sprintf("%s, at character %d of `when`", strings.TrimSuffix(first.Message, " (in container '')"), first.Location.Column()+1),
			Hint:    `write CEL, as in peer == "crm" && finding.field == "email"; the variables are ` + strings.Join(variableNames(), ", "),
		}
	}
	if out := checked.OutputType(); !out.IsExactType(cel.BoolType) && !out.IsExactType(cel.DynType) {
		return r, &config.Error{Problem: fmt.Sprintf("`when` gives a %s, not true or false", out), Hint: "compare it with something"}
	}
	var mistake *config.Error
	ast.PreOrderVisit(checked.NativeRep().Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if m := r.survey(e); mistake == nil {
			mistake = m
		}
	}))
	if mistake != nil {
		return r, mistake
	}
	var err error
	if r.program, err = env.Program(checked, cel.CostLimit(costLimit), cel.EvalOptions(cel.OptOptimize)); err != nil {
		return r, &config.Error{Problem: err.Error()}
	}
	return r, nil
}

// survey notes what a part of a rule refers to. A misspelt field would deny
// everything and a misspelt kind or label would match nothing, so those are mistakes.
func (r *rule) survey(e ast.Expr) *config.Error {
	if e.Kind() == ast.IdentKind {
		r.uses[e.AsIdent()] = true
	}
	if e.Kind() == ast.SelectKind {
		r.keys = append(r.keys, e.AsSelect().FieldName())
	} else if call := e.AsCall(); call.FunctionName() == operators.Index && call.Args()[1].Kind() == ast.LiteralKind {
		r.keys = append(r.keys, fmt.Sprint(call.Args()[1].AsLiteral().Value()))
	}
	if field, ok := findingField(e); ok && !slices.Contains(findingFields, field) {
		return &config.Error{Problem: fmt.Sprintf("a finding has no field %q", field), Hint: "its fields are " + strings.Join(findingFields, ", ")}
	}
	for _, kind := range compared(e, "finding.kind") {
		if !slices.Contains(findingKinds(), kind) {
			return &config.Error{Problem: fmt.Sprintf("there is no finding of kind %q", kind), Hint: "the kinds are " + strings.Join(findingKinds(), ", ")}
		}
		r.kinds = append(r.kinds, kind)
	}
	labels := message.AllLabels.Names()
	for _, label := range compared(e, "labels", "caller_labels", "flow_labels") {
		if mistake := config.Known(label, "label", labels); mistake != nil {
			mistake.Problem = "`when` " + mistake.Problem
			return mistake
		}
	}
	r.peers, r.callers = append(r.peers, compared(e, "peer")...), append(r.callers, compared(e, "caller")...)
	return nil
}

func findingField(e ast.Expr) (string, bool) {
	if e.Kind() != ast.SelectKind || e.AsSelect().Operand().AsIdent() != "finding" {
		return "", false
	}
	return e.AsSelect().FieldName(), true
}

// compared returns the strings in `x == "a"`, `x in ["a"]` and `"a" in x`, where x is one of names.
func compared(e ast.Expr, names ...string) (texts []string) {
	call := e.AsCall()
	if !slices.Contains([]string{operators.Equals, operators.NotEquals, operators.In}, call.FunctionName()) {
		return nil
	}
	for i, side := range call.Args() {
		name := side.AsIdent()
		if field, ok := findingField(side); ok {
			name = "finding." + field
		}
		if !slices.Contains(names, name) {
			continue
		}
		other := call.Args()[1-i]
		for _, item := range append(slices.Clone(other.AsList().Elements()), other) {
			if item.Kind() == ast.LiteralKind {
				texts = append(texts, fmt.Sprint(item.AsLiteral().Value()))
			}
		}
	}
	return texts
}

// applies says where a rule is tried. One that names a finding is tried on
// findings. Any other is about calls, unless it names what sets other messages
// apart: otherwise `tool == "pay"` would hold the result of an approved call,
// and `args.amount > 100` would fail on a handshake.
func (r *rule) applies(m *message.Message, isFinding bool) bool {
	if r.uses["finding"] {
		return isFinding
	}
	return m.Kind == message.Call || r.uses["direction"] || r.uses["method"] && m.Direction == message.Request
}

// holds evaluates the rule. Its error does not quote the message, as CEL's can:
// a missing key is named only if the rule spells it out.
func (r *rule) holds(v variables) (bool, error) {
	out, _, err := r.program.Eval(v)
	if err != nil {
		if key, ok := strings.CutPrefix(err.Error(), "no such key: "); ok && slices.Contains(r.keys, key) {
			return false, fmt.Errorf("no such key: %s", key)
		}
		for _, cause := range []string{"no such key", "no such overload", "cost limit exceeded", "division by zero", "out of bounds"} {
			if strings.Contains(err.Error(), cause) {
				return false, errors.New(cause)
			}
		}
		return false, errors.New("a value has the wrong type or form")
	}
	holds, ok := out.Value().(bool)
	if !ok {
		return false, errors.New("it gives neither true nor false")
	}
	return holds, nil
}

// findingKinds returns the kinds that a rule may name, in order.
func findingKinds() (kinds []string) {
	for kind := range profileRules {
		kinds = append(kinds, string(kind))
	}
	for _, kind := range message.LossKinds() {
		kinds = append(kinds, string(kind))
	}
	slices.Sort(kinds)
	return kinds
}
