package transport

import (
	"slices"
	"strings"
)

// Only the listed media types count as common, because a made-up subtype is well
// formed too and could carry data. Any other type is inspected like text.
var commonMediaTypes = strings.Fields(`text text/plain text/markdown text/html text/csv text/xml text/calendar text/* */*
	application/json application/a2a+json application/ld+json application/xml application/yaml application/pdf
	application/zip application/gzip application/octet-stream application/msword application/vnd.ms-excel
	application/vnd.openxmlformats-officedocument.wordprocessingml.document
	application/vnd.openxmlformats-officedocument.spreadsheetml.sheet
	application/vnd.openxmlformats-officedocument.presentationml.presentation
	image/png image/jpeg image/gif image/webp image/svg+xml image/*
	audio/mpeg audio/wav audio/ogg audio/webm audio/* video/mp4 video/webm video/*`)

// IsCommonMediaType reports whether a media type is so usual that it carries nothing.
func IsCommonMediaType(mediaType string) bool { return slices.Contains(commonMediaTypes, mediaType) }
