package contract

import (
	"crosswire/internal/config"
	"crosswire/internal/message"
	"crosswire/internal/wire/bridge/semantics"
)

const everyKey = "a contract says what becomes of each"

// Parse reads a contract. Each mistake names its line.
func Parse(text []byte, file string) (*Contract, error) {
	// The names of states and faults can be checked only once the models are known.
	c, err := config.Read(text, file, fileKind(config.MapOf(config.Text()), config.MapOf(config.Text())))
	if err != nil {
		return nil, err
	}
	from, _ := semantics.Find(c.From)
	to, _ := semantics.Find(c.To)
	states := table(from.States, to.States, func(s semantics.State) string { return s.Name }, "states", Refuse)
	faults := table(from.Faults, to.Faults, func(f semantics.Fault) string { return f.Name }, "faults", AsSuccess)
	if c, err = config.Read(text, file, fileKind(states, faults)); err != nil {
		return nil, err
	}
	c.from, c.to = from, to
	for i := range c.Losses {
		if c.Losses[i].Hop == "" {
			c.Losses[i].Hop = c.hop()
		}
	}
	return &c, nil
}

// Schema returns the JSON Schema of a contract.
func Schema() []byte {
	return config.SchemaOf("Crosswire bridge contract", fileKind(config.MapOf(config.Text()), config.MapOf(config.Text())))
}

func fileKind(states, faults config.Kind[map[string]string]) config.Kind[Contract] {
	model := config.Checked(config.Text(), func(name *string) *config.Error {
		if m, err := semantics.Find(*name); err == nil {
			*name = m.Name()
		}
		return config.Known(*name, "model", semantics.Names())
	})
	var features []semantics.Feature
	for _, f := range semantics.Features() {
		features = append(features, f.Feature)
	}
	loss := config.Section(
		config.Required("kind", config.OneOf("kinds", message.LossKinds()...), func(d *Declared) *message.LossKind { return &d.Kind }, "say which kind of loss it is"),
		config.Required("feature", config.Text(), func(d *Declared) *string { return &d.Feature }, "name the state, fault or feature that is lost"),
		config.Optional("hop", config.Text(), func(d *Declared) *string { return &d.Hop }),
		config.Optional("of", config.Text(), func(d *Declared) *string { return &d.Of }),
	)
	const example = "`crosswire contract show FROM TO --json` prints a whole contract"
	return config.Section(
		config.Required("version", config.Count(Version), func(c *Contract) *int { return &c.Version }, `add "version": 1`),
		config.Required("from", model, func(c *Contract) *string { return &c.From }, "name the peer's protocol"),
		config.Required("to", model, func(c *Contract) *string { return &c.To }, "name the caller's protocol"),
		config.Optional("shared_tasks", config.Switch(), func(c *Contract) *bool { return &c.SharedTasks }),
		config.Optional("records_losses", config.Switch(), func(c *Contract) *bool { return &c.Records }),
		config.Required("states", states, func(c *Contract) *map[string]string { return &c.States }, example),
		config.Required("faults", faults, func(c *Contract) *map[string]string { return &c.Faults }, example),
		config.Required("scopes", config.Table(semantics.Limits(), config.OneOf("handlings", Carried, Enforced, Refused, Dropped), everyKey), func(c *Contract) *map[semantics.Limit]Handling { return &c.Scopes }, example),
		config.Optional("keeps", config.ListOf(config.OneOf("features", features...)), func(c *Contract) *[]semantics.Feature { return &c.Keeps }),
		config.Optional("losses", config.ListOf(loss), func(c *Contract) *[]Declared { return &c.Losses }),
	)
}

// table is a map from each of from's names to one of to's, or to the extra word.
func table[T any](from, to []T, name func(T) string, plural, extra string) config.Kind[map[string]string] {
	var keys, values []string
	for _, item := range from {
		keys = append(keys, name(item))
	}
	for _, item := range to {
		values = append(values, name(item))
	}
	return config.Table(keys, config.OneOf(plural, append(values, extra)...), everyKey)
}
