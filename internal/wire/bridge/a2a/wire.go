// Package a2a is the bridges' adapter for the Agent2Agent protocol. It speaks
// only 1.0 over JSON-RPC: on both sides a relay of package wire/a2a stands
// between it and the wire, and supplies the other versions and bindings.
//
// It distrusts callers and agents alike, and refuses a part that it cannot read.
package a2a

import (
	"cmp"
	"encoding/base64"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"crosswire/internal/jsondoc"
	"crosswire/internal/wire/bridge"
	"crosswire/internal/wire/owner"
)

const (
	roleUser  = "ROLE_USER"
	roleAgent = "ROLE_AGENT"

	statePrefix = "TASK_STATE_"
	skillKey    = "skill" // of a message's metadata
)

// What A2A defines, in both of protobuf's spellings. Version 0.3 adds kind and final.
const (
	partKeys     = "kind text raw url data filename mediaType media_type metadata"
	artifactKeys = "artifactId artifact_id name description parts metadata extensions"
	messageKeys  = "kind messageId message_id contextId context_id taskId task_id role parts metadata extensions referenceTaskIds reference_task_ids"
	resultKeys   = messageKeys + " id status artifacts history artifact append lastChunk last_chunk final"

	cardKeys = "name description version skills capabilities defaultInputModes default_input_modes defaultOutputModes default_output_modes " +
		"supportedInterfaces supported_interfaces url preferredTransport additionalInterfaces protocolVersion supportsAuthenticatedExtendedCard " +
		"securitySchemes security_schemes signatures " + securityKeys
	cardDetails    = "provider documentationUrl documentation_url iconUrl icon_url"
	capabilityKeys = "streaming pushNotifications push_notifications extendedAgentCard extended_agent_card stateTransitionHistory"
	skillKeys      = "id name description tags examples inputModes input_modes outputModes output_modes " + securityKeys
	securityKeys   = "security securityRequirements security_requirements"

	configurationKeys = "acceptedOutputModes accepted_output_modes historyLength history_length returnImmediately return_immediately " +
		"taskPushNotificationConfig task_push_notification_config"
)

func undefined(v jsondoc.Value, defined string) jsondoc.Value {
	return bridge.Undefined(v, strings.Fields(defined)...)
}

type wirePart struct {
	Text      *string        `json:"text,omitzero"`
	Data      jsontext.Value `json:"data,omitzero"`
	Raw       *[]byte        `json:"raw,omitzero"`
	URL       *string        `json:"url,omitzero"`
	Filename  string         `json:"filename,omitempty"`
	MediaType string         `json:"mediaType,omitempty"`
	Metadata  jsontext.Value `json:"metadata,omitzero"`
}

type wireMessage struct {
	MessageID string         `json:"messageId"`
	Role      string         `json:"role"`
	TaskID    string         `json:"taskId,omitempty"`
	ContextID string         `json:"contextId,omitempty"`
	Parts     []wirePart     `json:"parts"`
	Metadata  jsontext.Value `json:"metadata,omitzero"`
}

type wireArtifact struct {
	ArtifactID  string         `json:"artifactId"`
	Name        string         `json:"name,omitempty"`
	Description string         `json:"description,omitempty"`
	Parts       []wirePart     `json:"parts"`
	Metadata    jsontext.Value `json:"metadata,omitzero"`
}

type wireStatus struct {
	State   string       `json:"state"`
	Message *wireMessage `json:"message,omitzero"`
}

// A wireTask is a task, or with TaskID in the place of ID an event of one.
type wireTask struct {
	ID        string         `json:"id,omitempty"`
	TaskID    string         `json:"taskId,omitempty"`
	ContextID string         `json:"contextId"`
	Status    *wireStatus    `json:"status,omitzero"`
	Artifacts []wireArtifact `json:"artifacts,omitempty"`
	Artifact  *wireArtifact  `json:"artifact,omitzero"`
	Append    bool           `json:"append,omitzero"`
	LastChunk bool           `json:"lastChunk,omitzero"`
	Metadata  jsontext.Value `json:"metadata,omitzero"`
}

type object = map[string]any

func writeParts(parts []bridge.Part) []wirePart {
	written := make([]wirePart, len(parts))
	for i, p := range parts {
		w := wirePart{Filename: p.Name, MediaType: p.MediaType, Metadata: p.Metadata}
		switch p.Kind {
		case bridge.Text:
			w.Text = &p.Text
		case bridge.Data:
			w.Data = p.Data
		case bridge.Bytes:
			w.Raw = &p.Bytes
		case bridge.Link:
			w.URL = &p.URL
		}
		written[i] = w
	}
	return written
}

func writeArtifact(a bridge.Artifact) wireArtifact {
	return wireArtifact{a.ID, a.Name, a.Description, writeParts(a.Parts), a.Metadata}
}

func writeTask(t bridge.Task) wireTask {
	w := wireTask{ID: t.ID, ContextID: cmp.Or(t.Context, t.ID), Metadata: bridge.WithLosses(t.Metadata, t.Losses)}
	w.Status = &wireStatus{State: statePrefix + strings.ToUpper(strings.ReplaceAll(t.State, "-", "_"))}
	if len(t.Status) > 0 {
		w.Status.Message = &wireMessage{MessageID: owner.NewID(), Role: roleAgent, TaskID: w.ID, ContextID: w.ContextID, Parts: writeParts(t.Status)}
	}
	for _, a := range t.Artifacts {
		if len(a.Parts) > 0 { // an artifact must have one
			w.Artifacts = append(w.Artifacts, writeArtifact(a))
		}
	}
	return w
}

// readState returns a state as the model names it.
func readState(status jsondoc.Value) string {
	name, _ := strings.CutPrefix(status.Get("state").Str(), statePrefix)
	switch name = strings.ToLower(strings.ReplaceAll(name, "_", "-")); {
	case name == "unspecified", status.Kind() == jsondoc.Object && !status.Get("state").Exists():
		return "unknown" // protobuf leaves a default out
	case name == "cancelled":
		return "canceled"
	}
	return name
}

// member returns a member under either of the names that protobuf's JSON allows.
func member(v jsondoc.Value, camel string) jsondoc.Value {
	if found := v.Get(camel); found.Exists() {
		return found
	}
	var snake strings.Builder
	for _, r := range camel {
		if r >= 'A' && r <= 'Z' {
			snake.WriteByte('_')
		}
		snake.WriteRune(r | 0x20)
	}
	return v.Get(snake.String())
}

func readParts(list jsondoc.Value) (parts []bridge.Part, err error) {
	if list.Exists() && list.Kind() != jsondoc.Array {
		return nil, errors.New("its parts are not a list")
	}
	for v := range list.Elems() {
		p := bridge.Part{Name: v.Get("filename").Str(), MediaType: member(v, "mediaType").Str(), Metadata: bridge.Metadata(nil, v.Get("metadata"), undefined(v, partKeys))}
		contents := 0
		if text := v.Get("text"); text.Kind() == jsondoc.String {
			p.Text, contents = text.Str(), contents+1
		}
		if url := v.Get("url"); url.Kind() == jsondoc.String {
			p.Kind, p.URL, contents = bridge.Link, url.Str(), contents+1
		}
		if raw := v.Get("raw"); raw.Kind() == jsondoc.String {
			p.Kind, contents = bridge.Bytes, contents+1
			// Protobuf's JSON allows either alphabet, with or without padding.
			if p.Bytes, err = base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/", "=", "").Replace(raw.Str())); err != nil {
				return nil, errors.New("a part's raw is not base64")
			}
		}
		if data := v.Get("data"); data.Exists() && (data.Kind() != jsondoc.Null || contents == 0) {
			p.Kind, p.Data, contents = bridge.Data, data.Raw(), contents+1
		}
		if contents != 1 {
			return nil, errors.New("a part must have exactly one of text, raw, url and data")
		}
		parts = append(parts, p)
	}
	return parts, nil
}

func readArtifact(v jsondoc.Value) (bridge.Artifact, error) {
	parts, err := readParts(v.Get("parts"))
	return bridge.Artifact{
		ID: member(v, "artifactId").Str(), Name: v.Get("name").Str(), Description: v.Get("description").Str(),
		Parts: parts, Metadata: bridge.Metadata(nil, v.Get("metadata"), undefined(v, artifactKeys)),
	}, err
}

func texts(list jsondoc.Value) (all []string) {
	for v := range list.Elems() {
		all = append(all, v.Str())
	}
	return all
}
