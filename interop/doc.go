// Package interop tests the built binary with other people's programs: the
// official Python and TypeScript SDKs, agent frameworks and outside suites. It
// also checks the model codecs against the providers' Go SDKs. It is a module of
// its own, so that building Crosswire does not compile those.
//
// Run `bash interop/install` to get them. Without them a test skips, or fails
// if CI=true.
package interop
